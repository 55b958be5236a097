"""The hybrid network: an LSTM over the periods and a dense layer over the rest, joined by one hidden layer."""

import copy
from dataclasses import dataclass
from typing import Any

import numpy as np

from stressorkit.compiled import Array
from stressorkit.errors import InputError
from stressorkit.risk.models.matrix import Examples, SingleLearner, Stack
from stressorkit.risk.study import ModelRules, Study

_SEQUENCES = ("windows", "epochs")
_MOST_EPOCHS = 30
_PATIENCE = 2
_BATCH = 256
_FEWEST_BATCHES = 32


@dataclass(frozen=True)
class Sequence:
    """Where a matrix keeps its periods, the latest first."""

    start: int
    stop: int
    periods: int


def _network(sequence: Sequence, width: int, size: int) -> Any:
    import torch
    from torch import nn

    class Hybrid(nn.Module):
        def __init__(self) -> None:
            super().__init__()
            self.lstm = nn.LSTM((sequence.stop - sequence.start) // sequence.periods, size, batch_first=True)
            self.dense = nn.Sequential(nn.Linear(width - (sequence.stop - sequence.start) + 1, size), nn.ReLU())
            self.joint = nn.Sequential(nn.Dropout(0.2), nn.Linear(2 * size, size), nn.ReLU(), nn.Linear(size, 1))

        def forward(self, features: torch.Tensor) -> torch.Tensor:
            periods = features[:, sequence.start : sequence.stop].reshape(len(features), sequence.periods, -1)
            # Read from the oldest period with a note to the latest, so that the padding before it is masked.
            steps = torch.arange(sequence.periods)
            oldest = (periods.ne(0).any(dim=2) * steps).max(dim=1).values
            rows = torch.arange(len(features))
            states, _ = self.lstm(periods[rows[:, None], (oldest[:, None] - steps).clamp(min=0)])
            rest = torch.hstack([features[:, : sequence.start], features[:, sequence.stop :], torch.ones(len(rows), 1)])
            return self.joint(torch.hstack([states[rows, oldest], self.dense(rest)]))[:, 0]

    return Hybrid()


@dataclass(frozen=True)
class Recurrent:
    """A fitted network's weights as plain arrays, from which it is rebuilt to predict."""

    sequence: Sequence
    size: int
    state: dict[str, Array]

    def predict(self, features: Array) -> Array:
        import torch

        network = _network(self.sequence, features.shape[1], self.size).eval()
        network.load_state_dict({name: torch.tensor(values) for name, values in self.state.items()})
        with torch.no_grad():
            logits = torch.cat([network(batch) for batch in torch.from_numpy(features).split(2048)])
        return logits.double().sigmoid().numpy()


class LstmLearner(SingleLearner):
    name = "lstm"
    description = (
        "a network with an LSTM over the periods and a dense layer over the other features, joined by one hidden "
        "layer, and stopped early on one fold of the training patients"
    )
    stored_classes = (Stack, Recurrent, Sequence)
    extra = "torch"
    default_size = 32
    size_means = "units in each layer"

    def check(self, rules: ModelRules, study: Study) -> None:
        """Also refuse anything but one whole block of periods, which the LSTM reads in order."""
        super().check(rules, study)
        if len(set(_SEQUENCES) & set(rules.features)) != 1 or rules.screen or rules.select_from:
            raise InputError("an lstm needs either windows or epochs, unscreened.")

    def fit(self, examples: Examples, size: int) -> Recurrent:
        """Stopping on a fold leaves the development set to the calibration."""
        import torch

        columns = np.flatnonzero(np.isin(examples.blocks, _SEQUENCES))
        sequence = Sequence(int(columns[0]), int(columns[-1]) + 1, examples.study.features.periods)
        torch.manual_seed(examples.seed)
        network = _network(sequence, examples.features.shape[1], size)
        loss = torch.nn.BCEWithLogitsLoss()
        optimizer = torch.optim.AdamW(network.parameters(), lr=5e-3, weight_decay=0.05)
        inputs = torch.from_numpy(examples.features)
        targets = torch.from_numpy(examples.labels.astype(np.float32))
        is_watched = examples.folds == examples.folds.min()
        watched = torch.from_numpy(np.flatnonzero(is_watched))
        fitted = torch.from_numpy(np.flatnonzero(~is_watched))

        # A small sample would otherwise be stopped after a few steps, before it has learned anything.
        batch_size = int(np.clip(len(fitted) // _FEWEST_BATCHES, 1, _BATCH))
        losses: list[float] = []
        states = []
        for epoch in range(_MOST_EPOCHS):
            network.train()
            for batch in fitted[torch.randperm(len(fitted))].split(batch_size):
                optimizer.zero_grad()
                loss(network(inputs[batch]), targets[batch]).backward()
                optimizer.step()
            with torch.no_grad():
                losses.append(loss(network.eval()(inputs[watched]), targets[watched]).item())
            states.append(copy.deepcopy(network.state_dict()))
            if epoch - np.argmin(losses) >= _PATIENCE:
                break
        return Recurrent(sequence, size, {name: values.numpy() for name, values in states[np.argmin(losses)].items()})
