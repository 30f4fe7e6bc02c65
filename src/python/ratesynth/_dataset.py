"""One interface to users who are drawn from a model and to users in a folder."""

import functools
import operator
import os
from typing import (TYPE_CHECKING, Any, Dict, Iterator, List, Mapping, NamedTuple, Optional, Tuple,
                    Union)

import numpy as np
from scipy import sparse

from . import _frames, _native
from ._errors import OptionError

if TYPE_CHECKING:
    import pandas

PathLike = Union[str, "os.PathLike[str]"]
SPLITS = ("train", "test")
DTYPES = {"real": np.float32, "whole": np.int64, "time": np.int64, "number": np.float64,
          "category": np.int32, "set": np.int32}
# Offsets, items, and columns by name, as untyped buffers.
Arrays = Tuple[Any, ...]


def _typed(buffers: Mapping[str, Any], kinds: Mapping[str, str]) -> Dict[str, np.ndarray]:
    return {name: np.frombuffer(buffers[name], DTYPES[kind]) for name, kind in kinds.items()}


def _checked(start: int, stop: int, rows: int) -> Tuple[int, int]:
    start, stop = operator.index(start), operator.index(stop)
    if not 0 <= start <= stop <= rows:
        raise IndexError(f"rows {start} to {stop} are not within 0 to {rows}")
    return start, stop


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


class Dataset:
    """A finished folder of `ratesynth generate` in any format, or what `Model.dataset` gives.

    Row r is user number `first_user + r`. Without a held-out split, "train" is all the data. It
    holds no open file, so it may be shared by threads, cross a fork or be pickled.
    """

    users: int
    items: int
    first_user: int
    catalog_scale: int
    has_split: bool
    has_ratings: bool
    has_order: bool
    has_times: bool
    has_repeats: bool
    has_item_ids: bool
    is_by_time: bool
    # The kind of each column beside user and item, by its name.
    columns: Dict[str, str]
    user_columns: Dict[str, str]
    item_columns: Dict[str, str]
    # What the codes of each category or set stand for. A missing one is -1.
    labels: Dict[str, List[str]]
    user_labels: Dict[str, List[str]]

    def __init__(self, folder: PathLike) -> None:
        if not os.path.isfile(os.path.join(folder, "manifest.json")):
            raise FileNotFoundError(f"{folder} has no manifest.json: it is not a finished dataset")
        folder = os.path.abspath(folder)
        self._adopt(_native.open_folder(os.fsencode(folder)), (Dataset, (folder,)), None)

    @classmethod
    def _drawn(cls, source: _native.Source, recipe: Tuple[Any, ...]) -> "Dataset":
        """`recipe` is how pickle makes it again."""
        dataset = cls.__new__(cls)
        dataset._adopt(source, recipe, [])
        return dataset

    def _adopt(
        self, source: _native.Source, recipe: Tuple[Any, ...], idle: Optional[List[_native.Reader]]
    ) -> None:
        self._source, self._recipe = source, recipe
        # A model's readers are kept, as each builds tables. A folder's would keep files open.
        self._idle = idle
        vars(self).update(source.facts())

    def __reduce__(self) -> Tuple[Any, ...]:
        return self._recipe

    def __repr__(self) -> str:
        return f"<ratesynth.Dataset: {self.users:,} users and {self.items:,} items>"

    def item_ids(self) -> List[str]:
        """The reference's own ids. Item j is a variant of `item_ids()[j // catalog_scale]`.

        The new items of the option `items` come after these, and have none.
        """
        return self._source.item_ids()

    def read(
        self, start: int = 0, stop: Optional[int] = None, split: str = "train"
    ) -> sparse.csr_matrix:
        """Rows `start` up to `stop` of the split "train" or "test", with a column for every item.

        The values are ratings, or 1 where there are none.
        """
        return self.cursor().read(start, self.users if stop is None else stop, split)

    def events(self, start: int = 0, stop: Optional[int] = None, split: str = "train") -> Events:
        """The events behind the same rows. A user's "test" events follow their "train" ones."""
        return self.cursor().events(start, self.users if stop is None else stop, split)

    def blocks(self, users: int = 65536, split: str = "train") -> Iterator[sparse.csr_matrix]:
        """All rows in order, `users` at a time."""
        if users < 1:
            raise OptionError("users must be at least 1")
        with self.cursor() as cursor:
            for start in range(0, self.users, users):
                yield cursor.read(start, min(start + users, self.users), split)

    def frame(
        self,
        start: int = 0,
        stop: Optional[int] = None,
        split: str = "train",
        item_ids: Optional[bool] = None,
    ) -> "pandas.DataFrame":
        """The same rows as a table of `user`, `item`, and the dataset's `columns`.

        A model with order gives a line for each event. With `item_ids`, which defaults to the
        dataset's option, `item` has the reference's ids in place of numbers: as integers if
        they all are, with negative numbers for anonymous and new items.
        """
        if self.is_by_time and (start, stop) == (0, None):
            import pandas

            empty = self._frame_of(b"", b"", dict.fromkeys(self.columns, b""), item_ids)
            return pandas.concat([*self.by_time(split, item_ids)] or [empty], ignore_index=True)
        if self.has_order:
            events = self.events(start, stop, split)
            offsets, items, arrays = events.offsets, events.items, events.columns
        else:
            rows = self.read(start, stop, split)
            offsets, items, arrays = rows.indptr, rows.indices, {"rating": rows.data}
        users = np.arange(len(offsets) - 1) + (self.first_user + int(start))
        keys = {"user": np.repeat(users, np.diff(offsets)), "item": self._named(items, item_ids)}
        return _frames.frame_of(keys, arrays, self.columns, self.labels)

    def by_time(
        self, split: str = "train", item_ids: Optional[bool] = None
    ) -> Iterator["pandas.DataFrame"]:
        """All events in time order, as tables like `frame`'s, in flat memory.

        Unless they are stored so, they are first sorted in $TMPDIR. With the option `pace`, each
        table comes when it is due.
        """
        self._check_split(split)
        reader = _native.EventReader(self._source, split == "test")
        return (self._frame_of(*buffers, item_ids) for buffers in iter(reader.next, None))

    def _frame_of(
        self, users: Any, items: Any, columns: Any, item_ids: Optional[bool]
    ) -> "pandas.DataFrame":
        keys = {"user": np.frombuffer(users, np.int64),
                "item": self._named(np.frombuffer(items, np.int32), item_ids)}
        return _frames.frame_of(keys, _typed(columns, self.columns), self.columns, self.labels)

    def _check_split(self, split: str) -> None:
        if split not in SPLITS:
            raise OptionError(f'split must be "train" or "test", not {split!r}')
        if split == "test" and not self.has_split:
            raise OptionError("there are no held-out items: make the dataset with test_fraction, "
                              "leave_one_out or test_after")

    def attributes(self, start: int = 0, stop: Optional[int] = None) -> Dict[str, np.ndarray]:
        """An array of these rows' users for each of `user_columns`: numbers, or else codes."""
        return self.cursor().attributes(start, self.users if stop is None else stop)

    def item_attributes(self, start: int = 0, stop: Optional[int] = None) -> Dict[str, np.ndarray]:
        """Likewise of these items, for each of `item_columns`."""
        items = _checked(start, self.items if stop is None else stop, self.items)
        return _typed(self._item_table.rows(*items), self.item_columns)

    def user_frame(self, start: int = 0, stop: Optional[int] = None) -> "pandas.DataFrame":
        """A table of `user` and the `user_columns`."""
        arrays = self.attributes(start, stop)
        users = np.arange(start, self.users if stop is None else stop, dtype=np.int64)
        keys = {"user": users + self.first_user}
        return _frames.frame_of(keys, arrays, self.user_columns, self.user_labels)

    def item_frame(
        self, start: int = 0, stop: Optional[int] = None, item_ids: Optional[bool] = None
    ) -> "pandas.DataFrame":
        """A table of `item`, as `frame` has it, and the `item_columns`."""
        arrays = self.item_attributes(start, stop)
        items = np.arange(start, self.items if stop is None else stop, dtype=np.int32)
        keys = {"item": self._named(items, item_ids)}
        return _frames.frame_of(keys, arrays, self.item_columns, self.item_labels)

    @functools.cached_property
    def item_labels(self) -> Dict[str, List[str]]:
        return self._item_table.labels()

    @functools.cached_property
    def _item_table(self) -> _native.ItemTable:
        return self._source.item_table()

    @functools.cached_property
    def _names(self) -> Union[_frames.IntegerIds, _native.ItemNames]:
        integers = self.catalog_scale == 1 and _frames.integer_ids(self.item_ids())
        return integers or self._source.item_names()

    def _named(self, items: np.ndarray, item_ids: Optional[bool]) -> np.ndarray:
        import pandas

        if not (self.has_item_ids if item_ids is None else item_ids):
            return items
        if isinstance(self._names, _frames.IntegerIds):
            return self._names.of(items)
        places, distinct = pandas.factorize(items)
        return np.array(self._names.of(distinct.tolist()), object).take(places)

    def cursor(self) -> "Cursor":
        """For many reads in rising order, which then share an open shard."""
        return Cursor(self)


@functools.lru_cache(maxsize=4)
def _blank_matrix(users: int, items: int) -> sparse.csr_matrix:
    matrix = sparse.csr_matrix((users, items), dtype=np.float32)
    matrix.has_canonical_format = True
    return matrix


def _matrix(
    data: np.ndarray, indices: np.ndarray, offsets: np.ndarray, items: int
) -> sparse.csr_matrix:
    users = len(offsets) - 1
    if users > 1 << 16 or len(indices) >= 2**31:
        return sparse.csr_matrix((data, indices, offsets), shape=(users, items))
    # For a batch, the constructor's checks would take a good part of the time of drawing it.
    matrix = sparse.csr_matrix.__new__(sparse.csr_matrix)
    vars(matrix).update(vars(_blank_matrix(users, items)), data=data, indices=indices,
                        indptr=offsets.astype(np.int32))
    return matrix


class Cursor:
    """Reads like its dataset, and keeps its place in a shard. Make one in each process."""

    def __init__(self, dataset: Dataset) -> None:
        self._dataset = dataset
        self._idle = [] if dataset._idle is None else dataset._idle
        # Both splits and the attributes come at once, and the rest is often wanted next.
        self._unread: Dict[Tuple[Any, ...], Any] = {}

    def __enter__(self) -> "Cursor":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._idle, self._unread = [], {}

    def read(self, start: int, stop: int, split: str = "train") -> sparse.csr_matrix:
        offsets, items, columns = self._arrays(start, stop, False, split)
        indices = np.frombuffer(items, np.int32)
        values = columns["rating"] if columns else _native.ones(len(indices))
        return _matrix(np.frombuffer(values, np.float32), indices, np.frombuffer(offsets, np.int64),
                       self._dataset.items)

    def events(self, start: int, stop: int, split: str = "train") -> Events:
        dataset = self._dataset
        if not dataset.has_order:
            raise OptionError("there are no events: fit with keep_times or keep_order")
        offsets, items, buffers = self._arrays(start, stop, True, split)
        columns = _typed(buffers, dataset.columns)
        events = Events(np.frombuffer(offsets, np.int64), np.frombuffer(items, np.int32),
                        columns.get("timestamp"), columns.get("rating"))
        events.columns = columns
        return events

    def attributes(self, start: int, stop: int) -> Dict[str, np.ndarray]:
        return _typed(self._take(start, stop, None, "users"), self._dataset.user_columns)

    def _arrays(self, start: int, stop: int, as_events: bool, split: str) -> Arrays:
        if self._dataset.is_by_time:
            raise OptionError('a dataset made with sort="time" cannot be read by user; '
                              "by_time() and a whole frame() give its events")
        self._dataset._check_split(split)
        return tuple(self._take(start, stop, as_events, split))

    def _take(self, start: int, stop: int, as_events: Optional[bool], part: str) -> Any:
        dataset = self._dataset
        start, stop = _checked(start, stop, dataset.users)
        if (found := self._unread.pop((start, stop, as_events, part), None)) is not None:
            return found

        # A reader serves one thread at a time, and none after it has failed.
        try:
            reader = self._idle.pop()
        except IndexError:
            reader = dataset._source.open()
        first = dataset.first_user
        parts, attributes = reader.read(first + start, first + stop, as_events)
        self._idle.append(reader)
        unread: Dict[Tuple[Any, ...], Any] = {(start, stop, None, "users"): attributes}
        unread.update({(start, stop, as_events, name): each for name, each in zip(SPLITS, parts)})
        found = unread.pop((start, stop, as_events, part))
        self._unread = unread
        return found
