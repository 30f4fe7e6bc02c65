"""The example trainer's two towers, on a log whose attributes say more than its short histories."""

import json
import sys

import pytest

from harness import BINARY, ENVIRONMENT, finish, run, start
from job_support import JOBS, write_guilds

torch = pytest.importorskip("torch")
TRAIN = [sys.executable, JOBS / "train.py", "--model", "two-tower", "--factors", "16",
         "--batch-users", "100", "--top", "10", "--test-users", "2000"]


def dataset_of(folder, *flags):
    run(BINARY, "run", *write_guilds(folder), *flags, "--method", "paper", "--clusters", "4",
        "--users", "8K", "--leave-one-out", "--out", "dataset", cwd=folder)
    return folder / "dataset"


def test_it_learns_from_attributes_and_predicts_types_on_two_ranks(tmp_path):
    command = [*TRAIN, dataset_of(tmp_path, "--keep-columns", "type")]
    environment = {**ENVIRONMENT, "WORLD_SIZE": "2", "GLOO_SOCKET_IFNAME": "lo",
                   "OMP_NUM_THREADS": "1"}
    ranks = [start(*command, "--rendezvous", f"file://{tmp_path}/meeting",
                   env={**environment, "RANK": rank}) for rank in "01"]
    whole = json.loads([finish(rank).stdout for rank in ranks][0])
    bare = json.loads(run(*command, "--ids-only").stdout)
    assert whole["ranks"] == 2 and "tasks" not in bare
    assert whole["recall"] > 1.1 * bare["recall"] > 1.1 * whole["popular_recall"]
    assert whole["tasks"]["type"]["accuracy"] > whole["tasks"]["type"]["commonest_share"] + 0.15


def test_it_needs_no_order_and_goes_on_from_a_checkpoint(tmp_path):
    command = [*TRAIN, dataset_of(tmp_path), "--checkpoint-steps", "20"]
    unbroken = json.loads(run(*command, "--out", tmp_path / "unbroken").stdout)
    run(*command, "--out", tmp_path / "broken", "--steps", "20")
    resumed = json.loads(run(*command, "--out", tmp_path / "broken").stdout)
    assert resumed["recall"] == unbroken["recall"] > 2 * unbroken["popular_recall"]


def test_a_set_is_its_members_and_what_is_missing_is_nothing():
    from train_towers import Field

    tags = Field("set", ["a", "b", "b|a"], torch.zeros(0).numpy(), 4)(torch.tensor([0, 1, 2, -1]))
    assert torch.allclose(tags[0] + tags[1], tags[2]) and tags[2].any() and not tags[3].any()
    years = torch.tensor([1970, 1970.1, 1995, torch.nan], dtype=torch.float64)
    vectors = Field("number", [], torch.arange(1950.0, 2000).numpy(), 4)(years)
    assert torch.equal(*vectors[:2]) and not torch.equal(*vectors[1:3]) and not vectors[3].any()
