"""Members of a stack train as they would alone."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose

from fewlabel.embedders import VAEEmbedder
from fewlabel.embedders.vae.module import train
from fewlabel.errors import FewlabelError

NEEDS_GPU = [pytest.mark.gpu, pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")]
ACCELERATORS = ["cpu", pytest.param("gpu", marks=NEEDS_GPU)]


@pytest.mark.parametrize("accelerator", ACCELERATORS)
def test_each_member_trains_as_it_would_alone(vae, snapshots, accelerator):
    settings = replace(vae(batch_size=10)._settings(), precision="float64")
    trainer = {"accelerator": accelerator}
    seeds = [5, 6, 7]
    # One member's missing cells make the whole stack masked, which the others must not notice.
    pools = [snapshots(21, seed, missing=0.2 * (seed == 6)) for seed in seeds]
    held_outs = [snapshots(13, seed + 10) for seed in seeds]
    stacked = train(settings, seeds, pools, held_outs, trainer)
    for seed, pool, held_out, member in zip(seeds, pools, held_outs, stacked, strict=True):
        (alone,) = train(settings, [seed], [pool], [held_out], trainer)
        for name, curve in alone.history.items():
            assert_allclose(member.history[name], curve, rtol=1e-7)
        for name, weight in alone.weights.items():
            assert weight.dtype == np.float64
            same_part = member.weights[name][tuple(map(slice, weight.shape))]
            assert_allclose(same_part, weight, atol=1e-7, err_msg=name)


@pytest.mark.parametrize("accelerator", ACCELERATORS)
def test_fit_together_gives_ordinary_estimators(vae, snapshots, accelerator):
    pools = [snapshots(30, seed) + seed for seed in range(2)]
    stacked, alone = (
        [vae(random_state=seed, keep=None, trainer={"accelerator": accelerator}) for seed in (0, 1)]
        for _ in range(2)
    )
    VAEEmbedder.fit_together(stacked, pools, None)
    for member, single, pool in zip(stacked, alone, pools, strict=True):
        assert_allclose(member.transform(pool), single.fit_transform(pool), atol=0.05)
        assert "held_out_loss" not in member.history_


def test_members_must_match(vae, snapshots):
    with pytest.raises(FewlabelError, match="same shapes"):
        VAEEmbedder.fit_together([vae(), vae()], [snapshots(9), snapshots(10)])
    with pytest.raises(FewlabelError, match="same settings"):
        VAEEmbedder.fit_together([vae(), vae(epochs=3)], [snapshots(9)] * 2)
