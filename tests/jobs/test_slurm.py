"""The shipped scripts and the generic site file, on a real Slurm with two nodes."""

import csv
import json
import sys
import tempfile
from pathlib import Path

import pytest

from harness import BINARY, run
from job_support import (FIT, JOBS, contents, manifest, shard_identities, wait_until, write_guilds,
                         write_site)
from slurm_cluster import SlurmCluster

TWO_NODES = "--nodes=2 --ntasks-per-node=1 --time=20"
GENERATE = ["--users", "20K", "--shard-users", "3000", "--leave-one-out"]

# Stands in for the binary. On its first try it freezes once its first shard is written, until
# SIGUSR1 is pending, so the warning finds it in mid-run however fast the machine is.
SLOW_BINARY = """#!/bin/bash
if [[ $1 == generate && $SLURM_JOB_ID && -z $SLURM_RESTART_COUNT && $SLURM_ARRAY_TASK_ID != 0 ]]
then
  (
    trap '' USR1
    until [[ -e '{first_shard}' ]]; do sleep 0.002; done
    kill -STOP $$
    until (( 0x$(sed -n 's/^ShdPnd:\\s*//p' /proc/$$/status) & 0x200 )); do sleep 0.2; done
    kill -CONT $$
  ) &
fi
exec '{binary}' "$@"
"""

# Stands in for the binary. Its last rank dies, as if of too little memory.
DYING_BINARY = """#!/bin/bash
if [[ $PMIX_RANK == 1 ]]; then kill -KILL $$; fi
exec '{binary}' "$@"
"""

# Stands in for the binary. It refuses a fit until the job has asked for its memory.
HUNGRY_BINARY = """#!/bin/bash
if [[ $1 == fit && $SLURM_JOB_ID && ${{SLURM_MEM_PER_NODE:-0}} != 6300 ]]; then
  echo 'error: the fit needs at least 4.2 GB on a node, where this job has 2 GB of memory' >&2
  exit 1
fi
exec '{binary}' "$@"
"""

# Stands in for the binary. It fails unless the barrier that MPI_Init relies on waits for all ranks.
BARRIER_BINARY = """#!{python}
import ctypes, os, pathlib, sys, time
if "PMIX_RANK" not in os.environ:
    os.execv("{binary}", sys.argv)
pmix = ctypes.CDLL("libpmix.so.2")
assert pmix.PMIx_Init(None, None, 0) == 0
if os.environ["PMIX_RANK"] == "0":
    time.sleep(1)
    pathlib.Path("arrived").touch()
assert pmix.PMIx_Fence(None, 0, None, 0) == 0
assert pathlib.Path("arrived").exists()
pmix.PMIx_Finalize(None, 0)
"""


@pytest.fixture(scope="module")
def slurm():
    # Not pytest's folder, which is private and makes too long a path for a socket.
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        cluster = SlurmCluster(Path(folder), BINARY.parent / "slurm")
        if obstacle := cluster.obstacle():
            pytest.skip(obstacle)
        if cluster.missing_programs() and BINARY.parent.name == "build-conda":
            pytest.skip("tests/run.sh --conda does not fetch Slurm")
        assert not cluster.missing_programs(), "tests/run.sh provides these on Debian and Ubuntu"
        with cluster:
            yield cluster


def submit(slurm, folder, *arguments, status=0, **settings):
    """Submits into FOLDER/run and returns each stage's job id."""
    folder.mkdir(exist_ok=True)
    site = {f"{stage}_RESOURCES": TWO_NODES for stage in ["FIT", "GENERATE", "VERIFY", "TRAIN"]}
    site.update(PARTITION="compute", SCRATCH_FOLDER=folder, PYTHON=sys.executable,
                PART_RESOURCES="--ntasks=1 --time=20", SCALING_RESOURCES=TWO_NODES)
    write_site(folder / "site.conf", "slurm.conf", **{**site, **settings})
    result = slurm.run(JOBS / "submit.sh", "--site", "site.conf", "--name", "run", *arguments,
                       cwd=folder)
    assert result.returncode == status, result.stderr
    return dict(line.split() for line in result.stdout.splitlines())


def logs(folder, stage=""):
    return "".join(path.read_text() for path in sorted(folder.glob(f"run/logs/{stage}*")))


def expect_success(slurm, jobs, folder):
    for job in jobs.values():
        assert set(slurm.final_states(job)) == {"COMPLETED"}, logs(folder) + slurm.log_tail()


def stand_in(folder, script, **values):
    path = folder / "stand-in"
    path.write_text(script.format(binary=BINARY, python=sys.executable, **values))
    path.chmod(0o755)
    return path


def undisturbed(model, folder, flags):
    run(BINARY, "generate", model, *flags, "--out", folder)
    return contents(folder)


def test_the_chain_goes_from_ratings_to_a_trained_recommender(slurm, sample_model, tmp_path):
    pytest.importorskip("torch")
    folder = tmp_path / "100%j of a $HOME; *"
    folder.mkdir()
    (folder / "my ratings.csv").symlink_to(FIT[0])
    jobs = submit(slurm, folder, "--fit", "my ratings.csv", *FIT[1:], "--generate", *GENERATE,
                  "--train", "--test-users", "2000", "--factors", "16")

    assert list(jobs) == ["fit", "generate", "verify", "train"]
    expect_success(slurm, jobs, folder)
    assert slurm.field(jobs["generate"], "NodeList") == "left,right"
    assert contents(folder / "run/dataset") == undisturbed(sample_model, tmp_path / "a", GENERATE)
    metrics = json.loads((folder / "run/training/metrics.json").read_text())
    assert metrics["ranks"] == 2
    assert metrics["recall"] > metrics["popular_recall"] > 0


def test_the_chain_goes_from_events_to_a_trained_sequential_model(slurm, tmp_path):
    pytest.importorskip("torch")
    walks = [f"{user},{(user + step) % 97},{1_600_000_000 + 999 * user + step}\n"
             for user in range(400) for step in range(6)]
    (tmp_path / "log.csv").write_text("user,item,timestamp\n" + "".join(walks))
    jobs = submit(slurm, tmp_path, "--fit", "log.csv", "--method", "auto", "--keep-times",
                  "--generate", "--users", "10K", "--leave-one-out",
                  "--train", "--model", "sasrec", "--factors", "16", "--history", "5")
    expect_success(slurm, jobs, tmp_path)
    metrics = json.loads((tmp_path / "run/training/metrics.json").read_text())
    assert metrics["ranks"] == 2
    assert metrics["ndcg"] > 2 * metrics["popular_ndcg"] > 0


def test_the_chain_goes_from_a_whole_log_to_two_trained_towers(slurm, tmp_path):
    pytest.importorskip("torch")
    jobs = submit(slurm, tmp_path, "--fit", *write_guilds(tmp_path), "--keep-columns", "type",
                  "--method", "paper", "--clusters", "4", "--generate", "--users", "8K",
                  "--leave-one-out", "--train", "--model", "two-tower", "--factors", "16",
                  "--top", "10", "--batch-users", "100")
    expect_success(slurm, jobs, tmp_path)
    metrics = json.loads((tmp_path / "run/training/metrics.json").read_text())
    assert metrics["ranks"] == 2 and metrics["tasks"]["type"]["accuracy"] > 0.7
    assert metrics["recall"] > 2 * metrics["popular_recall"] > 0


def test_an_array_makes_the_same_dataset(slurm, sample_model, tmp_path):
    jobs = submit(slurm, tmp_path, "--model", sample_model, "--parts", "3", "--generate", *GENERATE,
                  LAUNCHER="mpirun")
    expect_success(slurm, jobs, tmp_path)
    assert len(slurm.states(jobs["generate"])) == 3
    assert contents(tmp_path / "run/dataset") == undisturbed(sample_model, tmp_path / "a", GENERATE)


def test_a_failed_stage_stops_the_chain(slurm, tmp_path):
    (tmp_path / "broken.csv").write_text("user,item\n")
    jobs = submit(slurm, tmp_path, "--fit", "broken.csv", "--generate", *GENERATE, "--train")
    states = [slurm.final_states(job) for job in jobs.values()]
    assert states == [["FAILED"], ["CANCELLED"], ["CANCELLED"], ["CANCELLED"]]
    assert logs(tmp_path, "fit").count("broken.csv") == 1
    assert not (tmp_path / "run/dataset").exists()


def test_a_dead_rank_ends_its_job(slurm, tmp_path):
    jobs = submit(slurm, tmp_path, "--fit", *FIT, "--generate", *GENERATE, SLURM_WAIT=1,
                  RATESYNTH_BINARY=stand_in(tmp_path, DYING_BINARY))
    states = [slurm.final_states(job) for job in jobs.values()]
    assert states == [["FAILED"], ["CANCELLED"], ["CANCELLED"]]


def test_a_fit_that_lacks_memory_requeues_itself_with_enough(slurm, tmp_path):
    jobs = submit(slurm, tmp_path, "--fit", *FIT, "--generate", *GENERATE,
                  RATESYNTH_BINARY=stand_in(tmp_path, HUNGRY_BINARY))
    wait_until(lambda: slurm.field(jobs["fit"], "Restarts") == "1"
               and slurm.field(jobs["fit"], "JobState") == "PENDING", "the fit is requeued")
    slurm.output(f"scontrol update JobId={jobs['fit']} StartTime=now+3")
    expect_success(slurm, jobs, tmp_path)
    assert "4.2 GB" in logs(tmp_path, "fit") and "with 6300 MB" in logs(tmp_path, "fit")


def test_ranks_wait_for_each_other_as_mpi_starts(slurm, tmp_path):
    jobs = submit(slurm, tmp_path, "--fit", *FIT,
                  RATESYNTH_BINARY=stand_in(tmp_path, BARRIER_BINARY))
    expect_success(slurm, jobs, tmp_path)


def test_a_refused_stage_withdraws_the_earlier_ones(slurm, tmp_path):
    jobs = submit(slurm, tmp_path, "--fit", *FIT, "--generate", *GENERATE, status=1,
                  FIT_RESOURCES="--hold", VERIFY_RESOURCES="--partition=absent")
    assert [slurm.final_states(job) for job in jobs.values()] == [["CANCELLED"], ["CANCELLED"]]


def submit_slow_job(slurm, folder, model, parts):
    """Returns its jobs and its flags once it is frozen, or about to be."""
    flags = ["--users", "200K", "--shard-users", "1000"]
    first_shard = folder / f"run/dataset/shard-{0 if parts == 1 else 100:05}.h5"
    folder.mkdir()
    binary = stand_in(folder, SLOW_BINARY, first_shard=first_shard)
    jobs = submit(slurm, folder, "--model", model, "--parts", parts, "--generate", *flags,
                  RATESYNTH_BINARY=binary, WARNING_SECONDS=240)
    wait_until(first_shard.exists, "the job has written a shard")
    return jobs, flags


def expect_requeue(slurm, job, folder):
    wait_until(lambda: slurm.field(job, "JobState") == "PENDING", f"{job} is requeued")
    assert not (folder / "run/dataset/manifest.json").exists()
    assert "Requeueing" in logs(folder, "generate")
    finished = shard_identities(folder / "run/dataset")
    # Spares the test the two minutes for which Slurm holds a requeued job. A node refuses
    # to start it again within the second in which it ended.
    slurm.output(f"scontrol update JobId={job} TimeLimit=20 StartTime=now+3")
    return finished


def test_a_job_near_its_time_limit_requeues_itself_and_finishes(slurm, sample_model, tmp_path):
    folder = tmp_path / "whole"
    jobs, flags = submit_slow_job(slurm, folder, sample_model, parts=1)
    # Slurm sends the warning itself, at its next look at the time limits.
    slurm.output(f"scontrol update JobId={jobs['generate']} TimeLimit=4")
    finished = expect_requeue(slurm, jobs["generate"], folder)

    expect_success(slurm, jobs, folder)
    assert slurm.field(jobs["generate"], "Restarts") == "1"
    assert finished.items() < shard_identities(folder / "run/dataset").items()
    assert contents(folder / "run/dataset") == undisturbed(sample_model, tmp_path / "a", flags)


def test_a_warned_array_task_requeues_only_itself(slurm, sample_model, tmp_path):
    folder = tmp_path / "array"
    jobs, _ = submit_slow_job(slurm, folder, sample_model, parts=2)
    first, last = (f"{jobs['generate']}_{part}" for part in (0, 1))
    assert slurm.final_states(first) == ["COMPLETED"]
    slurm.output(f"scancel --batch --signal=USR1 {last}")
    expect_requeue(slurm, last, folder)

    expect_success(slurm, jobs, folder)
    assert [slurm.field(task, "Restarts") for task in (first, last)] == ["0", "1"]
    assert manifest(folder / "run/dataset")["totals"]["users"] == 200_000


def test_a_cancelled_job_stays_cancelled(slurm, sample_model, tmp_path):
    folder = tmp_path / "cancelled"
    jobs, _ = submit_slow_job(slurm, folder, sample_model, parts=1)
    slurm.output(f"scancel {jobs['generate']}")
    assert [slurm.final_states(job) for job in jobs.values()] == [["CANCELLED"], ["CANCELLED"]]
    assert "Requeueing" not in logs(folder)


def test_the_scaling_job_times_each_rank_count(slurm, tmp_path):
    jobs = submit(slurm, tmp_path, "--fit", *FIT, "--scaling", "20k", "--format", "csv")
    expect_success(slurm, jobs, tmp_path)
    with (tmp_path / "run/scaling.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert [(row["test"], row["ranks"], row["users"]) for row in rows] == [
        ("strong", "1", "20000"), ("strong", "2", "20000"), ("weak", "1", "10000"),
        ("weak", "2", "20000"), ("fit", "1", ""), ("fit", "2", "")]
    for one, two, work in zip(rows[::2], rows[1::2], [1, 2, 1]):
        speedup = work * float(one["seconds"]) / float(two["seconds"])
        assert float(two["efficiency"]) == pytest.approx(speedup / 2, rel=0.02, abs=0.01)
    assert not list(tmp_path.glob("run/scaling.??????"))
