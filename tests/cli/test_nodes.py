"""Launchers, a job's memory limit, and what the ranks of a node share."""
import os
import re
import signal
import time
from collections import Counter
from pathlib import Path

import pytest

from datasets import contents_of
from harness import PUBLISHED, finish, mpirun, run, start

# What MPICH's mpiexec tells each of four processes. Open MPI does not read it.
FOREIGN_LAUNCH = {"PMI_RANK": "1", "PMI_SIZE": "4", "OMPI_MCA_ess_singleton_isolated": "1"}


@pytest.mark.parametrize("announced", [FOREIGN_LAUNCH, {"MV2_COMM_WORLD_RANK": "3"}])
def test_a_launcher_that_does_not_match_is_refused(ratesynth, sample_model, tmp_path, announced):
    command = ("generate", sample_model, "--users", 10, "--out", tmp_path / "dataset")
    errors = ratesynth(*command, environment=announced, status=1).stderr
    assert "started 4 processes, but MPI joined only 1" in errors and "RATESYNTH_ALONE" in errors
    assert not list(tmp_path.iterdir())
    ratesynth(*command, environment={**announced, "RATESYNTH_ALONE": "1"})


def test_an_allocation_is_not_a_launch(ratesynth, sample_model):
    ratesynth("inspect", sample_model, environment={"SLURM_NTASKS": "64", "SLURM_PROCID": "0"})
    ratesynth("inspect", sample_model, environment={"SLURM_STEP_NUM_TASKS": "1"})
    ratesynth("inspect", sample_model, environment={"SLURM_STEP_NUM_TASKS": "8"}, ranks=2)


def test_each_task_can_run_a_command_of_its_own(ratesynth, sample_model, tmp_path):
    command = ratesynth.command("generate", sample_model, "--users", 30, "--shard-users", 10)
    run(*command, "--out", tmp_path / "whole")
    run(*mpirun(3), "sh", "-c", 'RATESYNTH_ALONE=1 "$@" --part "$OMPI_COMM_WORLD_RANK/3"',
        "sh", *command, "--out", tmp_path / "parts")
    assert contents_of(tmp_path / "parts") == contents_of(tmp_path / "whole")


def in_folders_of_their_own(ratesynth, tmp_path, *arguments, prefix=(), setup=""):
    """Two ranks that see different files under one name."""
    for rank in "01":
        (tmp_path / rank).mkdir(exist_ok=True)
    script = f'{setup}cd "$OMPI_COMM_WORLD_RANK" && exec "$@"'
    return run(*mpirun(2), *prefix, "sh", "-c", script, "sh", *ratesynth.command(*arguments),
               cwd=tmp_path, status=1).stderr


def test_ranks_must_share_the_output_folder(ratesynth, sample_model, tmp_path):
    (tmp_path / "1/out").mkdir(parents=True)
    errors = in_folders_of_their_own(ratesynth, tmp_path, "generate", sample_model, "--users", 9,
                                     "--out", "out")
    assert "error: out is not the folder that rank 0 has claimed" in errors
    assert not list(tmp_path.glob("*/out/shard-*"))


def test_an_error_names_its_host_in_a_job_of_several(ratesynth, sample_model, tmp_path):
    if run("unshare", "--uts", "true", status=None).returncode:
        pytest.skip("a host name of its own needs a namespace, which this machine forbids")
    errors = in_folders_of_their_own(
        ratesynth, tmp_path, "generate", sample_model, "--users", 9, "--out", "out",
        prefix=("unshare", "--uts"), setup='hostname "node$OMPI_COMM_WORLD_RANK" && ')
    assert "error: on node1: out is not the folder" in errors


def under_cgroup(tmp_path, limit, version="0::/slurm/job/task"):
    """The start of a command in a mount namespace with a pretended cgroup, whose parent has the
    limit."""
    private = ("unshare", "--user", "--map-root-user", "--mount")
    if run(*private, "true", status=None).returncode:
        pytest.skip("pretending a cgroup needs a mount namespace, which this machine forbids")
    (tmp_path / "cgroup").write_text(version + "\n")
    for folder, name in [("slurm/job", "memory.max"),
                         ("memory/slurm/job", "memory.limit_in_bytes")]:
        (tmp_path / folder / "task").mkdir(parents=True)
        (tmp_path / folder / name).write_text(f"{limit}\n")
    (tmp_path / "slurm/job/task/memory.max").write_text("max\n")
    script = ('mount --bind "$0" /sys/fs/cgroup && mount --bind "$0/cgroup" /proc/$$/cgroup && '
              'exec "$@"')
    return (*private, "sh", "-c", script, tmp_path)


@pytest.mark.parametrize("version", ["0::/slurm/job/task", "7:memory:/slurm/job/task"])
@pytest.mark.parametrize("method", ["paper", "latent", "links"])
def test_too_many_clusters_for_the_jobs_cgroup_are_refused(
        ratesynth, sample, tmp_path, method, version):
    errors = run(*under_cgroup(tmp_path, 1_000_000, version), *ratesynth.command(
        "fit", sample, "--method", method, "--clusters", 1000, "--out", tmp_path / "model.h5"),
        status=1).stderr
    assert re.search(r"1,000 clusters need .* this job has 1(.00)? MB.* lower --clusters", errors)


@pytest.mark.parametrize("flags", [(), ("--method", "paper"), ("--epsilon", 1)])
def test_a_fit_that_cannot_fit_names_the_ranks_that_would(ratesynth, sample, tmp_path, flags):
    command = ratesynth.command("fit", sample, *flags, "--out", tmp_path / "model.h5")
    errors = run(*mpirun(3), *under_cgroup(tmp_path, 28_000_000), *command, status=1).stderr
    assert re.search(r"needs at least 3\d.* this job has 28.* at most 2 ranks a node", errors)


def test_the_ranks_of_a_node_map_one_copy_of_a_large_model(ratesynth, tmp_path):
    ratings, model, folder = tmp_path / "train.txt", tmp_path / "model.h5", tmp_path / "dataset"
    ratings.write_text("".join(f"{user} {' '.join(map(str, range(user, 400_000, 2000)))}\n"
                               for user in range(2000)))
    ratesynth("fit", ratings, *PUBLISHED, "--layout", "adjacency", "--clusters", 2, "--out", model)
    generate = ("generate", model, "--users", "1M", "--shard-users", 100, "--format", "csv",
                "--item-ids", "--out")
    job = start(*ratesynth.command(*generate, folder, ranks=3))
    while not (folder / "shard-00002.csv").exists():
        assert job.poll() is None, finish(job, status=None).stderr
        time.sleep(0.01)
    segments = []
    for pid in run("pgrep", "--parent", job.pid).stdout.split():
        maps = Path(f"/proc/{pid}/maps").read_text()
        segments.append(Counter())
        for begin, end, number in re.findall(r"^(\w+)-(\w+) \S+ \S+ \S+ (\d+) +/SYSV", maps, re.M):
            segments[-1][number] += int(end, 16) - int(begin, 16)
        os.kill(int(pid), signal.SIGUSR1)
    finish(job, status=75)
    assert segments == 3 * segments[:1]
    assert sum(segments[0].values()) > 0.9 * model.stat().st_size

    ratesynth(*generate, tmp_path / "alone", "--part", "2/10000")
    assert (tmp_path / "alone/shard-00002.csv").read_bytes() == (
        folder / "shard-00002.csv").read_bytes()
