"""Reads a ratesynth dataset folder in the HDF5 format into SciPy. Needs h5py, NumPy and SciPy.

    dataset = Dataset("run/dataset")
    first_thousand = dataset.read(0, 1000)
    for block in dataset.blocks():
        ...
    in_order = dataset.events(0, 1000)  # from a model with order

Rows count from 0 within the folder; row r is user number `dataset.first_user + r`.
"""

import bisect
import csv
import functools
import gzip
import itertools
import json
import os
import re
from pathlib import Path
from typing import Any, Dict, Iterator, List, Mapping, NamedTuple, Optional, Tuple, Union

import h5py
import numpy as np
from scipy import sparse

FORMAT_VERSIONS = (1, 2, 3)
GROUPS = {"train": "X", "test": "layers/test"}
EVENT_GROUPS = {"train": "events", "test": "test_events"}
COLUMN_NAMES = {"ratings": "rating", "times": "timestamp"}
LABELLED = ("category", "set")
# The apostrophe that keeps a cell of text from being a spreadsheet's formula.
GUARD = re.compile(r"""(?:^|(?<=[;\t\r\n]))'(?=[' "]*[-=+@\t\r])""")
# Room for a few chunks, so that small consecutive reads inflate each one only once.
CHUNK_CACHE_BYTES = 16 << 20


class _EventArrays(NamedTuple):
    offsets: np.ndarray
    items: np.ndarray
    times: Optional[np.ndarray] = None
    ratings: Optional[np.ndarray] = None


class Events(_EventArrays):
    """Row r has `items[offsets[r]:offsets[r + 1]]`, oldest first. Times are in Unix seconds.

    `columns` has every array beside those two, under its name in a table.
    """

    columns: Mapping[str, np.ndarray] = {}


def open_hdf5(path: Path) -> h5py.File:
    # A finished file never changes, and a lock fails on some NFS and Lustre mounts.
    return h5py.File(path, "r", locking=False, rdcc_nbytes=CHUNK_CACHE_BYTES)


class Dataset:
    """A finished dataset folder. It holds no open file, so it may cross a fork or be pickled."""

    def __init__(self, folder: Union[str, "os.PathLike[str]"]) -> None:
        self.folder = Path(folder)
        if not (self.folder / "manifest.json").is_file():
            raise FileNotFoundError(f"{folder} has no manifest.json: it is not a finished dataset")
        self.manifest = json.loads((self.folder / "manifest.json").read_text(encoding="utf-8"))
        options, totals = self.manifest["options"], self.manifest["totals"]
        if self.manifest["format_version"] not in FORMAT_VERSIONS:
            raise ValueError(f"{folder} has a format version that this reader does not know")
        if options["format"] != "hdf5":
            raise ValueError(f"{folder} is in the {options['format']} format, not hdf5")
        if options.get("sort") == "time":
            raise ValueError(f"{folder} was made with --sort time, so it cannot be read by user")

        self.users: int = totals["users"]
        self.items: int = totals["items"]
        self.first_user: int = options["first_user"]
        self.catalog_scale: int = options["catalog_scale"]
        self.has_split = bool(
            options["leave_one_out"] or options["test_fraction"]
            or options.get("test_after") is not None
        )
        self.has_order: bool = self.manifest.get("has_order", False)
        self.has_repeats: bool = self.manifest.get("has_repeats", False)
        # The kind of each column by its name, and what the codes of a category or a set stand for.
        self.columns, self.labels = self._described("columns")
        self.user_columns, self.user_labels = self._described("user_columns")
        self.item_columns, _ = self._described("item_columns")
        # The first row of each shard, then the number of rows.
        self.shard_starts: List[int] = [
            shard["first_user"] - self.first_user for shard in self.manifest["shards"]
        ] + [self.users]

    def _described(self, key: str) -> Tuple[Dict[str, str], Dict[str, List[str]]]:
        columns = self.manifest.get(key, [])
        return ({column["name"]: column["kind"] for column in columns},
                {column["name"]: column.get("labels", [])
                 for column in columns if column["kind"] in LABELLED})

    def _renamed(self, key: str, arrays: Mapping[str, np.ndarray]) -> Dict[str, np.ndarray]:
        names = {column["stored_as"]: column["name"]
                 for column in self.manifest.get(key, []) if "stored_as" in column}
        names.update(COLUMN_NAMES if key == "columns" else {})
        return {names.get(name, name): array for name, array in arrays.items()}

    @functools.cached_property
    def item_labels(self) -> Dict[str, List[str]]:
        with open_hdf5(self.folder / "items.h5") as file:
            return {name: list(file[f"labels-{place}"].asstr("utf-8")[:])
                    for place, (name, kind) in enumerate(self.item_columns.items())
                    if kind in LABELLED}

    def item_attributes(self, start: int = 0, stop: Optional[int] = None) -> Dict[str, np.ndarray]:
        """An array of these items for each of `item_columns`: numbers, or else codes."""
        if not self.item_columns:
            return {}
        path = self.folder / self.manifest["item_table_file"]
        opener: Any = gzip.open if path.suffix == ".gz" else open
        with opener(path, "rt", encoding="utf-8", newline="") as file:
            rows = list(itertools.islice(csv.reader(file), 1 + start, stop if stop is None
                                         else 1 + stop))
        arrays = {}
        for place, name in enumerate(self.item_columns, 1):
            if name in self.item_labels:
                codes = {"": -1, **{text: code for code, text in enumerate(self.item_labels[name])}}
                arrays[name] = np.array([codes[GUARD.sub("", row[place])] for row in rows], "i4")
            else:
                arrays[name] = np.array([float(row[place] or "nan") for row in rows])
        return arrays

    def attributes(self, start: int = 0, stop: Optional[int] = None) -> Dict[str, np.ndarray]:
        """Likewise of these rows' users, for each of `user_columns`."""
        with Cursor(self) as cursor:
            return cursor.attributes(start, self.users if stop is None else stop)

    def item_ids(self) -> List[str]:
        """The reference's own ids. Item j is a variant of `item_ids()[j // catalog_scale]`.

        The new items of `--items` come after these, and have none.
        """
        with open_hdf5(self.folder / "items.h5") as file:
            return list(file["ids"].asstr("utf-8")[:])

    def read(
        self, start: int = 0, stop: Optional[int] = None, split: str = "train"
    ) -> sparse.csr_matrix:
        """Rows `start` up to `stop` of the split "train" or "test", with a column for every item.

        Without a held-out split, "train" is all the data.
        """
        with Cursor(self) as cursor:
            return cursor.read(start, self.users if stop is None else stop, split)

    def events(self, start: int = 0, stop: Optional[int] = None, split: str = "train") -> Events:
        """The events behind the same rows. A user's "test" events follow their "train" ones."""
        with Cursor(self) as cursor:
            return cursor.events(start, self.users if stop is None else stop, split)

    def cursor(self) -> "Cursor":
        return Cursor(self)

    def blocks(self, users: int = 65536, split: str = "train") -> Iterator[sparse.csr_matrix]:
        """All rows in order, `users` at a time."""
        with Cursor(self) as cursor:
            for start in range(0, self.users, users):
                yield cursor.read(start, min(start + users, self.users), split)


class Cursor:
    """Reads rows, keeping the shard it last read open. Make one in each process."""

    def __init__(self, dataset: Dataset) -> None:
        self._dataset = dataset
        self._shard = -1
        self._file: Optional[h5py.File] = None
        self._arrays: Dict[str, Dict[str, h5py.Dataset]] = {}

    def __enter__(self) -> "Cursor":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        if self._file is not None:
            self._file.close()
        self._shard, self._file, self._arrays = -1, None, {}

    def read(self, start: int, stop: int, split: str = "train") -> sparse.csr_matrix:
        offsets, arrays = self._gather(GROUPS, start, stop, split)
        shape = (stop - start, self._dataset.items)
        return sparse.csr_matrix((arrays["data"], arrays["indices"], offsets), shape=shape)

    def events(self, start: int, stop: int, split: str = "train") -> Events:
        if not self._dataset.has_order:
            raise ValueError(
                f"{self._dataset.folder} has no events: fit with --keep-times or --keep-order"
            )
        offsets, arrays = self._gather(EVENT_GROUPS, start, stop, split)
        events = Events(offsets, arrays.pop("items"), arrays.get("times"), arrays.get("ratings"))
        events.columns = self._dataset._renamed("columns", arrays)
        return events

    def attributes(self, start: int, stop: int) -> Dict[str, np.ndarray]:
        _, arrays = self._gather({"train": "obs"}, start, stop, "train")
        del arrays["cluster"]
        named = self._dataset._renamed("user_columns", arrays)
        return {name: named[name] for name in self._dataset.user_columns}

    def _gather(
        self, groups: Dict[str, str], start: int, stop: int, split: str
    ) -> Tuple[np.ndarray, Dict[str, np.ndarray]]:
        """The rows' offsets, and their part of each array beside `indptr`, across shards."""
        dataset, starts = self._dataset, self._dataset.shard_starts
        if split not in groups:
            raise ValueError(f'the split must be "train" or "test", not {split!r}')
        if split == "test" and not dataset.has_split:
            raise ValueError(f"{dataset.folder} has no held-out items")
        if not 0 <= start <= stop <= dataset.users:
            raise IndexError(f"rows {start} to {stop} are not within 0 to {dataset.users}")

        lengths = []
        pieces: List[Dict[str, np.ndarray]] = []
        # With no rows, one empty piece still gives the arrays their names and types.
        while start < stop or not pieces:
            shard = bisect.bisect_right(starts, start, hi=len(starts) - 1) - 1
            end = min(stop, starts[shard + 1])
            arrays = self._group(shard, groups[split])
            first, last = start - starts[shard], end - starts[shard]
            is_of_users = groups[split] == "obs"
            offsets = (np.arange(first, last + 1) if is_of_users
                       else arrays["indptr"][first:last + 1])
            entries = slice(int(offsets[0]), int(offsets[-1]))
            lengths.append(np.diff(offsets))
            pieces.append({name: array[entries] for name, array in arrays.items()
                           if is_of_users or name != "indptr"})
            start = end
        joined = {name: np.concatenate([piece[name] for piece in pieces]) for name in pieces[0]}
        return np.concatenate([[0], *lengths]).cumsum(), joined

    def _group(self, shard: int, name: str) -> Dict[str, h5py.Dataset]:
        if self._file is None or shard != self._shard:
            self.close()
            file_name = self._dataset.manifest["shards"][shard]["file"]
            self._file, self._shard = open_hdf5(self._dataset.folder / file_name), shard
        if name not in self._arrays:
            self._arrays[name] = {key: array["codes"] if isinstance(array, h5py.Group) else array
                                  for key, array in self._file[name].items()}
        return self._arrays[name]
