"""Streams a ratesynth dataset into PyTorch, for any number of ranks and DataLoader workers.

    batches = UserBatches(Dataset("run/dataset"), batch_users=512)
    for batch in DataLoader(batches, batch_size=None, num_workers=2):
        embedding_bag(batch.train.items, batch.train.offsets)  # include_last_offset=True

With `sequence_length`, the batches hold padded sequences of events instead.
"""

from typing import Iterator, NamedTuple, Optional, Union

import numpy as np
import torch
import torch.distributed
from scipy import sparse
from torch.utils.data import IterableDataset, get_worker_info

from ratesynth_reader import Cursor, Dataset, Events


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
    of items, which is no item's, and `times` and `ratings` have 0. A model may lack those two."""

    items: torch.Tensor
    present: torch.Tensor
    times: Optional[torch.Tensor]
    ratings: Optional[torch.Tensor]


class Batch(NamedTuple):
    """`users` are global user numbers. `test` is None unless it was asked for."""

    users: torch.Tensor
    train: Union[Rows, Sequences]
    test: Union[Rows, Sequences, None]


def to_rows(matrix: sparse.csr_matrix) -> Rows:
    return Rows(
        torch.from_numpy(matrix.indptr).long(),
        torch.from_numpy(matrix.indices).long(),
        torch.from_numpy(matrix.data),
    )


def to_sequences(events: Events, length: int, padding: int, latest: bool) -> Sequences:
    """Each user's latest events, padded on the left; or else their earliest, on the right."""
    begins, ends = events.offsets[:-1, None], events.offsets[1:, None]
    places = (ends - length if latest else begins) + np.arange(length)
    present = (begins <= places) & (places < ends)

    def padded(values: np.ndarray, filler: int) -> torch.Tensor:
        matrix = np.full(places.shape, filler, values.dtype)
        matrix[present] = values[places[present]]
        return torch.from_numpy(matrix)

    return Sequences(
        padded(events.items, padding).long(),
        torch.from_numpy(present),
        None if events.times is None else padded(events.times, 0),
        None if events.ratings is None else padded(events.ratings, 0),
    )


class UserBatches(IterableDataset):
    """Every user comes exactly once, and every rank gets `len(self)` batches.

    DistributedDataParallel hangs if ranks take different numbers of steps. So the users are cut
    into equally many batches for each rank, whatever the shards' sizes. Batches differ by at most
    one user, and are empty only where there are fewer users than batches. Synthetic users are
    independent draws, so they need no shuffling.

    `users` limits the data to the first so many. `rank` and `ranks` default to those of the
    initialised process group. With `sequence_length`, `train` and `test` are `Sequences` of that
    width: the latest training events padded on the left, and the next ones padded on the right.
    """

    def __init__(
        self,
        dataset: Dataset,
        batch_users: int = 512,
        users: Optional[int] = None,
        with_test: bool = False,
        rank: Optional[int] = None,
        ranks: Optional[int] = None,
        sequence_length: Optional[int] = None,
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
            raise ValueError("sequences need a model fitted with --keep-times or --keep-order")

        self.dataset = dataset
        self.sequence_length = sequence_length
        self.with_test = with_test
        self.users = dataset.users if users is None else min(users, dataset.users)
        self.steps = -(-self.users // (ranks * batch_users))
        self.first_batch = rank * self.steps
        self.all_batches = ranks * self.steps

    def __len__(self) -> int:
        return self.steps

    def __iter__(self) -> Iterator[Batch]:
        info = get_worker_info()
        worker, workers = (info.id, info.num_workers) if info else (0, 1)
        steps = range(self.steps * worker // workers, self.steps * (worker + 1) // workers)
        # Files are opened here, after the fork: HDF5 handles cannot be shared between processes.
        with self.dataset.cursor() as cursor:
            for step in steps:
                batch = self.first_batch + step
                start = self.users * batch // self.all_batches
                stop = self.users * (batch + 1) // self.all_batches
                yield Batch(
                    torch.arange(start, stop) + self.dataset.first_user,
                    self._part(cursor, start, stop, "train"),
                    self._part(cursor, start, stop, "test") if self.with_test else None,
                )

    def _part(self, cursor: Cursor, start: int, stop: int, split: str) -> Union[Rows, Sequences]:
        if self.sequence_length is None:
            return to_rows(cursor.read(start, stop, split))
        events = cursor.events(start, stop, split)
        return to_sequences(events, self.sequence_length, self.dataset.items, split == "train")
