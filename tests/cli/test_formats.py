"""What stock tools make of each format, and what --dry-run says of it."""
import json

import anndata
import h5py
import numpy
import pandas
import pytest
import scipy.sparse

from datasets import manifest_of, matrix_of, same_matrix
from harness import PUBLISHED

SPLIT = ("--users", 700, "--shard-users", 300, "--first-user", 95, "--test-fraction", 0.2)


@pytest.fixture(scope="module")
def rated_model(ratesynth, sample, tmp_path_factory):
    path = tmp_path_factory.mktemp("rated") / "model.h5"
    ratesynth("fit", sample, *PUBLISHED, "--keep-ratings", "--clusters", 16, "--out", path)
    return path


@pytest.fixture(scope="module")
def rated(ratesynth, rated_model):
    ratesynth("generate", rated_model, *SPLIT, "--out", rated_model.parent / "dataset")
    return rated_model.parent / "dataset"


def test_a_binary_shard_has_the_documented_layout(ratesynth, sample, sample_model, tmp_path):
    ratesynth("generate", sample_model, "--users", 500, "--shard-users", 300, "--out", tmp_path)
    assert sorted(path.name for path in tmp_path.iterdir()) == [
        "README.md", "items.h5", "manifest.json", "shard-00000.h5", "shard-00001.h5"]
    liked = pandas.read_csv(sample, dtype={"item": str}).query("rating > 3")
    with h5py.File(tmp_path / "items.h5") as items:
        assert list(items["ids"].asstr()) == sorted(set(liked["item"]), key=lambda i: (len(i), i))
    with h5py.File(tmp_path / "shard-00001.h5") as shard:
        assert shard.attrs["first_user"] == 300 and shard.attrs["first_user"].dtype == "int64"
        assert shard["X"].attrs["encoding-type"] == "csr_matrix"
        assert list(shard["X"].attrs["shape"]) == [200, liked["item"].nunique()]
        assert [shard["X"][name].dtype for name in ("indptr", "indices", "data")] == [
            "int32", "int32", "float32"]
        assert shard["X/data"].id.get_storage_size() == 0
        assert set(shard["obs/cluster"]) <= set(range(16))
    matrix = matrix_of(tmp_path)
    assert matrix.has_canonical_format
    assert matrix.sum() == matrix.nnz == manifest_of(tmp_path)["totals"]["interactions"]


@pytest.mark.parametrize("flags", [(), ("--compress",)])
def test_anndata_opens_a_shard(ratesynth, rated_model, rated, tmp_path, flags):
    ratesynth("generate", rated_model, *SPLIT, *flags, "--out", tmp_path)
    shard = anndata.read_h5ad(tmp_path / "shard-00001.h5")
    assert same_matrix(shard.X, matrix_of(rated)[300:600])
    assert same_matrix(shard.layers["test"], matrix_of(rated, "layers/test")[300:600])
    assert len(shard.obs["cluster"]) == 300
    assert set(shard.X.data) == {1, 2, 3, 4, 5}


def test_compression_spans_several_chunks(ratesynth, sample_model, tmp_path):
    for name, flags in [("plain", ()), ("small", ("--compress",))]:
        ratesynth("generate", sample_model, "--users", "150K", "--out", tmp_path / name, *flags)
    assert same_matrix(matrix_of(tmp_path / "small"), matrix_of(tmp_path / "plain"))
    sizes = [manifest_of(tmp_path / name)["totals"]["bytes"] for name in ("small", "plain")]
    assert sizes[0] < sizes[1] / 2


@pytest.mark.parametrize("flags, separator, columns", [
    (("--format", "csv"), ",", ["user", "item", "rating"]),
    (("--format", "csv", "--compress"), ",", ["user", "item", "rating"]),
    (("--format", "recbole"), "\t", ["user_id:token", "item_id:token", "rating:float"]),
])
def test_tables_hold_the_users_of_hdf5(
        ratesynth, rated_model, rated, tmp_path, flags, separator, columns):
    ratesynth("generate", rated_model, *SPLIT, *flags, "--out", tmp_path)
    ratesynth("verify", tmp_path)
    for key, group in [("file", "X"), ("test_file", "layers/test")]:
        table = pandas.concat(pandas.read_csv(tmp_path / shard[key], sep=separator)
                              for shard in manifest_of(tmp_path)["shards"])
        assert list(table.columns) == columns
        users, items, ratings = table.to_numpy().T
        if "recbole" in flags:
            with h5py.File(tmp_path / "items.h5") as file:
                items = pandas.Index(file["ids"].asstr()).get_indexer(items.astype(str))
        expected = matrix_of(rated, group)
        assert same_matrix(
            scipy.sparse.csr_matrix((ratings, (users - 95, items)), expected.shape), expected)


def test_adjacency_lists_suit_lightgcn(ratesynth, rated_model, rated, tmp_path):
    result = ratesynth("generate", rated_model, *SPLIT, "--format", "adjacency", "--out", tmp_path)
    assert "no place for ratings" in result.stderr
    ratesynth("verify", tmp_path)
    for prefix, group in [("shard", "X"), ("test", "layers/test")]:
        text = "".join(path.read_text() for path in sorted(tmp_path.glob(prefix + "-*.txt")))
        assert text == "".join(
            " ".join(map(str, [user + 95, *row.indices])) + "\n"
            for user, row in enumerate(matrix_of(rated, group)) if row.nnz)


@pytest.mark.parametrize("flags", [
    (), ("--compress",), ("--format", "csv"), ("--format", "csv", "--compress"),
    ("--format", "adjacency", "--catalog-scale", 1000), ("--shard-users", 100, "--leave-one-out"),
])
def test_a_dry_run_foretells_the_size_and_writes_nothing(ratesynth, rated_model, tmp_path, flags):
    command = ("generate", rated_model, "--users", "20K", "--out", tmp_path / "dataset", *flags)
    plan = json.loads(ratesynth(*command, "--dry-run", "--json").stdout)
    assert not list(tmp_path.iterdir())
    ratesynth(*command)
    totals = manifest_of(tmp_path / "dataset")["totals"]
    assert (plan["interactions"], plan["shards"]) == (totals["interactions"], totals["shards"])
    written = sum(path.stat().st_size for path in (tmp_path / "dataset").iterdir())
    assert numpy.isclose(plan["bytes"], written, rtol=0.03)


@pytest.fixture(scope="module")
def bot_model(ratesynth, tmp_path_factory):
    """One of 300 users has nearly all the events."""
    folder = tmp_path_factory.mktemp("bot")
    rows = [f"{user},{(user + step) % 40}\n" for user in range(300) for step in range(8)]
    (folder / "log.csv").write_text("user,item\n" + "".join(rows + rows[:8] * 12_500))
    ratesynth("fit", folder / "log.csv", "--method", "paper", "--keep-repeats",
              "--min-users", 1, "--clusters", 1, "--out", folder / "model.h5")
    return folder / "model.h5"


@pytest.mark.parametrize("name", ["hdf5", "csv"])
@pytest.mark.parametrize("size", [3_000_000, 20_000_000])
def test_sizes_follow_the_events_of_a_rare_heavy_user(ratesynth, bot_model, tmp_path, name, size):
    command = ("generate", bot_model, "--size", size, "--format", name, "--out", tmp_path)
    plan = json.loads(ratesynth(*command, "--dry-run", "--json").stdout)
    ratesynth(*command)
    written = sum(path.stat().st_size for path in tmp_path.iterdir())
    assert plan["events"] == manifest_of(tmp_path)["totals"]["events"] > 5 * plan["interactions"]
    assert numpy.isclose(plan["bytes"], written, rtol=0.05)
    # Half of one heavy user is as near as any number of users can come.
    assert abs(written - size) < 0.05 * size + 500_000


@pytest.mark.parametrize("flags", [("--leave-one-out",), ("--test-fraction", 0.2)])
def test_a_split_that_holds_out_nothing_is_refused(ratesynth, tmp_path, flags):
    log, model = tmp_path / "log.csv", tmp_path / "model.h5"
    log.write_text("user,item\n" + "".join(f"{user},{user % 7}\n" for user in range(300)))
    ratesynth("fit", log, *PUBLISHED, "--out", model)
    for command in [("run", log, *PUBLISHED), ("generate", model)]:
        result = ratesynth(*command, "--users", 99, *flags, "--out", tmp_path / "out", status=1)
        assert f"{flags[0]} would hold out nothing" in result.stderr
    assert not (tmp_path / "out").exists()


def test_a_huge_run_is_warned_of_and_refused_before_it_starts(ratesynth, sample_model, tmp_path):
    command = ("generate", sample_model, "--users", "5T", "--out", tmp_path / "dataset")
    assert "Spark ALS" in ratesynth(*command, "--dry-run").stderr
    assert "not enough disk space" in ratesynth(*command, status=1).stderr
    assert not list(tmp_path.iterdir())
