"""`--sort time`, `--pace`, and the rates of `--dry-run`."""
import io
import json
import math
import os
import random
import shutil
import signal
import time

import h5py
import pandas as pd
import pytest

from datasets import contents_of, manifest_of
from harness import PUBLISHED, finish, run, start
from shop import read

USERS = ("--users", 300, "--shard-users", 70, "--first-user", "5B")
BY_TIME = ("--sort", "time")
DAY = 86400
ARRAYS = {"users": "user", "items": "item", "ratings": "rating", "times": "timestamp"}


@pytest.fixture(scope="module")
def daily_model(ratesynth, timed_sample):
    """Its events fall on three days, which are fewer than the shards."""
    log = pd.read_csv(timed_sample)
    log["timestamp"] = (18_000 + log["timestamp"] % 3) * DAY
    log.to_csv(timed_sample.with_name("daily.csv"), index=False)
    path = timed_sample.with_name("daily.h5")
    ratesynth("fit", path.with_suffix(".csv"), *PUBLISHED, "--keep-times", "--out", path)
    return path


def shard_tables(folder, held_out=False):
    manifest = manifest_of(folder)
    for shard in manifest["shards"]:
        if manifest["options"]["format"] == "hdf5":
            with h5py.File(folder / shard["file"]) as file:
                group = file["test_events" if held_out else "events"]
                yield pd.DataFrame({name: group[key][:] for key, name in ARRAYS.items()})
            continue
        path = folder / shard["test_file" if held_out else "file"]
        if path.suffix == ".parquet":
            table = pd.read_parquet(path)
            yield table.assign(timestamp=table["timestamp"].astype("int64") // 1000)
        else:
            table = pd.read_csv(path, sep="\t" if ".inter" in path.suffixes else ",")
            yield table.set_axis([name.split(":")[0].removesuffix("_id") for name in table], axis=1)


def rows_of(tables):
    return [row for table in tables for row in table.itertuples(index=False)]


def by_time(rows):
    return sorted(rows, key=lambda row: row.timestamp)


@pytest.mark.parametrize("name, storage, choice", [
    ("hdf5", [], ["--test-fraction", 0.3]),
    ("hdf5", ["--compress"], ["--test-after", 1_650_000_000]),
    ("csv", ["--compress"], ["--item-ids", "--items", 9000, "--leave-one-out"]),
    ("recbole", [], ["--item-ids", "--leave-one-out", "--from", "2030-01-01"]),
    ("parquet", ["--row-group-rows", 1000], ["--item-ids", "--test-fraction", 0.3])])
def test_the_shards_are_stretches_of_the_same_events(ratesynth, timed_model, tmp_path, request,
                                                     name, storage, choice):
    if name == "parquet":
        request.getfixturevalue("parquet")
    command = ("generate", timed_model, *USERS, *choice, "--out")
    ratesynth(*command, tmp_path / "user", "--format", "csv")
    ratesynth(*command, tmp_path / "time", "--format", name, *storage, *BY_TIME)
    ratesynth("verify", tmp_path / "time")
    manifest = manifest_of(tmp_path / "time")
    cuts = [0, *manifest["time_cuts"], 2**62]
    for held_out in (False, True):
        tables = list(shard_tables(tmp_path / "time", held_out))
        assert rows_of(tables) == by_time(rows_of(shard_tables(tmp_path / "user", held_out)))
        for table, begin, end in zip(tables, cuts, cuts[1:]):
            assert table["timestamp"].between(begin, end - 1).all()
    totals = manifest_of(tmp_path / "user")["totals"]
    assert {**manifest["totals"], "bytes": 0} == {**totals, "bytes": 0}
    assert max(shard["events"] for shard in manifest["shards"]) < 1.1 * totals["events"] / 5


def test_kept_columns_and_attributes_stay_as_they_are(ratesynth, shop_model, tmp_path):
    command = ("generate", shop_model, *USERS, "--leave-one-out", "--out")
    ratesynth(*command, tmp_path / "user", "--format", "csv")
    checksums = set()
    for name in set(ratesynth.formats()) - {"adjacency", "sequences"}:
        ratesynth(*command, tmp_path / name, "--format", name, *BY_TIME)
        ratesynth("verify", tmp_path / name)
        checksums.add(tuple(shard["checksum"] for shard in manifest_of(tmp_path / name)["shards"]))
    assert len(checksums) == 1
    for stem in ("users", "items"):
        assert read(tmp_path / "csv", stem).equals(read(tmp_path / "user", stem))
    for stem in ("shard", "test"):
        rows = read(tmp_path / "user", stem).sort_values("timestamp", kind="stable")
        assert read(tmp_path / "csv", stem).equals(rows.reset_index(drop=True))


def test_no_two_shards_share_a_time(ratesynth, daily_model, tmp_path):
    command = ("generate", daily_model, *USERS, "--format", "csv", "--out")
    ratesynth(*command, tmp_path, *BY_TIME)
    ratesynth("verify", tmp_path)
    tables = list(shard_tables(tmp_path))
    days = [day for table in tables for day in table["timestamp"].unique()]
    assert len(days) == len(set(days)) < len(tables)
    unsorted = pd.read_csv(io.StringIO(ratesynth(*command, "-").stdout))
    assert rows_of(tables) == by_time(rows_of([unsorted]))
    for name in {"hdf5", "parquet"} & set(ratesynth.formats()):
        ratesynth(*command[:-3], *BY_TIME, "--format", name, "--compress", "--out", tmp_path / name)
        assert f"{len(unsorted):,} events" in ratesynth("verify", tmp_path / name).stdout


@pytest.fixture(scope="module")
def command(timed_model):
    return ("generate", timed_model, *USERS, *BY_TIME, "--format", "csv", "--out")


@pytest.fixture(scope="module")
def dataset(ratesynth, command, tmp_path_factory):
    folder = tmp_path_factory.mktemp("by-time")
    ratesynth(*command, folder)
    return folder


def test_ranks_parts_and_repairs_give_the_same_bytes(ratesynth, command, dataset, tmp_path):
    ratesynth(*command, tmp_path / "ranks", ranks=3)
    for part in (1, 0):
        assert not list(tmp_path.glob("parts/.unfinished/runs-*"))
        ratesynth(*command, tmp_path / "parts", "--part", f"{part}/2")
    for name in ("ranks", "parts"):
        assert contents_of(tmp_path / name) == contents_of(dataset)

    shard = tmp_path / "ranks/shard-00002.csv"
    header, *rows = shard.read_text().splitlines(keepends=True)
    shard.write_text("".join([header, *reversed(rows)]))
    report = ratesynth("verify", shard.parent, "--remove-damaged", status=1).stderr
    assert "shard-00002.csv: altered" in report and "out of order" in report
    ratesynth(*report.splitlines()[-1].replace("MODEL.h5", str(command[1])).split()[1:])
    assert contents_of(shard.parent) == contents_of(dataset)


def kill_at(tracer, ratesynth, command, folder, call, moment):
    return run(*tracer, "-o", "/dev/null", "-e", f"inject={call}:signal=KILL:when={moment}",
               *ratesynth.command(*command, folder), status=None).returncode == -signal.SIGKILL


def test_kills_at_random_moments_lose_nothing(ratesynth, tracer, command, dataset, tmp_path):
    choices = random.Random(1)
    for turn, ranks in enumerate([None, 2, None]):
        folder = tmp_path / str(turn)
        # A whole job syncs 5 runs, 5 shards and 10 times besides.
        for moment in (choices.randint(1, 12), choices.randint(1, 5)):
            assert kill_at(tracer, ratesynth, command, folder, "fsync", moment)
        ratesynth(*command, folder, ranks=ranks)
        assert contents_of(folder) == contents_of(dataset)


@pytest.mark.parametrize("damage", [lambda data: data[:-8], lambda data: bytes(len(data)),
                                    lambda data: data[:2000] + b"\xff" * 4 + data[2004:]])
def test_a_damaged_run_is_made_again(ratesynth, tracer, command, dataset, tmp_path, damage):
    assert kill_at(tracer, ratesynth, command, tmp_path, "fsync", 10)
    first, second = sorted(tmp_path.glob(".unfinished/runs-*/*"))[:2]
    written = second.stat().st_mtime_ns
    first.write_bytes(damage(first.read_bytes()))
    assert f"{first} was damaged" in ratesynth(*command, tmp_path, status=1).stderr
    assert second.stat().st_mtime_ns == written
    ratesynth(*command, tmp_path)
    assert contents_of(tmp_path) == contents_of(dataset)


def test_a_pipe_has_the_shards_joined_and_leaves_no_file(ratesynth, command, dataset, tmp_path):
    def streamed(*flags):
        text = ratesynth(*command, "-", *flags, environment={"TMPDIR": str(tmp_path)}).stdout
        return rows_of([pd.read_csv(io.StringIO(text))])

    rows = rows_of(shard_tables(dataset))
    assert streamed() == streamed("--pace", "1e12") == rows
    assert streamed("--part", "1/2") == [row for row in rows if row.user >= 5 * 10**9 + 150]
    assert not list(tmp_path.glob("ratesynth*"))


def test_a_paced_row_comes_when_it_is_due_and_waits_for_no_other(ratesynth, daily_model):
    flags = ("generate", daily_model, "--users", 9, "--out", "-")
    times = pd.read_csv(io.StringIO(ratesynth(*flags).stdout))["timestamp"]
    began = time.monotonic()
    ratesynth(*flags, "--pace", times.max() - times.min())
    assert time.monotonic() - began > 1
    # The second day is due in a day.
    with start(*ratesynth.command(*flags, "--pace", 1)) as process:
        lines = [process.stdout.readline() for _ in range(1 + (times == times.min()).sum())]
        process.terminate()
        assert lines[-1].endswith(f",{times.min()}\n") and process.stdout.read() == ""


def test_a_slow_reader_is_reported(ratesynth, timed_model):
    process = start(*ratesynth.command("generate", timed_model, "--users", 300, "--out", "-",
                                       "--pace", "1e12", "--quiet"))
    assert os.read(process.stdout.fileno(), 4) == b"user"
    time.sleep(1.2)
    assert "the reader cannot keep up" in finish(process).stderr


@pytest.mark.parametrize("model", ["timed_model", "daily_model"])
def test_the_forecast_has_the_rates_of_the_output(ratesynth, request, tmp_path, model):
    command = ("generate", request.getfixturevalue(model), "--users", 500, *BY_TIME, "--out")
    times = pd.read_csv(io.StringIO(ratesynth(*command, "-").stdout))["timestamp"]
    forecast = json.loads(ratesynth(*command, tmp_path, "--dry-run", "--json").stdout)
    grain = math.gcd(*(times - times.min()))
    seconds, window = times.max() - times.min() + grain, max(3600, grain)
    assert forecast["mean_events_per_second"] == pytest.approx(len(times) / seconds, rel=1e-4)
    assert forecast["peak_window_seconds"] == window
    assert forecast["peak_events_per_second"] * window == pytest.approx(
        (times // window).value_counts().max())
    assert "over the busiest" in ratesynth(*command, tmp_path, "--dry-run").stdout


def test_scratch_space_is_forecast_and_checked(ratesynth, tracer, command, timed_model, tmp_path):
    forecast = json.loads(ratesynth(*command, tmp_path, "--dry-run", "--json").stdout)
    assert kill_at(tracer, ratesynth, command, tmp_path, "fsync", 13)
    scratch = sum(path.stat().st_size for path in tmp_path.glob(".unfinished/runs-*/*"))
    assert forecast["scratch_bytes"] == pytest.approx(scratch, rel=0.01)
    if shutil.disk_usage(tmp_path).free > 2e12:
        pytest.skip("this disk is too large to fill")
    users = 10**11 * 300 // forecast["events"]
    huge = ("generate", timed_model, "--users", users, *BY_TIME, "--out")
    assert "while sorting" in ratesynth(*huge, tmp_path / "huge", status=1).stderr
    assert "set TMPDIR" in ratesynth(*huge, "-", status=1,
                                     environment={"TMPDIR": str(tmp_path)}).stderr


def test_a_size_is_filled(ratesynth, timed_model, tmp_path):
    ratesynth("generate", timed_model, "--size", "2MB", *BY_TIME, "--out", tmp_path)
    assert sum(map(len, contents_of(tmp_path).values())) == pytest.approx(2e6, rel=0.03)
    assert "give --users" in ratesynth("generate", timed_model, "--size", "2MB", *BY_TIME,
                                       "--compress", "--out", tmp_path, status=2).stderr


@pytest.mark.parametrize("flags, status, cause", [
    ([*BY_TIME, "--format", "adjacency"], 2, "--sort time does not go with --format adjacency"),
    ([*BY_TIME, "--format", "sequences"], 2, "--sort time does not go with --format sequences"),
    ([*BY_TIME], 1, "--sort time needs a model with times"),
    (["--sort", "item"], 2, "--sort"),
    (["--pace", 2], 2, "only with --out -"),
    (["--pace", 2, "--sort", "user", "--out", "-"], 2, "--sort time"),
    (["--pace", 0, "--out", "-"], 2, "above 0")])
def test_what_cannot_be_sorted_is_refused_before_the_fit(ratesynth, tmp_path, flags, status, cause):
    out = [] if "--out" in flags else ["--out", tmp_path / "dataset"]
    result = ratesynth("run", tmp_path / "absent.csv", "--users", 9, *flags, *out, status=status)
    assert cause in result.stderr


def test_what_reads_users_refuses_it(ratesynth, timed_sample, command, dataset, tmp_path):
    for words in (("fit", dataset, "--out", tmp_path / "model.h5"),
                  ("evaluate", timed_sample, "--synthetic", dataset, "--out", tmp_path / "report")):
        assert "--sort time" in ratesynth(*words, status=1).stderr
    by_user = [word for word in command if word not in BY_TIME]
    assert '--sort "time", not "user"' in ratesynth(*by_user, dataset, status=1).stderr
