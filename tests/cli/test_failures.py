"""Each failure gives one clear message, a non-zero exit and no manifest, and loses nothing."""
import os

import h5py
import pytest

from datasets import contents_of
from harness import ENVIRONMENT, PUBLISHED, mpirun, run


def only_error(result):
    errors = [line for line in result.stderr.splitlines() if line.startswith("error")]
    assert len(errors) == 1, result.stderr
    return errors[0]


@pytest.mark.parametrize("ranks", [None, 3])
def test_a_missing_file_and_too_many_clusters(ratesynth, sample, tmp_path, ranks):
    dataset = ("--users", 10, "--out", tmp_path / "dataset")
    for arguments, cause in [
        (("run", tmp_path / "absent.csv", *PUBLISHED), "absent.csv"),
        (("generate", tmp_path / "absent.h5"), "absent.h5: No such file"),
        (("run", sample, *PUBLISHED, "--clusters", "1M"), "--clusters 1000000 is too large"),
    ]:
        assert cause in only_error(ratesynth(*arguments, *dataset, ranks=ranks, status=1))
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("ranks", [None, 3])
def test_an_unwritable_folder(ratesynth, sample, sample_model, ranks):
    # Not even root can make anything under a file.
    place = sample_model / "below"
    for command in [("generate", sample_model, "--users", 10, "--out", place),
                    ("fit", sample, *PUBLISHED, "--out", place / "model.h5")]:
        result = ratesynth(*command, ranks=ranks, status=1)
        assert "cannot make the folder" in only_error(result)
        assert "k-means" not in result.stderr


def test_a_failure_on_one_rank_that_is_not_the_root(ratesynth, sample_model, tmp_path):
    command = ("generate", sample_model, "--users", 600, "--shard-users", 100, "--out", tmp_path)
    limited = 'if [ "$OMPI_COMM_WORLD_RANK" = 1 ]; then ulimit -f 4; fi; exec "$@"'
    result = run(
        *mpirun(3), "sh", "-c", limited, "sh", *ratesynth.command(*command), status=1,
        # The limit would stop Open MPI's shared-memory files too.
        env={**ENVIRONMENT, "OMPI_MCA_btl": "self,tcp", "OMPI_MCA_btl_tcp_if_include": "lo",
             "PMIX_MCA_gds": "hash"})
    assert "shard-00001.h5: File too large" in only_error(result)
    assert not (tmp_path / "manifest.json").exists()
    assert "4 of 6 shards already finished" in ratesynth(*command).stderr


def truncate(path):
    os.truncate(path, path.stat().st_size // 2)


def change_a_count(path):
    with h5py.File(path, "r+") as model:
        model["model/tastes/items/counts"][3] += 1


def raise_the_version(path):
    with h5py.File(path, "r+") as model:
        model.attrs["ratesynth_model_version"] = 99


@pytest.mark.parametrize("damage, cause", [
    (truncate, "truncated"),
    (change_a_count, "checksum"),
    (raise_the_version, "format version is 99"),
    (lambda path: path.write_text("user,item\n"), "not an HDF5 file"),
    (lambda path: h5py.File(path, "w").close(), "not a ratesynth model"),
])
def test_a_damaged_model(ratesynth, sample_model, tmp_path, damage, cause):
    model = tmp_path / "model.h5"
    model.write_bytes(sample_model.read_bytes())
    damage(model)
    result = ratesynth("generate", model, "--users", 9, "--out", tmp_path / "d", ranks=2, status=1)
    assert cause in only_error(result) and str(model) in only_error(result)
    assert not (tmp_path / "d").exists()


def test_nothing_different_is_overwritten_unasked(ratesynth, sample, tmp_path):
    model, dataset, notes = tmp_path / "model.h5", tmp_path / "dataset", tmp_path / "notes.txt"
    notes.write_text("mine")
    fit = ("fit", sample, *PUBLISHED, "--clusters", 4, "--out")
    generate = ("generate", model, "--out", dataset, "--users")
    for _ in range(2):
        ratesynth(*fit, model)
        ratesynth(*generate, 50)
    before = model.read_bytes(), contents_of(dataset)

    assert "different model" in only_error(ratesynth(*fit, model, "--seed", 1, status=1))
    assert "--overwrite" in only_error(ratesynth(*fit, notes, status=1))
    assert "--seed 2019, not 1" in only_error(ratesynth(*generate, 50, "--seed", 1, status=1))
    assert "--users 50, not 60" in only_error(ratesynth(*generate, 60, status=1))
    assert (model.read_bytes(), contents_of(dataset)) == before and notes.read_text() == "mine"

    ratesynth(*fit, model, "--seed", 1, "--overwrite")
    assert "another model" in only_error(ratesynth(*generate, 50, status=1))
    ratesynth(*generate, 60, "--overwrite")
    assert ratesynth.inspect(dataset)["users"] == 60


def test_verify_names_each_bad_file_and_only_those_are_made_again(
        ratesynth, sample_model, tmp_path):
    command = ("generate", sample_model, "--users", 500, "--shard-users", 100, "--out", tmp_path)
    ratesynth(*command)
    sound = contents_of(tmp_path)
    untouched = (tmp_path / "shard-00004.h5").stat().st_mtime_ns
    (tmp_path / "shard-00000.h5").unlink()
    truncate(tmp_path / "shard-00001.h5")
    with h5py.File(tmp_path / "shard-00002.h5", "r+") as shard:
        shard["obs/cluster"][7] += 1
    with h5py.File(tmp_path / "items.h5", "r+") as items:
        items["ids"][0] = "other"

    report = ratesynth("verify", tmp_path, ranks=3, status=1).stderr
    for line in ["shard-00000.h5: missing", "shard-00001.h5: truncated", "shard-00002.h5: altered",
                 "items.h5: altered", "--remove-damaged"]:
        assert report.count(line) == 1
    assert "shard-00003" not in report

    advice = ratesynth("verify", tmp_path, "--remove-damaged", status=1).stderr.splitlines()[-1]
    ratesynth(*advice.replace("MODEL.h5", str(sample_model)).split()[1:])
    assert contents_of(tmp_path) == sound
    assert (tmp_path / "shard-00004.h5").stat().st_mtime_ns == untouched

    (tmp_path / "shard-00005.h5").write_bytes(sound["shard-00004.h5"])
    assert "shard-00005.h5: not part of" in ratesynth("verify", tmp_path, status=1).stderr


def test_the_last_part_of_ten_billion_users_verifies_alone(ratesynth, sample_model, tmp_path):
    ratesynth("generate", sample_model, "--users", "10B", "--shard-users", "100K",
              "--part", "99999/100000", "--out", tmp_path)
    assert "100,000 users" in ratesynth("verify", tmp_path, "--part", "99999/100000").stdout
    report = ratesynth("verify", tmp_path, status=1).stderr
    assert "shard-00000.h5 to shard-99998.h5: missing" in report and len(report) < 1000
    assert ratesynth.inspect(tmp_path)["complete"] is False
