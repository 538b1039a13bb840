"""The Lightning Trainer as the estimators use it: quiet, on one device, honest when stopped.

Torch and Lightning take seconds to import, so each function imports what it needs.
"""

import logging
import signal
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from typing import TYPE_CHECKING, Any, Literal

from fewlabel.errors import FewlabelError, suggest

if TYPE_CHECKING:
    import pytorch_lightning as pl
    import torch

ACCELERATORS = ("auto", "cpu", "gpu", "cuda")
LIGHTNING_LOGGERS = ("pytorch_lightning", "lightning_fabric")


def resolve_accelerator(trainer: dict[str, Any] | None) -> Literal["cpu", "gpu"]:
    """Where a fit with these Trainer arguments runs.

    A GPU means CUDA: Apple's has no float64, which the Gaussian processes need.
    """
    accelerator = (trainer or {}).get("accelerator", "auto")
    if accelerator not in ACCELERATORS:
        raise FewlabelError(
            f"trainer.accelerator={accelerator} is unknown. "
            + suggest(str(accelerator), ACCELERATORS)
        )
    index = _device_index(trainer)
    # A CPU build needs no asking, which spares a finished sweep the import.
    if accelerator == "cpu" or (accelerator == "auto" and version("torch").endswith("+cpu")):
        return "cpu"

    import torch

    if not torch.cuda.is_available():
        if accelerator == "auto":
            return "cpu"
        raise FewlabelError(
            f"trainer=gpu needs a CUDA device, and torch {torch.__version__} finds none. "
            "Use trainer=cpu, or install a CUDA build of torch on a machine with a GPU."
        )
    if index >= torch.cuda.device_count():
        raise FewlabelError(
            f"trainer.devices=[{index}] names a GPU that is not there: "
            f"this machine has {torch.cuda.device_count()}, numbered from 0."
        )
    return "gpu"


def intended_accelerator(trainer: dict[str, Any] | None) -> Literal["cpu", "gpu"]:
    """Like `resolve_accelerator`, but a GPU that is asked for may be on another machine."""
    if (trainer or {}).get("accelerator") in ("gpu", "cuda"):
        _device_index(trainer)
        return "gpu"
    return resolve_accelerator(trainer)


def torch_device(trainer: dict[str, Any] | None) -> "torch.device":
    """The device to which `make_trainer(trainer)` moves a module."""
    import torch

    if resolve_accelerator(trainer) == "cpu":
        return torch.device("cpu")
    return torch.device("cuda", _device_index(trainer))


def make_trainer(trainer: dict[str, Any] | None, **overrides: Any) -> "pl.Trainer":
    """A Trainer that prints nothing and writes no file.

    Parameters
    ----------
    trainer : the user's Trainer arguments
    **overrides : the estimator's own, such as `max_epochs`, which win
    """
    accelerator = resolve_accelerator(trainer)
    with _quiet():
        import pytorch_lightning as pl
        from pytorch_lightning.plugins.environments import LightningEnvironment

        defaults: dict[str, Any] = {
            "logger": False,
            "enable_checkpointing": False,
            "enable_progress_bar": False,
            "enable_model_summary": False,
            "num_sanity_val_steps": 0,
            # Inside a Slurm job, Lightning would take a worker for one rank of a distributed fit.
            "plugins": [LightningEnvironment()],
        }
        placement: dict[str, Any] = {
            "accelerator": accelerator,
            "devices": [_device_index(trainer)] if accelerator == "gpu" else 1,
        }
        try:
            return pl.Trainer(**(defaults | (trainer or {}) | placement | overrides))
        except TypeError as error:
            raise FewlabelError(f"Lightning refuses a key under 'trainer': {error}") from error


def fit_module(
    trainer: "pl.Trainer", module: "pl.LightningModule", *args: Any, **kwargs: Any
) -> None:
    """Run `trainer.fit(module, *args, **kwargs)`, and return only if nobody stopped it.

    Raises
    ------
    KeyboardInterrupt
        After Ctrl-C. Lightning would exit with status 1 and leave Ctrl-C switched off.
    SystemExit
        With status 143 after SIGTERM. Lightning would exit with 0, or carry on.
    """
    from pytorch_lightning.utilities.exceptions import SIGTERMException

    handlers = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        with _quiet():
            trainer.fit(module, *args, **kwargs)
    except SIGTERMException:
        raise SystemExit(128 + signal.SIGTERM) from None
    except SystemExit as stop:
        if isinstance(stop.__context__, KeyboardInterrupt):
            raise stop.__context__ from None
        raise
    finally:
        if threading.current_thread() is threading.main_thread():
            for number, handler in handlers.items():
                if handler is not None:
                    signal.signal(number, handler)
    if trainer.received_sigterm:
        raise SystemExit(128 + signal.SIGTERM)


def _device_index(trainer: dict[str, Any] | None) -> int:
    match (trainer or {}).get("devices", 1):
        case 1 | "auto":
            return 0
        case [int(index)] if index >= 0:
            return index
        case devices:
            raise FewlabelError(
                f"trainer.devices={devices} is not possible: a fit runs on one device. "
                "Use 1, or a list of one GPU's number such as [2]."
            )


@contextmanager
def _quiet() -> Iterator[None]:
    """Hide Lightning's banners and its tips, none of which a user of this package can act on."""
    loggers = [logging.getLogger(name) for name in LIGHTNING_LOGGERS]
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="|".join(LIGHTNING_LOGGERS))
        # Lightning sets its loggers' levels as it is imported, so that has to come first.
        import pytorch_lightning  # noqa: F401

        levels = [logger.level for logger in loggers]
        for logger in loggers:
            logger.setLevel(logging.ERROR)
        try:
            yield
        finally:
            for logger, level in zip(loggers, levels, strict=True):
                logger.setLevel(level)
