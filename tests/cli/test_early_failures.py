"""What is bound to fail does so before the work, says why, and leaves nothing behind."""
import json
import os
import resource
import signal

import pytest

from harness import PUBLISHED, run


def test_run_and_evaluate_refuse_before_they_fit(ratesynth, sample, sample_model, tmp_path):
    taken, fresh = tmp_path / "taken", ("--out", tmp_path / "fresh")
    ratesynth("generate", sample_model, "--users", 10, "--out", taken)
    (taken / "report.html").mkdir()
    for command, *flags, cause in [
        ("run", "--users", 10, "--out", sample_model, "not a folder"),
        ("run", "--users", 10, "--out", sample_model / "below", "cannot make the folder"),
        ("run", "--users", 11, "--out", taken, "--users 10, not 11"),
        ("run", "--users", "2M", "--shard-users", 1, *fresh, "2,000,000 shards"),
        ("run", "--users", "100000T", *fresh, "shards, past the limit"),
        ("run", "--users", 10, "--catalog-scale", "1B", *fresh, "items, past the limit"),
        ("evaluate", "--out", sample_model, "Not a directory"),
        ("evaluate", "--out", taken, "report.html: it is not a file"),
    ]:
        # Any fit would stop at these clusters.
        errors = ratesynth(command, sample, "--clusters", "1M", *flags, status=1).stderr
        assert cause in errors
    assert os.listdir(tmp_path) == ["taken"]


def test_two_dashes_end_the_flags(ratesynth, sample, tmp_path):
    for name in ("--quiet", "-h"):
        (tmp_path / name).symlink_to(sample)
        result = ratesynth("fit", *PUBLISHED, "--clusters", 2, "--out", "model.h5", "--", name,
                           cwd=tmp_path)
        assert "in 2 clusters" in result.stdout


def test_a_report_is_utf_8_and_announced_only_once_written(ratesynth, sample, tmp_path):
    ratings = tmp_path / os.fsdecode(b"caf\xe9.csv")
    ratings.write_text("".join(sample.read_text().splitlines(keepends=True)[:2000]))
    command = ("evaluate", ratings, "--one-method", "--repeats", 1, "--out", tmp_path / "report")
    assert "Report:" in ratesynth(*command).stdout
    assert "caf\ufffd.csv" in (tmp_path / "report/report.html").read_text(encoding="utf-8")

    result = ratesynth(*command, status=1, preexec_fn=limit(resource.RLIMIT_FSIZE, 1000))
    assert "Report:" not in result.stdout
    assert sorted(os.listdir(tmp_path / "report")) == ["report.html", "report.json"]


def limit(kind, size):
    return lambda: resource.setrlimit(kind, (size, size))


@pytest.mark.parametrize("form", ["hdf5", "csv"])
def test_a_file_size_limit_is_named_and_spares_a_dry_run(ratesynth, sample_model, tmp_path, form):
    command = ("generate", sample_model, "--users", "20K", "--format", form, "--out", tmp_path)
    small = {"preexec_fn": limit(resource.RLIMIT_FSIZE, 100_000)}
    [warning] = json.loads(ratesynth(*command, "--dry-run", "--json", **small).stdout)["warnings"]
    assert "ulimit -f allows 100 kB" in warning
    assert "File too large; raise ulimit -f" in ratesynth(*command, status=1, **small).stderr
    ratesynth(*command, "--shard-users", 200, "--overwrite", **small)


@pytest.mark.parametrize("name, status, left", [
    ("TERM", 75, 0), ("INT", -signal.SIGINT, 0), ("KILL", -signal.SIGKILL, 1)])
def test_a_fit_stopped_as_it_saves_leaves_no_users_behind(
        ratesynth, sample, tmp_path, tracer, name, status, left):
    fit = ("fit", sample, *PUBLISHED, "--clusters", 4, "--out", tmp_path / "model.h5")
    run(*tracer, "-e", f"inject=fsync:signal={name}:when=1", *ratesynth.command(*fit),
        status=status, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    assert [path.stat().st_mode & 0o007 for path in tmp_path.iterdir()] == left * [0]
    (tmp_path / "model.h5.mine.partial").touch()
    ratesynth(*fit)
    assert sorted(os.listdir(tmp_path)) == ["model.h5", "model.h5.mine.partial"]


def test_others_can_read_a_dataset_but_no_model_or_ids(ratesynth, sample, tmp_path):
    model, ids = tmp_path / "model.h5", tmp_path / "ids.csv"
    model.touch(0o666)
    ratesynth("run", sample, *PUBLISHED, "--clusters", 2, "--hide-ids", "--save-ids", ids,
              "--overwrite",
              "--save-model", model, "--users", 9, "--out", tmp_path / "dataset", umask=0)
    assert [path.stat().st_mode & 0o777 for path in (model, ids)] == [0o640, 0o640]
    assert all(path.stat().st_mode & 0o004 for path in (tmp_path / "dataset").iterdir())
