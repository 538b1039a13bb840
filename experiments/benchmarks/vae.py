"""VAE training beside stock layers on a CPU, and stacked beside one by one on a GPU."""

from functools import partial

import numpy as np
from harness import Case, Sides, Skip, close

from fewlabel.embedders import VAEEmbedder
from fewlabel.embedders.vae.settings import fastest_precision
from fewlabel.training import resolve_accelerator

CPU = {"accelerator": "cpu"}
N_ROWS, N_STEPS, N_TASKS = 7229, 5, 10
EPOCHS = 20
GPU_EPOCHS = 50
REPEATS = 30
# The two sides draw different noise, so their losses differ as two seeds' do.
SAME_LOSS = close(0, relative=0.03)


def snapshots() -> tuple[np.ndarray, np.ndarray]:
    """A pool and its held-out 5%: students with a speed, a skill per task and a learning rate."""
    rng = np.random.default_rng(0)
    speed, practice = rng.normal(size=(2, N_ROWS, 1, 1))
    skill = rng.normal(size=(N_ROWS, 1, N_TASKS))
    time = np.linspace(-1, 1, N_STEPS)[:, None]
    values = speed + 0.5 * (skill + practice * time) + rng.normal(size=(N_ROWS, N_STEPS, N_TASKS))
    values = values.reshape(N_ROWS, -1)
    return values[N_ROWS // 20 :], values[: N_ROWS // 20]


def training(architecture: str) -> Sides:
    from vae_peer import fit_stock

    pool, held_out = snapshots()
    embedder = VAEEmbedder(architecture, n_steps=N_STEPS, epochs=EPOCHS, trainer=CPU)
    steps = N_STEPS if architecture == "convolutional" else None
    return Sides(
        ours=lambda: embedder.fit(pool, held_out=held_out).history_["held_out_loss"][-1],
        peers={"stock layers": lambda: fit_stock(pool, held_out, steps, EPOCHS)},
    )


def stacking() -> Sides:
    if resolve_accelerator(None) != "gpu":
        raise Skip("no GPU")
    pool, held_out = snapshots()
    members = [
        VAEEmbedder(n_steps=N_STEPS, epochs=GPU_EPOCHS, random_state=seed)
        for seed in range(REPEATS)
    ]

    def mean_loss() -> float:
        return float(np.mean([member.history_["held_out_loss"][-1] for member in members]))

    def stacked() -> float:
        VAEEmbedder.fit_together(members, [pool] * REPEATS, [held_out] * REPEATS)
        return mean_loss()

    def one_by_one() -> float:
        for member in members:
            member.fit(pool, held_out=held_out)
        return mean_loss()

    return Sides(ours=stacked, peers={"one by one": one_by_one})


PRECISION = fastest_precision(CPU)
CASES = [
    Case(
        f"{name}, {EPOCHS} epochs on 7,229 x 5 x 10, {PRECISION}",
        partial(training, architecture),
        targets={"stock layers": 1.8 if PRECISION == "bfloat16" else 1},
        agree=SAME_LOSS,
        rounds=2,
        warm_up=False,
    )
    for name, architecture in (("S-SAE", "dense"), ("CNN-SAE", "convolutional"))
] + [
    Case(
        f"{REPEATS} CNN-SAEs stacked on a GPU, {GPU_EPOCHS} epochs",
        stacking,
        targets={"one by one": 10},
        agree=SAME_LOSS,
        rounds=1,
        clock="wall",
    )
]
