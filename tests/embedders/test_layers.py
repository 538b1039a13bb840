"""The hand-built layers against torch's own, in value and gradient, member by member."""

import numpy as np
import pytest
import torch
from torch import nn
from torch.distributions import Normal
from torch.testing import assert_close

from fewlabel.embedders.vae import layers, networks
from fewlabel.embedders.vae.noise import Noise

MEMBERS, BATCH = 2, 7


def generators():
    return [torch.Generator().manual_seed(seed) for seed in range(MEMBERS)]


def draw(*shape):
    return torch.tensor(np.random.default_rng(shape).normal(size=shape), requires_grad=True)


def assert_same_function(ours, stock, inputs):
    assert_close(ours, stock)
    direction = draw(*ours.shape, 1)[..., 0]
    assert_close(*(torch.autograd.grad(output, inputs, direction) for output in (ours, stock)))


@pytest.mark.parametrize("n_steps", [1, 2, 5])
def test_convolution(n_steps):
    layer = layers.Convolution(draw(MEMBERS, 3, 4, 6), n_steps)
    x = draw(MEMBERS, n_steps * BATCH, 4)
    stock = [
        nn.functional.conv1d(
            rows.view(n_steps, BATCH, 4).permute(1, 2, 0), weight.permute(2, 1, 0), padding=1
        )
        for rows, weight in zip(x, layer.weight, strict=True)
    ]
    expected = torch.stack(stock).permute(0, 3, 1, 2).flatten(1, 2)
    assert_same_function(layer(x), expected, [x, layer.weight])


@pytest.mark.parametrize("n_steps", [1, 4])
def test_lstm(n_steps):
    layer = layers.RepeatedInputLSTM(generators(), 3, 5, n_steps).double()
    x = draw(MEMBERS, BATCH, 3)
    outputs = []
    for member in range(MEMBERS):
        weights = {
            "weight_ih_l0": layer.input_weight[member].T,
            "weight_hh_l0": layer.state_weight[member].T,
            "bias_ih_l0": layer.bias[member, 0],
            "bias_hh_l0": torch.zeros(20, dtype=torch.float64),
        }
        sequence = x[member].expand(n_steps, -1, -1)
        outputs.append(torch.func.functional_call(nn.LSTM(3, 5).double(), weights, sequence)[0])
    inputs = [x, layer.input_weight, layer.bias] + [layer.state_weight] * (n_steps > 1)
    assert_same_function(layer(x), torch.stack(outputs).flatten(1, 2), inputs)


@pytest.mark.parametrize("relu", [True, False])
def test_batch_norm_and_dropout(relu):
    layer = layers.NormDropout(MEMBERS, 5, relu=relu).double()
    layer.gain.data, layer.shift.data = draw(2, MEMBERS, 5).detach()
    stock = [nn.BatchNorm1d(5).double() for _ in range(MEMBERS)]
    x = draw(MEMBERS, BATCH, 5)

    def expected():
        normalized = [
            torch.func.functional_call(norm, {"weight": gain, "bias": shift}, rows)
            for norm, gain, shift, rows in zip(stock, layer.gain, layer.shift, x, strict=True)
        ]
        return torch.stack(normalized).relu() if relu else torch.stack(normalized)

    (dropout,) = Noise([0, 1], 0, x.device).dropouts(BATCH, [5], 0.25)
    dropped = expected() * dropout.kept.view(x.shape) / 0.75
    assert_same_function(layer(x, dropout), dropped, [x, layer.gain, layer.shift])
    for norm in (layer, *stock):
        norm.eval()
    assert_close(layer(x, None), expected())


@pytest.mark.parametrize("rate", [0, 0.25, 0.9])
def test_dropout_has_its_rate_and_independent_layers(rate):
    dropouts = list(Noise([0, 1], 0, torch.device("cpu")).dropouts(501, [99, 99], rate))
    kept = torch.cat([dropout.kept for dropout in dropouts]).double()
    assert_close(kept.mean(dim=1), torch.full((4,), 1.0 - rate).double(), atol=0.01, rtol=0)
    assert dropouts[0].boost * kept.mean() == pytest.approx(1, abs=0.02)
    assert (torch.cov(kept) - torch.diag(kept.var(dim=1))).abs().max() < 0.004


def test_kl_divergence():
    mean, log_variance = draw(2, 50)
    posterior = Normal(mean, (log_variance / 2).exp())
    expected = torch.distributions.kl_divergence(posterior, Normal(0.0, 1.0))
    assert_close(networks.kl_divergence(mean, log_variance), expected)


def test_gaussian_loss_has_a_floor_on_the_variance():
    x, mean, log_variance = 8 * draw(3, 50)
    expected = -Normal(mean, (log_variance.exp() + 0.01).sqrt()).log_prob(x)
    assert_close(networks.gaussian_loss(x, mean, log_variance, 0.01), expected)


@pytest.mark.parametrize(("n_steps", "n_weights"), [(None, 469_236), (5, 62_276)])
def test_networks_have_the_papers_sizes_and_start_with_unit_variances(n_steps, n_weights):
    network = networks.build_network([0], 50, 8, masked=False, n_steps=n_steps)
    assert sum(weight.numel() for weight in network.parameters()) == n_weights
    mean, log_variance = network.encode(draw(1, BATCH, 50).float(), None)
    assert mean.shape == (1, BATCH, 8)
    assert not log_variance.any()
    assert not network.decode(mean)[1].any()
    hidden = network.encoder.layers[1].weight.detach()
    assert float(hidden.var()) == pytest.approx(2 / (3 * 64 if n_steps else 320), rel=0.05)


def test_columns_are_read_step_by_step():
    """Three convolutions of length 3 see three steps either way, and no further."""
    network = networks.build_network([0], 16, 8, masked=False, n_steps=8).double().eval()
    x = draw(1, BATCH, 16)
    seen = []
    network.latent.register_forward_pre_hook(lambda _, inputs: seen.append(inputs[0]))
    network.encode(x, None)
    (gradient,) = torch.autograd.grad(seen[0][0, 2, :64].sum(), x)
    assert gradient[0].nonzero().tolist() == [[2, column] for column in range(8)]
