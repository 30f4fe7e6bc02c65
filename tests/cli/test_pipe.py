"""`--out -`."""
import gzip
import os

import pytest

from harness import PUBLISHED, finish, start


@pytest.mark.parametrize("flags, has_header", [
    (["--format", "csv", "--item-ids"], True), (["--format", "adjacency"], False),
    (["--format", "recbole", "--first-user", "5B", "--catalog-scale", "3"], True)])
def test_the_stream_is_the_shards_joined(ratesynth, sample_model, tmp_path, flags, has_header):
    command = ["generate", sample_model, "--users", 3000, "--shard-users", 1000, *flags, "--out"]
    streamed = ratesynth(*command, "-", cwd=tmp_path).stdout
    assert list(tmp_path.iterdir()) == []
    ratesynth(*command, tmp_path)
    first, *others = (path.read_text() for path in sorted(tmp_path.glob("shard-*")))
    assert streamed == first + "".join(text.split("\n", has_header)[-1] for text in others)
    assert ratesynth(*command, "-", "--part", "2/3").stdout == others[-1]


def test_parts_share_the_users_evenly(ratesynth, sample_model):
    command = ("generate", sample_model, "--users", 10, "--first-user", 5, "--format", "adjacency",
               "--out", "-")
    parts = [ratesynth(*command, "--part", f"{part}/3").stdout for part in range(3)]
    assert [part.count("\n") for part in parts] == [3, 3, 4]
    assert "".join(parts) == ratesynth(*command).stdout


def test_run_ranks_and_gzip_give_the_same_stream(ratesynth, sample, tmp_path):
    flags = ["--users", 50, "--out", "-"]
    plain = ratesynth("run", sample, *PUBLISHED, "--save-model", "m.h5", *flags,
                      cwd=tmp_path).stdout
    assert plain.startswith("user,item\n0,")
    assert ratesynth("generate", tmp_path / "m.h5", *flags, ranks=2).stdout == plain
    with open(tmp_path / "rows.gz", "wb") as file:
        ratesynth("generate", tmp_path / "m.h5", *flags, "--compress", stdout=file)
    assert gzip.decompress((tmp_path / "rows.gz").read_bytes()).decode() == plain


def test_it_ends_quietly_with_its_reader(ratesynth, sample_model):
    reading, writing = os.pipe()
    process = start(*ratesynth.command("generate", sample_model, "--users", "1000T", "--out", "-",
                                       "--quiet"),
                    stdout=writing)
    os.close(writing)
    with open(reading) as pipe:
        assert pipe.readline() == "user,item\n"
    assert [line for line in finish(process).stderr.splitlines() if "single user" not in line] == []


def test_a_full_disk_is_an_error(ratesynth, sample_model):
    with open("/dev/full", "w") as full:
        result = ratesynth("generate", sample_model, "--users", 1, "--out", "-", stdout=full,
                           status=1)
    assert "standard output: No space left" in result.stderr


@pytest.mark.parametrize("flags", [["--format", "hdf5"], ["--leave-one-out"], ["--dry-run"]])
def test_what_a_stream_cannot_hold_is_refused(ratesynth, sample_model, flags):
    result = ratesynth("generate", sample_model, "--users", 1, "--out", "-", *flags, status=2)
    assert flags[0] in result.stderr and "--out -" in result.stderr and result.stdout == ""
