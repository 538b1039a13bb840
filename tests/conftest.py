import os
from pathlib import Path

import pytest

# Test processes run side by side, and results are defined at one thread per fit.
for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
    os.environ[variable] = "1"
os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
os.environ.pop("MLFLOW_TRACKING_URI", None)

REPOSITORY = Path(__file__).parent.parent


@pytest.fixture(scope="session")
def real_data():
    """The folder of real data sets, which cannot be redistributed with the project."""
    folder = Path(os.environ.get("FEWLABEL_TEST_DATA", REPOSITORY.parent / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("needs the real data sets: point FEWLABEL_TEST_DATA at their folder")
    return folder
