"""The users of train.py: a dataset, a model's or real ones, and any of them without their order.

The classes have as much of a `Dataset`'s interface as `UserBatches` needs for sequences.
"""

import csv
import gzip
import json
import random
import re
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any, ContextManager, Dict, Iterator, List, Optional

import h5py
import numpy as np

from ratesynth_reader import Dataset, Events


def is_model(path: Path) -> bool:
    return path.suffix == ".h5" or h5py.is_hdf5(path)


def generate_options(words: List[str]) -> Dict[str, Any]:
    """Flags of `ratesynth generate`, as the keywords of `Model.dataset`."""
    options: Dict[str, Any] = {}
    name = ""
    for word in words:
        if word.startswith("--"):
            flag, _, value = word[2:].partition("=")
            name = flag.replace("-", "_")
            options[name] = value or True
        elif options.get(name) is True:
            options[name] = word
        else:
            raise ValueError(f"unrecognized argument: {word}")
    return options


def open_model(path: Path, users: Optional[int], options: Dict[str, Any]) -> Any:
    import ratesynth

    has_split = options.keys() & {"test_fraction", "test_after", "leave_one_out"}
    model = ratesynth.load(path)
    try:
        return model.dataset(users, **{"leave_one_out": not has_split, **options})
    except (TypeError, ratesynth.OptionError) as error:
        cause = re.sub(r"dataset\(\) got an unexpected keyword argument", "no flag", str(error))
        raise ValueError(f"among the flags for the model's users: {cause}") from None


def open_users(path: Path, users: Optional[int], options: Dict[str, Any]) -> Any:
    """Only a model, or shards that are not HDF5, need the package `ratesynth`."""
    if is_model(path):
        return open_model(path, users, options)
    if path.is_file():
        return RealEvents(path)
    manifest = path / "manifest.json"
    if manifest.is_file() and json.loads(manifest.read_bytes())["options"]["format"] != "hdf5":
        import ratesynth

        return ratesynth.Dataset(path)
    return Dataset(path)


def events_of(histories: List[List[int]]) -> Events:
    offsets = np.cumsum([0, *map(len, histories)])
    return Events(offsets, np.array([item for items in histories for item in items], np.int32))


class RealEvents:
    """A CSV file, perhaps gzipped, in memory. Its header names a `user` and an `item` column, and
    perhaps a `timestamp` of numbers to order them by. Each user's last event is held out."""

    first_user, has_split, has_order = 0, True, True
    user_columns: Dict[str, str] = {}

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

    user_columns: Dict[str, str] = {}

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
