"""The launch never changes the result."""
import random

import pytest

from datasets import contents_of, matrix_of, same_matrix
from harness import PUBLISHED

FIT = ("--method", "paper", "--threshold", 2, "--clusters", 16, "--keep-ratings")
DATASET = ("--users", 900, "--shard-users", 300, "--test-fraction", 0.2, "--catalog-scale", 3)


def run_into(folder, ratesynth, ratings, **launch):
    """The bytes of the model and of each of the dataset's files."""
    folder.mkdir(exist_ok=True)
    ratesynth("run", ratings, *FIT, *DATASET, "--out", folder / "dataset",
              "--save-model", folder / "model.h5", **launch)
    return (folder / "model.h5").read_bytes(), contents_of(folder / "dataset")


@pytest.fixture(scope="module")
def expected(ratesynth, sample, tmp_path_factory):
    return run_into(tmp_path_factory.mktemp("alone"), ratesynth, sample)


@pytest.mark.parametrize("ranks", [1, 2, 3, 5])
def test_any_rank_count_and_row_order_give_the_same_bytes(
        ratesynth, sample, expected, tmp_path, ranks):
    header, *rows = sample.read_text().splitlines(keepends=True)
    random.Random(ranks).shuffle(rows)
    shuffled = tmp_path / "shuffled.csv"
    shuffled.write_text(header + "".join(rows))
    assert run_into(tmp_path, ratesynth, shuffled, ranks=ranks) == expected


def test_every_vector_path_gives_the_same_bytes(ratesynth, sample, expected, tmp_path):
    paths = ratesynth("--version").stdout.split("vector paths here:")[1].split()
    assert paths
    for path in paths:
        environment = {"RATESYNTH_VECTOR_PATH": path}
        assert run_into(tmp_path / path, ratesynth, sample, environment=environment) == expected


def test_more_ranks_than_users(ratesynth, tmp_path):
    ratings = tmp_path / "three.csv"
    ratings.write_text("1,a,5\n1,b,4\n2,a,3\n3,c,5\n")
    for name, ranks in [("alone", None), ("five", 5)]:
        ratesynth("run", ratings, *PUBLISHED, "--clusters", 2, "--users", 3,
                  "--out", tmp_path / name,
                  ranks=ranks)
    assert contents_of(tmp_path / "alone") == contents_of(tmp_path / "five")


@pytest.mark.parametrize("first", [0, 2**32 - 500])
def test_a_user_is_the_same_in_any_shard_and_any_run(ratesynth, sample_model, tmp_path, first):
    def users(name, *flags):
        ratesynth("generate", sample_model, "--out", tmp_path / name, *flags)
        return matrix_of(tmp_path / name)

    whole = users("whole", "--users", "1K", "--first-user", first)
    assert same_matrix(
        users("cut", "--users", 1000, "--first-user", first, "--shard-users", 77), whole)
    assert same_matrix(users("later", "--users", 400, "--first-user", first + 600), whole[600:])
    assert not same_matrix(users("far", "--users", 1000, "--first-user", first + 2**32), whole)
