"""The student auto-encoders as one would plainly write them: stock float32 layers under Lightning.

Same architecture, initialisation, batches and loss as `VAEEmbedder`. Batches are cut from a tensor
in one step, so the peer does not pay for collating rows either.
"""

import math
from collections.abc import Iterator

import numpy as np
import pytorch_lightning as pl
import torch
from torch import Tensor, nn
from torch.utils.data import DataLoader, TensorDataset

from fewlabel.embedders.vae.settings import paper_warmup
from fewlabel.training import fit_module, make_trainer

LATENT = 8
BATCH = 500
MIN_VARIANCE = 0.01


def hidden(layer: nn.Module, width: int) -> list[nn.Module]:
    return [layer, nn.BatchNorm1d(width), nn.ReLU(), nn.Dropout(0.25)]


def dense_stack(n_inputs: int) -> nn.Sequential:
    layers = [hidden(nn.Linear(n, 320, bias=False), 320) for n in (n_inputs, 320, 320)]
    return nn.Sequential(*(module for layer in layers for module in layer))


class StockVAE(pl.LightningModule):
    def __init__(self, n_features: int, n_steps: int | None, epochs: int) -> None:
        super().__init__()
        self.n_steps = n_steps
        self.warmup = paper_warmup("convolutional" if n_steps else "dense", epochs)
        if n_steps:
            channels = n_features // n_steps
            layers = [
                hidden(nn.Conv1d(n, 64, 3, padding=1, bias=False), 64) for n in (channels, 64, 64)
            ]
            self.encoder = nn.Sequential(*(module for layer in layers for module in layer))
            self.latent = nn.Linear(64 * n_steps, 2 * LATENT)
            self.lstm = nn.LSTM(LATENT, 80, batch_first=True)
            self.decoder = nn.Sequential(nn.BatchNorm1d(80), nn.Dropout(0.25))
            self.output = nn.Linear(80, 2 * channels)
        else:
            self.encoder, self.decoder = dense_stack(n_features), dense_stack(LATENT)
            self.latent, self.output = nn.Linear(320, 2 * LATENT), nn.Linear(320, 2 * n_features)
        self.initialize()

    @torch.no_grad()
    def initialize(self) -> None:
        for name, parameter in self.named_parameters():
            if parameter.dim() > 1:
                nn.init.kaiming_normal_(parameter)
            elif "bias" in name:
                parameter.zero_()
        for head in (self.latent, self.output):
            head.weight[head.out_features // 2 :] = 0
        if self.n_steps:
            self.lstm.bias_ih_l0[80:160] = 1

    def forward(self, x: Tensor) -> tuple[Tensor, Tensor]:
        """The reconstruction loss and the KL divergence per row."""
        if self.n_steps:
            x = x.view(len(x), self.n_steps, -1)
        features = self.encoder(x.mT if self.n_steps else x).flatten(1)
        mean, log_variance = self.latent(features).chunk(2, dim=-1)
        z = mean + (log_variance / 2).exp() * torch.randn_like(mean)
        if self.n_steps:
            z = self.lstm(z[:, None].expand(-1, self.n_steps, -1))[0].flatten(0, 1)
        centre, log_spread = self.output(self.decoder(z)).chunk(2, dim=-1)
        variance = log_spread.exp() + MIN_VARIANCE
        cells = (2 * math.pi * variance).log() + (x.view_as(centre) - centre) ** 2 / variance
        divergence = log_variance.exp() + mean**2 - log_variance - 1
        return cells.sum() / 2 / len(x), divergence.sum() / 2 / len(x)

    def training_step(self, batch: list[Tensor]) -> Tensor:
        reconstruction, divergence = self(batch[0])
        return reconstruction + min(self.current_epoch / self.warmup, 1) * divergence

    def validation_step(self, batch: list[Tensor]) -> None:
        self.held_out_loss = float(sum(self(batch[0])))

    def configure_optimizers(self) -> torch.optim.Optimizer:
        return torch.optim.Adam(self.parameters())


class EvenBatches:
    def __init__(self, n_rows: int) -> None:
        self.n_rows = n_rows

    def __len__(self) -> int:
        return math.ceil(self.n_rows / BATCH)

    def __iter__(self) -> Iterator[Tensor]:
        return iter(torch.randperm(self.n_rows).tensor_split(len(self)))


def fit_stock(pool: np.ndarray, held_out: np.ndarray, n_steps: int | None, epochs: int) -> float:
    """Train on the CPU and return the last held-out loss."""
    torch.manual_seed(0)
    train, test = (
        torch.tensor((rows - pool.mean(axis=0)) / pool.std(axis=0), dtype=torch.float32)
        for rows in (pool, held_out)
    )
    module = StockVAE(pool.shape[1], n_steps, epochs)
    batches = DataLoader(TensorDataset(train), sampler=EvenBatches(len(train)), batch_size=None)
    whole = DataLoader(TensorDataset(test[None]), batch_size=None)
    fit_module(make_trainer({"accelerator": "cpu"}, max_epochs=epochs), module, batches, whole)
    return module.held_out_loss
