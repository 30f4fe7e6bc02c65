"""Batches from a model, and the trainer without shards."""
import itertools
import json
import signal
import sys
import time

import pytest

from harness import CHECKOUT, finish, run, start
from package import WITH_PACKAGE, api

torch = pytest.importorskip("torch")
UserBatches = api.torch.UserBatches
pytestmark = pytest.mark.filterwarnings("ignore:This DataLoader will create")


def contents(batches):
    return [[tensor.tolist() for tensor in (batch.users, *batch.train, *(batch.test or ()))]
            for batch in batches]


@pytest.fixture(scope="module")
def data(timed_model):
    return api.load(timed_model).dataset(users=203, first_user=10**12, test_fraction=0.3)


@pytest.mark.parametrize("length", [None, 4])
def test_each_epoch_has_every_user_once_in_other_batches(data, length):
    def by_user(batches):
        for batch in batches:
            for part in (batch.train, batch.test):
                items = part.items if length else part.items.split(part.offsets.diff().tolist())
                yield from zip(batch.users.tolist(), (row.tolist() for row in items))

    options = {"with_test": True, "sequence_length": length}
    expected, groupings = sorted(by_user(UserBatches(data, 500, **options))), set()
    for seed, epoch in [(0, 0), (0, 1), (1, 0), (0, 0)]:
        ranks = [UserBatches(data, 10, rank=rank, ranks=3, shuffle=True, seed=seed, **options)
                 for rank in range(3)]
        for rank in ranks:
            rank.set_epoch(epoch)
        assert sorted(by_user(itertools.chain(*ranks))) == expected
        firsts = [int(batch.users[0]) for batch in itertools.chain(*ranks)]
        assert sum(left > right for left, right in zip(firsts, firsts[1:])) > 3
        groupings.add(frozenset(firsts))
    assert len(groupings) == 3


@pytest.mark.parametrize("workers, later_workers", [(0, 3), (2, 0)])
def test_a_saved_position_gives_the_remaining_batches(data, workers, later_workers):
    unbroken, stopped, resumed = (UserBatches(data, 20, shuffle=True) for _ in range(3))
    for batches in (unbroken, stopped):
        batches.set_epoch(2)
    before = contents(itertools.islice(stopped.loader(num_workers=workers), 4))
    resumed.load_state_dict(json.loads(json.dumps(stopped.state_dict())))
    resumed.set_epoch(2)
    assert before + contents(resumed.loader(num_workers=later_workers)) == contents(unbroken)
    assert contents(resumed) == contents(unbroken)
    ended = resumed.state_dict()
    resumed.set_epoch(3)
    resumed.load_state_dict(ended)
    assert len(contents(resumed)) == len(resumed)
    with pytest.raises(ValueError, match="saved with steps 11, not 7"):
        UserBatches(data, 30, shuffle=True).load_state_dict(stopped.state_dict())


def test_persistent_workers_follow_the_epoch_and_give_no_false_position(data):
    batches, alone = (UserBatches(data, 50, shuffle=True) for _ in range(2))
    loader = torch.utils.data.DataLoader(batches, batch_size=None, num_workers=2,
                                         persistent_workers=True)
    for epoch in (0, 1):
        batches.set_epoch(epoch)
        alone.set_epoch(epoch)
        assert contents(loader) == contents(alone)
    with pytest.raises(RuntimeError, match="loader"):
        batches.state_dict()


class AskedInWorkers(torch.utils.data.IterableDataset):
    """Calls the dataset as torchdata's StatefulDataLoader does."""

    def __init__(self, batches, states=()):
        self.batches, self.states = batches, states

    def __iter__(self):
        if self.states:
            self.batches.load_state_dict(self.states[torch.utils.data.get_worker_info().id])
        return ((batch, self.batches.state_dict()) for batch in self.batches)


def test_each_worker_saves_and_resumes_its_own_position(data):
    def load(batches, states=()):
        return torch.utils.data.DataLoader(AskedInWorkers(batches, states), batch_size=None,
                                           num_workers=2)

    unbroken, stopped, resumed = (UserBatches(data, 20, shuffle=True) for _ in range(3))
    for batches in (unbroken, stopped):
        batches.set_epoch(2)
    before, states = zip(*itertools.islice(load(stopped), 4))
    after, _ = zip(*load(resumed, states[-2:]))
    assert contents(before + after) == contents(unbroken)


def start_ranks(model, folder, name, *flags):
    environment = {**WITH_PACKAGE, "WORLD_SIZE": "2", "GLOO_SOCKET_IFNAME": "lo"}
    return [start(sys.executable, CHECKOUT / "jobs/train.py", model, "--users", "1B",
                  "--factors", 8, "--batch-users", 32, "--test-users", 300, "--shuffle-batches",
                  "--out", "out", "--checkpoint-steps", 7, *flags,
                  "--rendezvous", f"file://{folder.parent}/{name}",
                  cwd=folder, env={**environment, "RANK": rank}) for rank in "01"]


def test_two_ranks_train_on_a_billion_users_and_resume_after_a_kill(sample_model, tmp_path):
    unbroken, stopped = tmp_path / "unbroken", tmp_path / "stopped"
    for folder in (unbroken, stopped):
        folder.mkdir()
    ranks = start_ranks(sample_model, stopped, "first", "--steps", "1M")
    while not (stopped / "out/checkpoint.pt").exists() and ranks[0].poll() is None:
        time.sleep(0.02)
    for rank in ranks:
        rank.kill()
    assert -signal.SIGKILL in [finish(rank, None).returncode for rank in ranks]
    done = torch.load(stopped / "out/checkpoint.pt")["done"]

    runs = [start_ranks(sample_model, folder, folder.name + ".meeting", "--steps", done + 60)
            for folder in (unbroken, stopped)]
    whole, resumed = ([finish(rank) for rank in ranks][0] for ranks in runs)
    assert f"resuming after step {done}\n" in resumed.stderr
    metrics = {**json.loads(whole.stdout), "seconds": 0}
    assert metrics == {**json.loads(resumed.stdout), "seconds": 0}
    assert (metrics["ranks"], metrics["users"], metrics["steps"]) == (2, 10**9, done + 60)
    first, second = (torch.load(folder / "out/model.pt") for folder in (unbroken, stopped))
    assert all(torch.equal(first[name], second[name]) for name in first)
    assert {path.name for path in unbroken.rglob("*")} == {
        "out", "checkpoint.pt", "model.pt", "metrics.json"}


def test_submit_trains_from_a_model_and_skips_generating(timed_model, tmp_path):
    environment = {**WITH_PACKAGE, "PYTHONPATH": "", "RANKS": "1",
                   "RATESYNTH_PYTHON": sys.executable}
    run(CHECKOUT / "jobs/submit.sh", "--site", CHECKOUT / "cluster-configs/single-machine.conf",
        "--out", tmp_path, "--model", timed_model, "--train", "--model", "sasrec", "--users", "1B",
        "--steps", 2, "--test-users", 50, "--catalog-scale", 2, "--test-fraction=0.5",
        env=environment)
    assert [path.name for path in tmp_path.iterdir()] == ["training"]
    weights = torch.load(tmp_path / "training/model.pt")
    assert len(weights["items.weight"]) == 2 * api.load(timed_model).items
