"""Parquet shards, and the module that writes them."""
import json
import shutil

import numpy
import pytest
import scipy.sparse

from datasets import contents_of, manifest_of, matrix_of, same_matrix
from harness import CHECKOUT, PUBLISHED, run

SPLIT = ("--users", 700, "--shard-users", 300, "--first-user", 95, "--test-fraction", 0.2)
PARQUET = ("--format", "parquet")
# Written by a build with Arrow: 3 users from tests/fixtures/v1/paper.h5.
FIXTURE = CHECKOUT / "tests/fixtures/parquet"


@pytest.fixture(scope="module")
def rated_model(ratesynth, sample, tmp_path_factory):
    path = tmp_path_factory.mktemp("rated") / "model.h5"
    ratesynth("fit", sample, *PUBLISHED, "--keep-ratings", "--clusters", 16, "--out", path)
    return path


def checksums_of(folder):
    return [shard["checksum"] for shard in manifest_of(folder)["shards"]]


@pytest.mark.parametrize("flags, codec", [((), "UNCOMPRESSED"), (("--compress",), "ZSTD")])
def test_it_holds_the_users_of_hdf5(ratesynth, parquet, rated_model, tmp_path, flags, codec):
    ours, hdf5 = tmp_path / "parquet", tmp_path / "hdf5"
    ratesynth("generate", rated_model, *SPLIT, "--out", hdf5)
    ratesynth("generate", rated_model, *SPLIT, *PARQUET, *flags, "--out", ours)
    ratesynth("verify", ours, ranks=2)
    assert checksums_of(ours) == checksums_of(hdf5)
    assert parquet.read_metadata(ours / "shard-00002.parquet").row_group(0).column(1).compression \
        == codec
    for prefix, group in [("shard", "X"), ("test", "layers/test")]:
        table = parquet.read_table(sorted(ours.glob(prefix + "-*.parquet")))
        assert [(field.name, str(field.type)) for field in table.schema] == [
            ("user", "int64"), ("item", "int32"), ("rating", "float")]
        users, items, ratings = (column.to_numpy() for column in table.columns)
        assert (numpy.diff(users) >= 0).all()
        expected = matrix_of(hdf5, group)
        assert same_matrix(
            scipy.sparse.csr_matrix((ratings, (users - 95, items)), expected.shape), expected)


@pytest.mark.parametrize("most", [1, 500])
def test_row_groups_are_full_of_whole_users(ratesynth, parquet, sample_model, tmp_path, most):
    ratesynth("generate", sample_model, "--users", 300, *PARQUET, "--row-group-rows", most,
              "--out", tmp_path)
    ratesynth("verify", tmp_path)
    file = parquet.ParquetFile(tmp_path / "shard-00000.parquet")
    groups = [file.read_row_group(place)["user"].to_numpy() for place in range(file.num_row_groups)]
    assert len(groups) > 5
    for users, later in zip(groups, groups[1:]):
        assert len(users) <= most or users[0] == users[-1]
        assert later[0] == users[-1] + 1
        assert len(users) + (later == later[0]).sum() > most


def test_parts_ranks_and_a_resumed_job_give_the_same_bytes(
        ratesynth, parquet, rated_model, tmp_path):
    command = ("generate", rated_model, *SPLIT, *PARQUET, "--row-group-rows", "1K", "--out")
    whole, parts = tmp_path / "whole", tmp_path / "parts"
    ratesynth(*command, whole, ranks=3)
    for part in ("1/2", "0/2"):
        ratesynth(*command, parts, "--part", part)
    assert contents_of(parts) == contents_of(whole)

    # No row changes, but what else a footer says can decide what a query reads.
    shard = parts / "test-00001.parquet"
    shard.write_bytes(shard.read_bytes().replace(b"parquet-cpp", b"parquet-cpq"))
    report = ratesynth("verify", parts, "--remove-damaged", status=1).stderr
    assert "test-00001.parquet: altered" in report
    advice = report.splitlines()[-1].replace("MODEL.h5", str(rated_model))
    assert "2 of 3 shards already finished" in ratesynth(*advice.split()[1:]).stderr
    assert contents_of(parts) == contents_of(whole)


@pytest.mark.parametrize("flags", [
    (), ("--compress",), ("--item-ids",), ("--compress", "--row-group-rows", "10K"),
    ("--shard-users", 100, "--leave-one-out"),
])
def test_a_dry_run_foretells_the_size(ratesynth, parquet, rated_model, tmp_path, flags):
    users = "5K" if "--leave-one-out" in flags else "100K"
    command = ("generate", rated_model, "--users", users,
               *PARQUET, "--out", tmp_path / "dataset", *flags)
    plan = json.loads(ratesynth(*command, "--dry-run", "--json").stdout)
    assert not list(tmp_path.iterdir())
    ratesynth(*command)
    written = sum(path.stat().st_size for path in (tmp_path / "dataset").iterdir())
    assert numpy.isclose(plan["bytes"], written, rtol=0.03)


def test_a_failed_write_leaves_no_shard(ratesynth, parquet, sample_model, tmp_path):
    command = ("generate", sample_model, "--users", "20K", *PARQUET, "--out", tmp_path)
    result = run("sh", "-c", 'ulimit -f 400; exec "$@"', "sh", *ratesynth.command(*command),
                 status=1)
    assert "shard-00000.parquet" in result.stderr and "File too large" in result.stderr
    assert not list(tmp_path.rglob("*.parquet*"))


def test_row_group_sizes_that_cannot_work_are_refused(ratesynth, parquet, sample_model, tmp_path):
    command = ("generate", sample_model, "--users", "1M", "--row-group-rows", 2, "--out", tmp_path)
    assert "--row-group-rows does not go with --format hdf5" in ratesynth(*command, status=2).stderr
    assert "--row-group-rows must be at least" in ratesynth(*command, *PARQUET, status=1).stderr


def test_arrow_is_opened_only_for_parquet(ratesynth, parquet, sample_model, tmp_path):
    for name, is_opened in [("csv", False), ("parquet", True)]:
        trace = ratesynth("generate", sample_model, "--users", 9, "--format", name,
                          "--out", tmp_path / name, environment={"LD_DEBUG": "files"}).stderr
        assert ("libarrow" in trace) == is_opened


def test_a_released_dataset_opens(ratesynth, parquet):
    assert "3 users" in ratesynth("verify", FIXTURE).stdout


def test_without_the_module_parquet_is_refused_and_nothing_is_lost(ratesynth, sample, tmp_path):
    alone = tmp_path / "ratesynth"
    program = ratesynth.binary.read_bytes()
    alone.write_bytes(program.replace(b"ratesynth-parquet-", b"ratesynth-missing-"))
    alone.chmod(0o755)
    reason = ("cannot load the Parquet module" if "parquet" in ratesynth.formats()
              else "this build has no Parquet")
    dataset = shutil.copytree(FIXTURE, tmp_path / "dataset")
    for command in [("run", sample, "--users", 9, *PARQUET, "--out", tmp_path / "new"),
                    ("verify", dataset, "--remove-damaged"),
                    ("fit", dataset, *PUBLISHED, "--out", tmp_path / "new")]:
        errors = run(alone, *command, status=1).stderr
        assert reason in errors and "k-means" not in errors and "altered" not in errors
    assert contents_of(dataset) == contents_of(FIXTURE) and not (tmp_path / "new").exists()
    assert "parquet" in run(alone, "inspect", dataset).stdout
