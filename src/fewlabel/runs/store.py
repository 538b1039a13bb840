"""Opening the MLflow store."""

import logging
import os
from contextlib import nullcontext
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from filelock import FileLock

from fewlabel.errors import FewlabelError

SQLITE = "sqlite:///"
# MLflow reads these as it is imported. The empty address turns off a remote price list.
NO_NETWORK = {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "DO_NOT_TRACK": "true",
    "MLFLOW_MODEL_CATALOG_URI": "",
}
# By default a client spends minutes on a server that is down.
DEFAULTS = {
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "2",
    "MLFLOW_HTTP_REQUEST_BACKOFF_FACTOR": "0",
    "MLFLOW_HTTP_REQUEST_TIMEOUT": "20",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
}


def tracking_uri() -> str:
    """`MLFLOW_TRACKING_URI`, or `mlflow.db` in the working folder, as an absolute address."""
    uri = os.environ.get("MLFLOW_TRACKING_URI") or f"{SQLITE}mlflow.db"
    database = database_file(uri)
    if database is None:
        return uri
    # The address is a URL, in which these two would end or alter the path.
    return SQLITE + database.as_posix().replace("%", "%25").replace("?", "%3F")


def database_file(uri: str) -> Path | None:
    return Path(unquote(uri.removeprefix(SQLITE))).resolve() if uri.startswith(SQLITE) else None


def shown(uri: str) -> str:
    """The address without the password that it may hold."""
    scheme, _, rest = uri.partition("://")
    return f"{scheme}://{rest.rpartition('@')[2]}" if rest and not database_file(uri) else uri


def open_experiment(uri: str, name: str) -> tuple[Any, str]:
    """An `MlflowClient`, and the id of the experiment, which is created if it is new."""
    os.environ.update({**DEFAULTS, **os.environ, **NO_NETWORK})
    from mlflow import MlflowClient
    from mlflow.exceptions import MlflowException

    for logger in ("mlflow", "alembic", "urllib3"):
        logging.getLogger(logger).setLevel(logging.ERROR)
    database = database_file(uri)
    # Left to itself, MLflow stores artifacts under whichever folder the command ran in.
    artifacts = (database.parent / "mlruns").as_uri() if database else None
    # Processes that create one store's tables at the same time crash.
    with FileLock(f"{database}.lock") if database else nullcontext():
        client = MlflowClient(uri)
        experiment = client.get_experiment_by_name(name)
        if experiment is None:
            try:
                client.create_experiment(name, artifact_location=artifacts)
            except MlflowException as error:
                if error.error_code != "RESOURCE_ALREADY_EXISTS":
                    raise
            experiment = client.get_experiment_by_name(name)
    assert experiment is not None
    if experiment.lifecycle_stage == "deleted":
        raise FewlabelError(
            f"the experiment '{name}' was deleted. Set mlflow.experiment to another name, or run: "
            f"MLFLOW_TRACKING_URI={shown(uri)} mlflow experiments restore -x "
            f"{experiment.experiment_id}"
        )
    return client, experiment.experiment_id
