"""The reader, the PyTorch dataset and the trainer in jobs/."""

import fcntl
import json
import sys

import numpy as np
import pytest
from scipy import sparse

from harness import BINARY, ENVIRONMENT, PUBLISHED, finish, run, start
from job_support import JOBS, SAMPLE, SITES
from ratesynth_reader import Dataset

USERS = 1003
FIRST_USER = 2**32 - 500
FLAGS = ["--users", USERS, "--shard-users", "400", "--first-user", FIRST_USER,
         "--test-fraction", "0.2", "--catalog-scale", "2"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """The same rated users, in three uneven shards, as compressed HDF5 and as CSV."""
    folder = tmp_path_factory.mktemp("data")
    run(BINARY, "fit", SAMPLE, *PUBLISHED, "--keep-ratings", "--clusters", "8",
        "--out", folder / "model.h5")
    run(BINARY, "generate", folder / "model.h5", *FLAGS, "--compress", "--out", folder / "hdf5")
    run(BINARY, "generate", folder / "model.h5", *FLAGS, "--format", "csv", "--out", folder / "csv")
    return folder


def from_csv(folder, pattern):
    users, items, ratings = np.vstack([np.loadtxt(path, delimiter=",", skiprows=1)
                                       for path in sorted(folder.glob(f"csv/{pattern}-*.csv"))]).T
    positions = (users.astype(np.int64) - FIRST_USER, items.astype(np.int64))
    return sparse.csr_matrix((ratings, positions), shape=(USERS, 1200)).toarray()


@pytest.mark.parametrize("split, pattern", [("train", "shard"), ("test", "test")])
def test_the_reader_gives_the_rows_of_the_csv_format(folder, split, pattern):
    dataset, expected = Dataset(folder / "hdf5"), from_csv(folder, pattern)
    for first, stop in [(0, USERS), (399, 401), (400, 800), (5, 5), (USERS - 1, USERS)]:
        assert np.array_equal(dataset.read(first, stop, split).toarray(), expected[first:stop])
    assert np.array_equal(sparse.vstack(list(dataset.blocks(170, split))).toarray(), expected)
    assert sorted(dataset.item_ids()) == sorted(map(str, range(600)))


def test_the_reader_refuses_what_it_cannot_read(folder, sample_model, tmp_path):
    with pytest.raises(FileNotFoundError, match="not a finished dataset"):
        Dataset(tmp_path)
    with pytest.raises(ValueError, match="csv format"):
        Dataset(folder / "csv")
    with pytest.raises(IndexError):
        Dataset(folder / "hdf5").read(0, USERS + 1)
    run(BINARY, "generate", sample_model, "--users", "5", "--out", tmp_path / "whole")
    with pytest.raises(ValueError, match="no held-out"):
        Dataset(tmp_path / "whole").read(split="test")
    with pytest.raises(ValueError, match="--keep-times"):
        Dataset(tmp_path / "whole").events()


def test_the_reader_asks_for_no_lock(folder):
    dataset = Dataset(folder / "hdf5")
    with open(folder / "hdf5/shard-00000.h5") as shard, open(folder / "hdf5/items.h5") as items:
        for file in (shard, items):
            fcntl.flock(file, fcntl.LOCK_EX)
        assert dataset.read(0, 5).nnz > 0 and len(dataset.item_ids()) == 600


@pytest.mark.filterwarnings("ignore:This DataLoader will create")
@pytest.mark.parametrize("ranks, workers, batch_users, users",
                         [(1, 0, 64, USERS), (3, 2, 50, USERS), (5, 0, 2000, USERS), (4, 0, 1, 2)])
def test_ranks_get_disjoint_users_in_equally_many_steps(folder, ranks, workers, batch_users, users):
    loader_class = pytest.importorskip("torch.utils.data").DataLoader
    from ratesynth_torch import UserBatches

    seen, steps, matrix = [], set(), np.zeros((users, 1200))
    for rank in range(ranks):
        source = UserBatches(Dataset(folder / "hdf5"), batch_users, users, True, rank, ranks)
        batches = list(loader_class(source, batch_size=None, num_workers=workers))
        steps |= {len(batches), len(source)}
        for batch in batches:
            assert len(batch.users) <= batch_users
            seen += batch.users.tolist()
            for rows in (batch.train, batch.test):
                owners = batch.users[rows.owners()].numpy() - FIRST_USER
                matrix[owners, rows.items.numpy()] += rows.ratings.numpy()
    assert len(steps) == 1
    assert sorted(seen) == list(range(FIRST_USER, FIRST_USER + users))
    assert np.array_equal(matrix, (from_csv(folder, "shard") + from_csv(folder, "test"))[:users])


def test_scores_skip_seen_items_and_average_within_each_user():
    torch = pytest.importorskip("torch")
    from ratesynth_torch import to_rows
    from train import score_sums

    def rows(*lists):
        return to_rows(sparse.csr_matrix([[item in row for item in range(5)] for row in lists]))

    scores = torch.tensor([[5.0, 4, 3, 2, 1]] * 3)
    # The lists are (1, 2), (0, 1) and (0, 1): one of two, nothing held out, one of one.
    recall, ndcg = score_sums(scores, rows([0], [4], [3]), rows([2, 3], [], [0]), top=2)
    second = 1 / np.log2(3)
    assert (recall, ndcg.item()) == (1.5, pytest.approx(second / (1 + second) + 1))


def test_ranks_of_a_node_take_different_gpus(monkeypatch):
    torch = pytest.importorskip("torch")
    import train

    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 4)
    store, devices = torch.distributed.HashStore(), []
    for node in ["left", "right", "left", "left", "right"]:
        monkeypatch.setattr(train.socket, "gethostname", lambda: node)
        devices.append(train.claim_device(store).index)
    assert devices == [0, 0, 1, 2, 1]


def test_a_save_that_fails_leaves_the_earlier_files(tmp_path, monkeypatch):
    torch = pytest.importorskip("torch")
    from train import save

    def die_halfway(_, path):
        path.write_text("half")
        raise KeyboardInterrupt

    save(torch.nn.Linear(2, 3), "{}", tmp_path)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["metrics.json", "model.pt"]
    monkeypatch.setattr(torch, "save", die_halfway)
    with pytest.raises(KeyboardInterrupt):
        save(torch.nn.Linear(2, 4), "[]", tmp_path)
    assert torch.load(tmp_path / "model.pt")["bias"].shape == (3,)


def test_training_ends_when_a_rank_has_no_user(folder, tmp_path):
    pytest.importorskip("torch")
    environment = {**ENVIRONMENT, "WORLD_SIZE": "2", "GLOO_SOCKET_IFNAME": "lo"}
    processes = [start(sys.executable, JOBS / "train.py", folder / "hdf5", "--users", "1",
                       "--test-users", "1", "--rendezvous", f"file://{tmp_path}/meeting",
                       env={**environment, "RANK": rank}) for rank in "01"]
    first, second = (finish(process).stdout for process in processes)
    assert json.loads(first)["steps"] == 1
    assert second == ""


def test_two_processes_beat_most_popular_on_users_made_from_movielens_1m(real_data, tmp_path):
    pytest.importorskip("torch")
    ratings = real_data.resolve() / "ml-1m/ratings.tsv"
    run(JOBS / "submit.sh", "--site", SITES / "single-machine.conf", "--out", tmp_path,
        "--fit", ratings, "--threshold", "3",
        "--generate", "--users", "12001", "--shard-users", "5000", "--test-fraction", "0.2",
        "--train", "--factors", "16", "--batch-users", "64", "--learning-rate", "0.02",
        "--test-users", "2000", "--rendezvous", f"file://{tmp_path}/meeting",
        env={**ENVIRONMENT, "RANKS": "2", "RATESYNTH_PYTHON": sys.executable})
    metrics = json.loads((tmp_path / "training/metrics.json").read_text())
    assert (metrics["ranks"], metrics["users"]) == (2, 12001)
    assert metrics["recall"] > 1.05 * metrics["popular_recall"] > 0
