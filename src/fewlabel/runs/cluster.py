"""The Dask executor."""

import logging
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Any

from hydra.errors import InstantiationException
from hydra.utils import instantiate

from fewlabel.errors import FewlabelError
from fewlabel.runs.cells import Config
from fewlabel.runs.executors import WorkerDied
from fewlabel.runs.progress import say
from fewlabel.training import intended_accelerator, resolve_accelerator


class DaskExecutor:
    """Runs tasks on a scheduler that exists, or on a cluster that it starts and stops.

    It connects when it first has something to ask, so a finished sweep queues no cluster job.

    Parameters
    ----------
    address : a running scheduler's
    cluster : `_target_` and arguments of a cluster class, used where there is no address
    workers : how many workers to ask that cluster for
    timeout : seconds to wait for the scheduler to answer
    """

    def __init__(
        self,
        address: str | None = None,
        cluster: Config | None = None,
        workers: int | None = None,
        timeout: float = 10,
    ) -> None:
        if not address and not cluster:
            raise FewlabelError(
                "executor=dask needs executor.address=tcp://HOST:PORT, or a cluster class in "
                "executor.cluster. For Slurm, use executor=slurm."
            )
        self.address, self.cluster, self.workers, self.timeout = address, cluster, workers, timeout
        self._started: Any = None

    def map(
        self, function: Callable[[Any], Any], items: Sequence[Any]
    ) -> Iterator[tuple[int, Any]]:
        if not items:
            return
        client = self._client
        from distributed import KilledWorker, as_completed

        # Arguments travel inside the task, so the scheduler can rerun it when a worker is lost.
        index_of = {
            client.submit(_Call(function, item), pure=False): index
            for index, item in enumerate(items)
        }
        for future in as_completed(list(index_of)):
            try:
                result = future.result()
            except KilledWorker:
                result = WorkerDied()
            except Exception as error:
                raise FewlabelError(
                    f"The cluster could not run a task: {type(error).__name__}: {error}. Its "
                    "scheduler must stay up, and its workers need the same fewlabel as this "
                    "machine. Finished work is kept: run the command again."
                ) from error
            yield index_of.pop(future), result

    def accelerator(self, trainer: Config) -> str:
        """`auto` asks a running cluster. It means cpu on one that would have to be started."""
        if trainer.get("accelerator", "auto") != "auto":
            return intended_accelerator(trainer)
        if not self.address:
            return "cpu"
        return str(self._client.submit(_Call(resolve_accelerator, trainer), pure=False).result())

    def close(self) -> None:
        if "_client" in vars(self):
            self._client.close()
        if self._started is not None:
            self._started.close()

    @cached_property
    def _client(self) -> Any:
        try:
            from distributed import Client
        except ImportError as error:
            raise FewlabelError(
                "executor=dask needs the cluster extra: pip install '.[cluster]' in the checkout."
            ) from error
        logging.getLogger("distributed").setLevel(logging.ERROR)
        try:
            if not self.address:
                self._started = instantiate(self.cluster, _convert_="all")
                if self.workers:
                    # Unlike scale(), this replaces the jobs that reach their time limit.
                    self._started.adapt(minimum=self.workers, maximum=self.workers)
            client = Client(self.address or self._started, timeout=self.timeout)
        except InstantiationException as error:
            raise FewlabelError(
                f"Cannot start executor.cluster: {error.__cause__ or error}"
            ) from error
        except (OSError, ValueError) as error:
            raise FewlabelError(
                f"No Dask scheduler answers at {self.address}: {error}. Check executor.address."
            ) from error
        if not client.nthreads():
            say("Waiting for the cluster's first worker.")
        return client


class _Call:
    """A function with its argument, which Dask sends as it is, without searching it for tasks."""

    def __init__(self, function: Callable[[Any], Any], item: Any) -> None:
        self.function, self.item = function, item

    def __call__(self) -> Any:
        return self.function(self.item)
