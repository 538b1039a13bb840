import signal
from pathlib import Path

import pytest
import torch
from numpy.testing import assert_array_equal

from fewlabel.embedders import VAEEmbedder
from fewlabel.embedders.vae import module
from fewlabel.embedders.vae.checkpoint import Checkpoint

NEEDS_GPU = [pytest.mark.gpu, pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")]


class Batches:
    """Counts the batches trained on, and presses Ctrl-C in one of them."""

    def __init__(self):
        self.count, self.interrupt_at = 0, None


@pytest.fixture
def batches(monkeypatch):
    counter, objective = Batches(), module.VAEModule.objective

    def counted(self, rows):
        counter.count += 1
        if counter.count == counter.interrupt_at:
            signal.raise_signal(signal.SIGINT)
        return objective(self, rows)

    monkeypatch.setattr(module.VAEModule, "objective", counted)
    monkeypatch.setattr(module, "CHECKPOINT_SECONDS", 0)
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield counter
    signal.signal(signal.SIGINT, previous)


@pytest.mark.parametrize("accelerator", ["cpu", pytest.param("gpu", marks=NEEDS_GPU)])
def test_a_resumed_fit_equals_an_undisturbed_one(vae, snapshots, batches, tmp_path, accelerator):
    pool, held_out = snapshots(30, missing=0.1), snapshots(5, seed=1)
    path = tmp_path / "new folder" / "fit.checkpoint"

    def fit(checkpoint):
        embedder = vae(epochs=4, batch_size=15, trainer={"accelerator": accelerator})
        return embedder.fit(pool, held_out=held_out, checkpoint=checkpoint)

    batches.interrupt_at = 6
    with pytest.raises(KeyboardInterrupt):
        fit(path)
    saved = torch.load(path, weights_only=True)
    saved["state"]["seconds"] += 1000
    torch.save(saved, path)
    resumed = fit(path)
    assert batches.count == 6 + 4
    assert resumed.fit_seconds_ > 1000
    undisturbed = fit(None)
    for name, array in (undisturbed.weights_ | undisturbed.history_).items():
        assert_array_equal((resumed.weights_ | resumed.history_)[name], array)
    assert list(path.parent.iterdir()) == [path]


@pytest.mark.parametrize("change", ["data", "seed", "settings"])
def test_another_fits_checkpoint_is_not_used(snapshots, batches, tmp_path, change):
    embedder, pool = VAEEmbedder(n_steps=1, epochs=2), snapshots(9)
    embedder.fit(pool, checkpoint=tmp_path / "fit")
    embedder.set_params(**{"seed": {"random_state": 1}, "settings": {"dropout": 0}}.get(change, {}))
    pool[0, 0] += change == "data"
    embedder.fit(pool, checkpoint=tmp_path / "fit")
    assert batches.count == 4


@pytest.mark.parametrize("damage", ["emptied", "cut short", "one bit", "not a checkpoint"])
def test_a_damaged_checkpoint_is_ignored(tmp_path, damage):
    checkpoint = Checkpoint(tmp_path / "fit", "fingerprint")
    checkpoint.save({"weight": torch.ones(10_000)})
    assert checkpoint.load()["weight"].sum() == 10_000
    content = bytearray(checkpoint.path.read_bytes())
    flipped = content.copy()
    flipped[len(content) // 2] ^= 1
    damaged = {"emptied": b"", "cut short": content[:-50], "one bit": flipped}
    checkpoint.path.write_bytes(damaged.get(damage, b"text"))
    assert checkpoint.load() is None


def test_a_full_disk_keeps_the_last_checkpoint(tmp_path, monkeypatch):
    checkpoint = Checkpoint(tmp_path / "fit", "fingerprint")
    checkpoint.save({"epoch": 1})

    def run_out_of_space(path, content):
        path.touch()
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(Path, "write_bytes", run_out_of_space)
    checkpoint.save({"epoch": 2})
    assert checkpoint.load() == {"epoch": 1}
    assert list(tmp_path.iterdir()) == [checkpoint.path]
