"""MLflow's pages, served to this machine alone."""

import os
import socket
import subprocess
import sys
import tempfile
import time

import psutil

from fewlabel.errors import FewlabelError
from fewlabel.runs.store import NO_NETWORK, database_file, shown, tracking_uri

HOST = "127.0.0.1"


def serve(port: int) -> int:
    """Serve the store until interrupted."""
    uri = tracking_uri()
    if uri.startswith(("http://", "https://")):
        print(f"MLFLOW_TRACKING_URI names a server, which has its own pages: {shown(uri)}")
        return 0
    database = database_file(uri)
    if database and not database.exists():
        raise FewlabelError(
            f"There is no {database}. Start `fewlabel ui` in the folder where you ran your "
            "sweeps, or set MLFLOW_TRACKING_URI."
        )
    if not 0 < port < 2**16 or _answers(port):
        raise FewlabelError(f"Port {port} is not free. Choose another with --port.")
    command = [sys.executable, "-m", "mlflow", "server", "--backend-store-uri", uri]
    command += ["--host", HOST, "--port", str(port), "--workers", "1"]
    environment = {**os.environ, **NO_NETWORK, "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}
    print(f"Starting MLflow on {shown(uri)}", flush=True)
    with tempfile.TemporaryFile("w+") as log:
        server = psutil.Popen(command, env=environment, stdout=log, stderr=subprocess.STDOUT)
        try:
            while server.poll() is None and not _answers(port):
                time.sleep(0.2)
            if server.poll() is None:
                print(f"Open http://{HOST}:{port} in a browser. Ctrl-C stops it.", flush=True)
            server.wait()
        except KeyboardInterrupt:
            return 0
        finally:
            if server.poll() is None:
                for process in [*server.children(recursive=True), server]:
                    process.terminate()
        log.seek(0)
        raise FewlabelError(f"MLflow's server stopped:\n{''.join(log.readlines()[-5:])}")


def _answers(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((HOST, port)) == 0
