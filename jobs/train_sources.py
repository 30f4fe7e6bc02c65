"""What train.py compares a dataset with: the real events, and either of them without its order.

Both have as much of a `Dataset`'s interface as `UserBatches` needs for sequences.
"""

import csv
import gzip
import random
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any, ContextManager, Dict, Iterator, List

import numpy as np

from ratesynth_reader import Events


def events_of(histories: List[List[int]]) -> Events:
    offsets = np.cumsum([0, *map(len, histories)])
    return Events(offsets, np.array([item for items in histories for item in items], np.int32))


class RealEvents:
    """A CSV file, perhaps gzipped, in memory. Its header names a `user` and an `item` column, and
    perhaps a `timestamp` of numbers to order them by. Each user's last event is held out."""

    first_user, has_split, has_order = 0, True, True

    def __init__(self, path: Path) -> None:
        opener: Any = gzip.open if path.suffix == ".gz" else open
        with opener(path, "rt", encoding="utf-8-sig", newline="") as file:
            rows = list(csv.DictReader(file, restval=""))
        if not rows or not all(row.get("user") and row.get("item") for row in rows):
            raise ValueError(f"{path} needs a header with user and item, and both in every row")
        if "timestamp" in rows[0]:
            try:
                rows.sort(key=lambda row: float(row["timestamp"]))
            except ValueError as error:
                raise ValueError(f"{path} needs numbers as timestamps: {error}") from None

        numbers: Dict[str, int] = {}
        by_user: Dict[str, List[int]] = {}
        for row in rows:
            item = numbers.setdefault(row["item"], len(numbers))
            by_user.setdefault(row["user"], []).append(item)
        # Like a dataset's, its first users are then a fair sample.
        self._histories = list(by_user.values())
        random.Random(0).shuffle(self._histories)
        self.users, self.items = len(by_user), len(numbers)
        self.has_repeats = any(len(set(items)) < len(items) for items in self._histories)

    def cursor(self) -> ContextManager["RealEvents"]:
        return nullcontext(self)

    def events(self, start: int, stop: int, split: str = "train") -> Events:
        cuts = [(items, max(len(items) - 1, 1)) for items in self._histories[start:stop]]
        return events_of([items[:cut] if split == "train" else items[cut:] for items, cut in cuts])


class Shuffled:
    """The users of `source` with their items in random order, held-out ones included. A user's
    order depends only on the seed and their row, so training never sees what is held out."""

    def __init__(self, source: Any, seed: int) -> None:
        self._source, self._seed = source, seed
        self.users, self.items, self.first_user = source.users, source.items, source.first_user
        self.has_split, self.has_order = source.has_split, source.has_order
        self.has_repeats = source.has_repeats

    @contextmanager
    def cursor(self) -> Iterator["ShuffledCursor"]:
        with self._source.cursor() as cursor:
            yield ShuffledCursor(cursor, self._seed)


class ShuffledCursor:
    def __init__(self, cursor: Any, seed: int) -> None:
        self._cursor, self._seed = cursor, seed

    def events(self, start: int, stop: int, split: str = "train") -> Events:
        parts = (self._cursor.events(start, stop, name) for name in ("train", "test"))
        earlier, later = (np.split(part.items, part.offsets[1:-1]) for part in parts)
        histories = []
        for row, training, held_out in zip(range(start, stop), earlier, later):
            items = [*training.tolist(), *held_out.tolist()]
            random.Random(f"{self._seed} {row}").shuffle(items)
            histories.append(items[:len(training)] if split == "train" else items[len(training):])
        return events_of(histories)
