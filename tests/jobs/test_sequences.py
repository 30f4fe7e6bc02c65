"""Events in the Python reader, in padded batches and in the example SASRec."""

import json
import random
import sys

import numpy as np
import pytest

from harness import ENVIRONMENT, finish, run, start
from job_support import JOBS
from ratesynth_reader import Events


@pytest.fixture(scope="module")
def walks(tmp_path_factory):
    """Users who step forwards through 100 items, in a file whose rows are in no order."""
    draw, rows = random.Random(1), []
    for user in range(1000):
        item, time = draw.randrange(100), 1_600_000_000 + draw.randrange(10**6)
        for _ in range(draw.randint(1, 12)):
            item, time = (item + draw.randint(1, 2)) % 100, time + draw.randint(1, 9999)
            rows.append(f"u{user},i{item},{1 + item % 5},{time}\n")
    draw.shuffle(rows)
    path = tmp_path_factory.mktemp("walks") / "walks.csv"
    path.write_text("user,item,rating,timestamp\n" + "".join(rows))
    return path


def histories(events):
    return [part.tolist() for part in np.split(events.items, events.offsets[1:-1])]


def test_sequences_are_cut_and_padded_away_from_the_split():
    pytest.importorskip("torch")
    from ratesynth_torch import to_sequences

    events = Events(np.array([0, 3, 3, 4]), np.array([5, 6, 7, 8]), np.array([1, 2, 3, 2**40]))
    latest, earliest = (to_sequences(events, 2, 9, latest) for latest in (True, False))
    assert latest.items.tolist() == [[6, 7], [9, 9], [9, 8]]
    assert earliest.items.tolist() == [[5, 6], [9, 9], [8, 9]]
    assert latest.times.tolist() == [[2, 3], [0, 0], [0, 2**40]] and latest.ratings is None
    assert latest.present.tolist() == (latest.items != 9).tolist()


def test_sasrec_sees_neither_later_events_nor_other_users():
    torch = pytest.importorskip("torch")
    from train_models import SasRec

    model = SasRec(items=9, factors=8, history=3).eval()
    first, second = torch.tensor([[[9, 1, 2], [3, 4, 5]], [[9, 1, 7], [3, 4, 5]]])
    changed = model.states(first, first != 9) != model.states(second, second != 9)
    assert changed.any(dim=1).tolist() == [False, True, False, False, False]


def test_a_shuffle_keeps_each_users_items_whatever_the_batch(walks):
    from train_sources import RealEvents, Shuffled

    real = RealEvents(walks)
    with Shuffled(real, 1).cursor() as cursor:
        training, test = (histories(cursor.events(0, 50, split)) for split in ("train", "test"))
        assert histories(cursor.events(20, 30)) == training[20:30]
    real_training, real_test = (histories(real.events(0, 50, part)) for part in ("train", "test"))
    assert test != real_test and list(map(len, test)) == list(map(len, real_test))
    for user in range(50):
        assert sorted(training[user] + test[user]) == sorted(real_training[user] + real_test[user])


def test_sasrec_learns_a_real_files_order_on_two_ranks_and_loses_it_in_a_shuffle(walks, tmp_path):
    pytest.importorskip("torch")
    command = [sys.executable, JOBS / "train.py", walks, "--model", "sasrec", "--factors", "16",
               "--history", "6", "--epochs", "5", "--batch-users", "50", "--learning-rate", "0.02"]
    environment = {**ENVIRONMENT, "WORLD_SIZE": "2", "GLOO_SOCKET_IFNAME": "lo",
                   "OMP_NUM_THREADS": "1"}
    ranks = [start(*command, "--rendezvous", f"file://{tmp_path}/meeting",
                   env={**environment, "RANK": rank}) for rank in "01"]
    ordered = json.loads([finish(rank).stdout for rank in ranks][0])
    shuffled = json.loads(run(*command, "--shuffle").stdout)
    assert (ordered["ranks"], ordered["top"]) == (2, 10)
    assert ordered["ndcg"] > 1.3 * shuffled["ndcg"] > 3 * ordered["popular_ndcg"] > 0
