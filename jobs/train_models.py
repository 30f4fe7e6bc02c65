"""The models of train.py. All their parameters belong to items or places, and none to a user.

A model's `forward` gives the loss and `scores` a score for every item, from a batch. `seen` gives
the items of its training part, and `wanted` those of the test part to be found.
"""

from typing import Any

import torch

from ratesynth_torch import Rows, Sequences

INPUT_DROPOUT = 0.5
NEGATIVE_ITEMS = 4096
STATE_DROPOUT = 0.3
SEQUENCE_NEGATIVES = 512
ATTENTION_LAYERS = 2


class Autoencoder(torch.nn.Module):
    """A denoising autoencoder: a user is the sum of their items' vectors."""

    def __init__(self, items: int, factors: int) -> None:
        super().__init__()
        self.encoder = torch.nn.EmbeddingBag(items, factors, mode="sum", include_last_offset=True)
        self.decoder = torch.nn.Parameter(0.01 * torch.randn(items, factors))
        self.bias = torch.nn.Parameter(torch.zeros(items))
        torch.nn.init.normal_(self.encoder.weight, std=0.1)

    def user_vectors(self, rows: Rows) -> torch.Tensor:
        weights = rows.offsets.diff().float().rsqrt()[rows.owners()]
        weights = torch.nn.functional.dropout(weights, INPUT_DROPOUT, self.training)
        return torch.tanh(self.encoder(rows.items, rows.offsets, per_sample_weights=weights))

    def scores(self, batch: Any) -> torch.Tensor:
        return self.user_vectors(batch.train) @ self.decoder.T + self.bias

    def forward(self, batch: Any) -> torch.Tensor:
        """The loss: a softmax over the batch's own items and a sample of all the others."""
        rows = batch.train
        negatives = torch.randint(len(self.bias), (NEGATIVE_ITEMS,), device=rows.items.device)
        candidates, columns = torch.cat([rows.items, negatives]).unique(return_inverse=True)
        logits = self.user_vectors(rows) @ self.decoder[candidates].T + self.bias[candidates]
        likelihoods = logits.log_softmax(dim=1)[rows.owners(), columns[:len(rows.items)]]
        return -likelihoods.sum() / max(len(rows.items), 1)

    def seen(self, rows: Rows) -> Rows:
        return rows

    def wanted(self, rows: Rows) -> Rows:
        return rows


def rows_where(items: torch.Tensor, chosen: torch.Tensor) -> Rows:
    offsets = torch.nn.functional.pad(chosen.sum(dim=1).cumsum(dim=0), (1, 0))
    return Rows(offsets, items[chosen], torch.ones_like(items[chosen], dtype=torch.float32))


class AttentionLayer(torch.nn.Module):
    """It has a state only for each event, since padding is most of a batch of short histories."""

    def __init__(self, factors: int) -> None:
        super().__init__()
        layers = torch.nn
        self.project = layers.Sequential(
            layers.LayerNorm(factors), layers.Linear(factors, 3 * factors)
        )
        self.feed = layers.Sequential(
            layers.LayerNorm(factors),
            layers.Linear(factors, factors),
            layers.ReLU(),
            layers.Linear(factors, factors),
        )
        self.dropout = layers.Dropout(STATE_DROPOUT)

    def forward(self, states: torch.Tensor, present: torch.Tensor) -> torch.Tensor:
        (users, length), factors = present.shape, states.shape[1]
        places = present.flatten().nonzero()[:, 0]
        padded = states.new_zeros(users * length, 3 * factors)
        padded = padded.index_copy(0, places, self.project(states))
        queries, keys, values = padded.view(users, length, 3 * factors).chunk(3, dim=2)
        visible = present[:, None, :].expand(users, length, length).tril()
        # Not infinite, or a row that sees nothing would spread NaN through the gradient.
        logits = (queries @ keys.transpose(1, 2) / factors**0.5).masked_fill(~visible, -1e9)
        attended = (logits.softmax(dim=2) @ values).flatten(0, 1).index_select(0, places)
        states = states + self.dropout(attended)
        return states + self.dropout(self.feed(states))


class SasRec(torch.nn.Module):
    """Causal self-attention after Kang and McAuley (2018), with a sampled softmax as its loss. It
    predicts from `history` events, and takes sequences of one more."""

    def __init__(self, items: int, factors: int, history: int) -> None:
        super().__init__()
        self.items = torch.nn.Embedding(items, factors)
        self.places = torch.nn.Embedding(history, factors)
        self.dropout = torch.nn.Dropout(STATE_DROPOUT)
        self.layers = torch.nn.ModuleList(AttentionLayer(factors) for _ in range(ATTENTION_LAYERS))
        self.norm = torch.nn.LayerNorm(factors)
        for table in (self.items, self.places):
            torch.nn.init.normal_(table.weight, std=0.02)

    def states(self, items: torch.Tensor, present: torch.Tensor) -> torch.Tensor:
        """For each event that is present, what it and those before it expect next."""
        vectors = self.items(items[present]) + self.places(present.nonzero()[:, 1])
        states = self.dropout(vectors * self.items.embedding_dim**0.5)
        for layer in self.layers:
            states = layer(states, present)
        return self.norm(states)

    def scores(self, batch: Any) -> torch.Tensor:
        sequences = batch.train
        present = sequences.present[:, 1:]
        states = self.states(sequences.items[:, 1:], present)
        padded = states.new_zeros(*present.shape, states.shape[1])
        padded[present] = states
        return padded[:, -1] @ self.items.weight.T

    def forward(self, batch: Any) -> torch.Tensor:
        sequences = batch.train
        present = sequences.present[:, :-1]
        states = self.states(sequences.items[:, :-1], present)
        right = (states * self.items(sequences.items[:, 1:][present])).sum(dim=1)
        others = torch.randint(len(self.items.weight), (SEQUENCE_NEGATIVES,), device=states.device)
        logits = torch.cat([right[:, None], states @ self.items(others).T], dim=1)
        return -logits.log_softmax(dim=1)[:, 0].sum() / max(len(states), 1)

    def seen(self, sequences: Sequences) -> Rows:
        return rows_where(sequences.items, sequences.present)

    def wanted(self, sequences: Sequences) -> Rows:
        return rows_where(sequences.items[:, :1], sequences.present[:, :1])
