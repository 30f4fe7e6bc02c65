"""Streams a ratesynth dataset into PyTorch, for any number of ranks and DataLoader workers.

    batches = UserBatches(dataset, batch_users=512, shuffle=True)
    for batch in batches.loader(num_workers=2):
        embedding_bag(batch.train.items, batch.train.offsets)  # include_last_offset=True

With `sequence_length`, the batches hold padded sequences of events instead.

This file is both `ratesynth.torch` and jobs/ratesynth_torch.py, so it imports neither reader.
"""

import copy
import functools
import hashlib
from typing import Any, Dict, Iterable, Iterator, List, NamedTuple, Optional, Tuple, Union

import numpy as np
import torch
import torch.distributed
from scipy import sparse
from torch.utils.data import DataLoader, IterableDataset, get_worker_info


class Rows(NamedTuple):
    """The batch's user u has `items[offsets[u]:offsets[u + 1]]`, with those `ratings`."""

    offsets: torch.Tensor
    items: torch.Tensor
    ratings: torch.Tensor

    def owners(self) -> torch.Tensor:
        """For each entry of `items`, its user's position in the batch."""
        return torch.repeat_interleave(self.offsets[1:] - self.offsets[:-1])


class Sequences(NamedTuple):
    """A row for each user, oldest first. Where `present` is false, `items` has the dataset's number
    of items, which is no item's, and the rest have 0. `others` has any further columns by name.
    What the model lacks is None."""

    items: torch.Tensor
    present: torch.Tensor
    times: Optional[torch.Tensor]
    ratings: Optional[torch.Tensor]
    others: Optional[Dict[str, torch.Tensor]] = None


class Batch(NamedTuple):
    """`users` are global user numbers. `test` is None unless it was asked for. `attributes` has a
    number or a code for each user, by name, if the dataset's users have any."""

    users: torch.Tensor
    train: Union[Rows, Sequences]
    test: Union[Rows, Sequences, None]
    attributes: Optional[Dict[str, torch.Tensor]] = None


def to_rows(matrix: sparse.csr_matrix) -> Rows:
    return Rows(
        torch.from_numpy(matrix.indptr).long(),
        torch.from_numpy(matrix.indices).long(),
        torch.from_numpy(matrix.data),
    )


def to_sequences(events: Any, length: int, padding: int, latest: bool) -> Sequences:
    """Each user's latest events, padded on the left; or else their earliest, on the right."""
    begins, ends = events.offsets[:-1, None], events.offsets[1:, None]
    places = (ends - length if latest else begins) + np.arange(length)
    present = (begins <= places) & (places < ends)

    def padded(values: np.ndarray, filler: int) -> torch.Tensor:
        matrix = np.full(places.shape, filler, values.dtype)
        matrix[present] = values[places[present]]
        return torch.from_numpy(matrix)

    others = {name: padded(values, 0) for name, values in events.columns.items()
              if name not in ("timestamp", "rating")}
    return Sequences(
        padded(events.items, padding).long(),
        torch.from_numpy(present),
        None if events.times is None else padded(events.times, 0),
        None if events.ratings is None else padded(events.ratings, 0),
        others or None,
    )


def keyed_number(*key: int) -> int:
    return int.from_bytes(hashlib.blake2b(repr(key).encode(), digest_size=16).digest(), "little")


def permuted(index: int, count: int, *key: int) -> int:
    """Where a permutation of `range(count)` takes `index`. A Feistel network needs no table."""
    half = (count.bit_length() + 1) // 2
    while True:
        high, low = divmod(index, 1 << half)
        for turn in range(4):
            high, low = low, high ^ keyed_number(*key, turn, low) % (1 << half)
        index = high << half | low
        if index < count:
            return index


def joined(first: Any, second: Any) -> Any:
    """Two batches, or like parts of them, as one."""
    if isinstance(first, Rows):
        second = second._replace(offsets=second.offsets[1:] + first.offsets[-1])
    if isinstance(first, tuple):
        return type(first)(*map(joined, first, second))
    if isinstance(first, dict):
        return {name: joined(first[name], second[name]) for name in first}
    return None if first is None else torch.cat([first, second])


class UserBatches(IterableDataset):
    """In an epoch every user comes exactly once, and every rank gets `len(self)` batches.

    DistributedDataParallel hangs if ranks take different numbers of steps. So the users are cut
    into equally many batches for each rank, whatever the shards' sizes. Batches differ by at most
    one user, and are empty only where there are fewer users than batches. Their order does not
    depend on the number of workers.

    A batch holds consecutive users, which is a fair sample, as they are independent draws. With
    `shuffle`, `seed` and the epoch decide where the cuts fall and the order of the batches.

    `users` limits the data to the first so many. `rank` and `ranks` default to those of the
    initialised process group. With `sequence_length`, `train` and `test` are `Sequences` of that
    width: the latest training events padded on the left, and the next ones padded on the right.
    """

    def __init__(
        self,
        dataset: Any,
        batch_users: int = 512,
        users: Optional[int] = None,
        with_test: bool = False,
        rank: Optional[int] = None,
        ranks: Optional[int] = None,
        sequence_length: Optional[int] = None,
        shuffle: bool = False,
        seed: int = 0,
    ) -> None:
        grouped = torch.distributed.is_available() and torch.distributed.is_initialized()
        if rank is None:
            rank = torch.distributed.get_rank() if grouped else 0
        if ranks is None:
            ranks = torch.distributed.get_world_size() if grouped else 1
        if not 0 <= rank < ranks:
            raise ValueError(f"rank {rank} is not one of {ranks}")
        if batch_users < 1:
            raise ValueError("batch_users must be positive")
        if sequence_length is not None and sequence_length < 1:
            raise ValueError("sequence_length must be positive")
        if sequence_length and not dataset.has_order:
            raise ValueError("sequence_length needs a model that keeps times or order")

        self.dataset = dataset
        self.sequence_length = sequence_length
        self.with_test = with_test
        self.users = dataset.users if users is None else min(int(users), dataset.users)
        self.steps = -(-self.users // int(ranks * batch_users))
        self.first_batch = int(rank) * self.steps
        self.all_batches = int(ranks) * self.steps
        self._seed = int(seed) if shuffle else None
        self._taken = 0
        # The epoch, the step to start from, and whether a worker has. Workers may outlive an epoch.
        self._shared = torch.zeros(3, dtype=torch.int64).share_memory_()
        # In a worker: the epoch and its own next step, and whether its next pass starts there.
        self._place: Optional[Tuple[int, int]] = None
        self._resumes = False

    def __len__(self) -> int:
        return self.steps

    def set_epoch(self, epoch: int) -> None:
        """Call it before each epoch. A position that was loaded within this epoch is kept."""
        if epoch != self._shared[0]:
            self._move_to(epoch, 0)

    def state_dict(self) -> Dict[str, Any]:
        """The position after the last batch that was handed out. It is the same on every rank.

        In a worker, where torchdata's `StatefulDataLoader` asks, it is that worker's own.
        """
        if worker := get_worker_info():
            epoch, step = self._place or self._start_of(worker)
            return {"epoch": epoch, "step": step, **self._layout()}
        epoch, _, has_workers = self._shared.tolist()
        if has_workers:
            raise RuntimeError("a DataLoader's workers read ahead, so the position is unknown: "
                               "iterate over loader(num_workers=...) instead")
        return {"epoch": epoch, "step": self._taken, **self._layout()}

    def load_state_dict(self, state: Dict[str, Any]) -> None:
        """The next pass gives the rest of that epoch, or a later one if that had ended."""
        for name, value in self._layout().items():
            if state[name] != value:
                raise ValueError(f"the position was saved with {name} {state[name]}, not {value}")
        if get_worker_info():
            self._place, self._resumes = (state["epoch"], state["step"]), True
        elif state["step"] < self.steps or state["epoch"] >= self._shared[0]:
            self._move_to(state["epoch"], state["step"])

    def loader(self, **options: Any) -> Iterator[Batch]:
        """One pass through a `DataLoader` with these options, which keeps the position."""
        fixed = copy.copy(self)
        fixed._shared = self._shared.clone()
        return self._counted(DataLoader(fixed, batch_size=None, **options))

    def __iter__(self) -> Iterator[Batch]:
        worker = get_worker_info()
        if worker is None:
            epoch, first, _ = self._shared.tolist()
            return self._counted(self._batches(epoch, range(first, self.steps)))
        self._shared[2] = 1
        self._place = self._place if self._place and self._resumes else self._start_of(worker)
        self._resumes = False
        return self._placed(*self._place, worker.num_workers)

    def _start_of(self, worker: Any) -> Tuple[int, int]:
        epoch, first, _ = self._shared.tolist()
        return epoch, first + worker.id

    def _placed(self, epoch: int, first: int, workers: int) -> Iterator[Batch]:
        steps = range(first, self.steps, workers)
        for batch, step in zip(self._batches(epoch, steps), steps):
            self._place = epoch, step + workers
            yield batch

    def _layout(self) -> Dict[str, Optional[int]]:
        return {"users": self.users, "steps": self.steps, "batches": self.all_batches,
                "seed": self._seed}

    def _move_to(self, epoch: int, step: int) -> None:
        self._shared.copy_(torch.tensor([epoch, step, 0]))
        self._taken = step

    def _counted(self, batches: Iterable[Batch]) -> Iterator[Batch]:
        def counting() -> Iterator[Batch]:
            for batch in batches:
                self._taken += 1
                yield batch

        # Even a pass that is never begun uses up a loaded position.
        self._taken = int(self._shared[1])
        self._shared[1:] = 0
        return counting()

    def _runs(self, epoch: int, step: int) -> List[Tuple[int, int]]:
        """The batch's rows: one run, or two where it passes the last user."""
        batch, shift = self.first_batch + step, 0
        if self._seed is not None:
            batch = permuted(batch, self.all_batches, self._seed, epoch)
            shift = keyed_number(self._seed, epoch)
        start, stop = (self.users * cut // self.all_batches for cut in (batch, batch + 1))
        first = (start + shift) % self.users
        end = first + stop - start
        return [(first, end)] if end <= self.users else [(first, self.users), (0, end - self.users)]

    def _batches(self, epoch: int, steps: range) -> Iterator[Batch]:
        # Files are opened here, after the fork: their handles cannot be shared between processes.
        with self.dataset.cursor() as cursor:
            for step in steps:
                parts = (self._batch(cursor, *run) for run in self._runs(epoch, step))
                yield functools.reduce(joined, parts)

    def _batch(self, cursor: Any, start: int, stop: int) -> Batch:
        return Batch(
            torch.arange(stop - start) + (self.dataset.first_user + start),
            self._part(cursor, start, stop, "train"),
            self._part(cursor, start, stop, "test") if self.with_test else None,
            {name: torch.from_numpy(values)
             for name, values in cursor.attributes(start, stop).items()}
            if self.dataset.user_columns else None,
        )

    def _part(self, cursor: Any, start: int, stop: int, split: str) -> Union[Rows, Sequences]:
        if self.sequence_length is None:
            return to_rows(cursor.read(start, stop, split))
        events = cursor.events(start, stop, split)
        return to_sequences(events, self.sequence_length, self.dataset.items, split == "train")
