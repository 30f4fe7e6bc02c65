"""The two-tower ranker of train.py, which also learns from attributes and kept columns."""

from typing import Any, Dict, List, Mapping, NamedTuple, Optional, Tuple

import numpy as np
import torch

from ratesynth_torch import Batch, Rows, Sequences
from train_models import NEGATIVE_ITEMS, rows_where

Columns = Mapping[str, torch.Tensor]
NUMBER_RANGES = 16
# Labels beyond so many, such as titles, share vectors.
MOST_TOKENS = 1 << 14
MOST_MEMBERS = 16
MOST_CLASSES = 64
# Every rank takes the ranges of numbers from these first users.
SAMPLED_USERS = 4096


class Field(torch.nn.Module):
    """A vector for a category, for a set as the sum of its members', or for a range of numbers.
    What is missing has none."""

    def __init__(self, kind: str, labels: List[str], sample: np.ndarray, factors: int) -> None:
        super().__init__()
        self.is_number = kind in ("number", "whole")
        known = sample[~np.isnan(sample)]
        cuts = np.arange(1, NUMBER_RANGES) / NUMBER_RANGES
        edges = np.quantile(known, cuts) if len(known) else []
        self.register_buffer("edges", torch.tensor(edges, dtype=torch.float64))
        if self.is_number:
            labels = [str(number) for number in range(NUMBER_RANGES)]
        members = [label.split("|")[:MOST_MEMBERS] if kind == "set" else [label]
                   for label in labels]
        numbers: Dict[str, int] = {}
        # The last row is that of code -1.
        tokens = np.zeros((len(labels) + 1, max(map(len, members), default=1)), np.int64)
        for row, names in zip(tokens, members):
            row[:len(names)] = [1 + numbers.setdefault(name, len(numbers)) % MOST_TOKENS
                                for name in names]
        self.register_buffer("tokens", torch.from_numpy(tokens))
        self.vectors = torch.nn.Embedding(1 + int(tokens.max()), factors, padding_idx=0)
        torch.nn.init.normal_(self.vectors.weight[1:], std=0.1)

    def forward(self, values: torch.Tensor) -> torch.Tensor:
        if self.is_number:
            ranges = torch.bucketize(values.double(), self.get_buffer("edges"))
            values = ranges.masked_fill(values.isnan(), -1)
        return self.vectors(self.get_buffer("tokens")[values.long()]).sum(dim=1)


class Fields(torch.nn.Module):
    """The vectors of a table's columns. A list, since a column's name need not suit a module."""

    def __init__(self, kinds: Mapping[str, str], labels: Mapping[str, List[str]],
                 sample: Mapping[str, np.ndarray], factors: int) -> None:
        super().__init__()
        self.names = list(kinds)
        self.fields = torch.nn.ModuleList(
            Field(kind, labels.get(name, []), sample[name], factors)
            for name, kind in kinds.items())

    def forward(self, vectors: torch.Tensor, columns: Columns) -> torch.Tensor:
        return sum((field(columns[name]) for name, field in zip(self.names, self.fields)), vectors)


class Entries(NamedTuple):
    """A batch's events or interactions, one user after another."""

    owners: torch.Tensor
    items: torch.Tensor
    columns: Columns

    def where(self, chosen: torch.Tensor) -> "Entries":
        columns = {name: values[chosen] for name, values in self.columns.items()}
        return Entries(self.owners[chosen], self.items[chosen], columns)


def entries_of(part: Any) -> Entries:
    if isinstance(part, Rows):
        return Entries(part.owners(), part.items, {})
    columns = {name: values[part.present] for name, values in (part.others or {}).items()}
    return Entries(part.present.nonzero()[:, 0], part.items[part.present], columns)


class TwoTower(torch.nn.Module):
    """An item is its id and its attributes. A user is their attributes and the mean of their
    events, each with its columns. Each category of events, such as their type, is a further task.

    With `ids_only` it ignores every attribute and column.
    """

    def __init__(self, source: Any, factors: int, ids_only: Optional[bool] = None) -> None:
        super().__init__()

        def used(kinds: Mapping[str, str]) -> Dict[str, str]:
            return {name: kind for name, kind in kinds.items()
                    if kind in ("category", "set", "number", "whole") and not ids_only}

        of_events, of_users, of_items = map(
            used, (source.columns, source.user_columns, source.item_columns))
        with source.cursor() as cursor:
            sampled = min(source.users, SAMPLED_USERS)
            events = cursor.events(0, sampled).columns if of_events else {}
            users = cursor.attributes(0, sampled) if of_users else {}
        items = source.item_attributes(0, source.items) if of_items else {}
        self.event_fields = Fields(of_events, source.labels, events, factors)
        self.user_fields = Fields(of_users, source.user_labels, users, factors)
        self.item_fields = Fields(of_items, source.item_labels, items, factors)
        for number, name in enumerate(of_items):
            self.register_buffer(f"item_column_{number}", torch.tensor(items[name]), False)

        layers = torch.nn
        self.ids = layers.Embedding(source.items, factors)
        self.bias = layers.Parameter(torch.zeros(source.items))
        layers.init.normal_(self.ids.weight, std=0.02)
        self.user_layers = layers.Sequential(
            layers.Linear(factors, factors), layers.ReLU(), layers.Linear(factors, factors))
        self.tasks = [name for name, kind in of_events.items()
                      if kind == "category" and 1 < len(source.labels[name]) <= MOST_CLASSES]
        self.heads = layers.ModuleList(
            layers.Linear(3 * factors, len(source.labels[name])) for name in self.tasks)

    def item_vectors(self, items: torch.Tensor) -> torch.Tensor:
        columns = {name: self.get_buffer(f"item_column_{number}")[items]
                   for number, name in enumerate(self.item_fields.names)}
        return self.item_fields(self.ids(items), columns)

    def user_vectors(self, batch: Batch, known: Entries) -> torch.Tensor:
        events = self.event_fields(self.item_vectors(known.items), known.columns)
        sums = events.new_zeros(len(batch.users), events.shape[1])
        sums = sums.index_add(0, known.owners, events)
        counts = torch.bincount(known.owners, minlength=len(sums)).clamp(min=1)
        vectors = self.user_fields(sums / counts[:, None], batch.attributes)
        return vectors + self.user_layers(vectors)

    def task_logits(
        self, users: torch.Tensor, wanted: Entries
    ) -> List[Tuple[torch.Tensor, torch.Tensor]]:
        """For each task, the logits and the classes of the events that have one."""
        owners, items = users[wanted.owners], self.item_vectors(wanted.items)
        pairs = torch.cat([owners, items, owners * items], dim=1)
        classes = [wanted.columns[name].long() for name in self.tasks]
        return [(head(pairs[own >= 0]), own[own >= 0]) for head, own in zip(self.heads, classes)]

    def scores(self, batch: Batch) -> torch.Tensor:
        items = self.item_vectors(torch.arange(len(self.bias), device=self.bias.device))
        return self.user_vectors(batch, entries_of(batch.train)) @ items.T + self.bias

    def task_counts(self, batch: Batch) -> torch.Tensor:
        """For each task, how many held-out events it gets right, then how many each class has."""
        counts = self.bias.new_zeros(len(self.tasks), 1 + MOST_CLASSES, dtype=torch.int64)
        users = self.user_vectors(batch, entries_of(batch.train))
        for row, (logits, classes) in zip(counts, self.task_logits(users, entries_of(batch.test))):
            row[0] = (logits.argmax(dim=1) == classes).sum()
            row[1:] = torch.bincount(classes, minlength=MOST_CLASSES)
        return counts

    def forward(self, batch: Batch) -> torch.Tensor:
        """The loss of finding a random half of each user's events from the others."""
        entries = entries_of(batch.train)
        is_known = torch.rand(len(entries.items), device=self.bias.device) < 0.5
        users, wanted = self.user_vectors(batch, entries.where(is_known)), entries.where(~is_known)
        negatives = torch.randint(len(self.bias), (NEGATIVE_ITEMS,), device=self.bias.device)
        candidates, places = torch.cat([wanted.items, negatives]).unique(return_inverse=True)
        logits = users @ self.item_vectors(candidates).T + self.bias[candidates]
        loss = -logits.log_softmax(dim=1)[wanted.owners, places[:len(wanted.items)]].sum()
        for logits, classes in self.task_logits(users, wanted):
            loss = loss + torch.nn.functional.cross_entropy(logits, classes, reduction="sum")
        return loss / max(len(wanted.items), 1)

    def seen(self, part: Any) -> Rows:
        return rows_where(part.items, part.present) if isinstance(part, Sequences) else part

    def wanted(self, part: Any) -> Rows:
        if isinstance(part, Sequences):
            return rows_where(part.items[:, :1], part.present[:, :1])
        return part
