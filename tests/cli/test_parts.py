"""A part's work on the file system follows its own shards, and the last part finishes."""
import shutil

from datasets import contents_of
from harness import CHECKOUT, run

RELEASE = CHECKOUT / "tests/fixtures/v1"
PART_SHARDS = 50


def generate(folder, shards, *flags):
    return ("generate", RELEASE / "paper.h5", "--users", shards, "--shard-users", 1,
            "--format", "csv", "--out", folder, *flags)


def calls_on(tracer, folder, command):
    """The system calls of a command that name the folder or use a file in it."""
    log = folder.with_suffix(".log")
    run(*tracer, "-y", "-e", "trace=%file,%desc", "-o", log, *command)
    return [line.split("(")[0] for line in log.read_text().splitlines() if str(folder) in line]


def plant_finished_shards(folder, shards):
    """Quicker than generating them: a part must not care what the others' files hold."""
    work = folder / ".unfinished"
    for first in range(shards.start, shards.stop, PART_SHARDS):
        own = range(first, first + PART_SHARDS)
        receipts = work / f"receipts-{own.start}-{own.stop}-0"
        receipts.mkdir()
        (receipts / "0").write_text("".join(f"{shard} 1 0 0 0 0 0 done\n" for shard in own))
        (work / f"done-{own.start}-{own.stop}").touch()
        for shard in own:
            (folder / f"shard-{shard:05}.csv").touch()


def test_a_part_costs_the_same_beside_500_and_50000_shards(ratesynth, tracer, tmp_path):
    counts = []
    for shards in (500, 50_000):
        folder, parts = tmp_path / str(shards), shards // PART_SHARDS
        ratesynth(*generate(folder, shards, "--part", f"0/{parts}"))
        plant_finished_shards(folder, range(3 * PART_SHARDS, shards))
        commands = [generate(folder, shards, "--part", f"1/{parts}"),
                    ("verify", folder, "--part", f"1/{parts}"),
                    generate(folder, shards, "--part", f"2/{parts}")]
        part, verify, last = (len(calls_on(tracer, folder, ratesynth.command(*command)))
                              for command in commands)
        print(f"{shards} shards: a part {part}, its verify {verify}, the last part {last}")
        counts.append((part, verify))
        assert ratesynth.inspect(folder)["complete"]
        assert last < part + 1.7 * shards
        shutil.rmtree(folder)
    for few, many in zip(*counts):
        assert many < 1.1 * few


def test_a_shard_costs_one_sync(ratesynth, tracer, tmp_path):
    syncs = [calls_on(tracer, tmp_path / str(shards),
                      ratesynth.command(*generate(tmp_path / str(shards), shards))).count("fsync")
             for shards in (10, 30)]
    assert syncs[1] - syncs[0] == 20


def test_the_last_part_finishes_although_files_were_lost_meanwhile(ratesynth, tmp_path):
    ratesynth(*generate(tmp_path / "whole", 8))
    folder = tmp_path / "parts"

    def run_part(part):
        return ratesynth(*generate(folder, 8, "--part", part)).stdout

    assert "has 2 of 8 shards" in run_part("0/4")
    assert "has 6 of 8 shards" in run_part("1/2")
    (folder / "shard-00005.csv").unlink()
    assert "has 7 of 8 shards" in run_part("1/4")
    assert "8 users" in run_part("2/4")
    assert contents_of(folder) == contents_of(tmp_path / "whole")

    for shard in (0, 7):
        (folder / f"shard-0000{shard}.csv").unlink()
    assert "has 7 of 8 shards" in run_part("3/4")
    assert not (folder / "manifest.json").exists()
    run_part("0/4")
    assert contents_of(folder) == contents_of(tmp_path / "whole")
