"""Jobs that are killed, signalled, starved of disk or run twice: nothing unfinished may pass as
complete, and the same command must then give the undisturbed files."""

import os
import random
import resource
import signal
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

from harness import BINARY, PIPE, Program, finish, run, start
from job_support import FIT, contents, shard_identities, wait_until

KILLS = int(os.environ.get("RATESYNTH_KILLS", "4"))
FORMS = {
    "hdf5": ["--users", "240K", "--shard-users", "4000"],
    "compressed": ["--users", "120K", "--shard-users", "2000", "--compress", "--leave-one-out"],
    "csv": ["--users", "120K", "--shard-users", "2000", "--format", "csv", "--leave-one-out"],
}


class Job:
    """One generate command, with what it writes when left alone."""

    def __init__(self, model, flags, folder):
        self.arguments = ["generate", model, *flags]
        run(*self.command(folder))
        self.expected = contents(folder)
        self.bytes = sum(path.stat().st_size for path in folder.iterdir())

    def command(self, folder, ranks=1):
        return Program().command(*self.arguments, "--out", folder, ranks=ranks > 1 and ranks)

    def check_unfinished(self, folder):
        assert not (folder / "manifest.json").exists()
        run(BINARY, "verify", folder, status=1)

    def check_resumes(self, folder, ranks=1, prefix=(), view=None):
        """`view` is the test's own path to the folder, if that differs."""
        view = view or folder
        finished = shard_identities(view)
        run(*prefix, *self.command(folder, ranks))
        assert contents(view) == self.expected
        # A rank may have been stopped between a shard's rename and its record.
        assert len(finished.items() - shard_identities(view).items()) <= 2


@pytest.fixture(scope="module")
def jobs(sample_model, tmp_path_factory):
    return {name: Job(sample_model, flags, tmp_path_factory.mktemp(name) / "out")
            for name, flags in FORMS.items()}


def children(process):
    listed = run("pgrep", "--parent", process.pid, status=None).stdout
    return [int(pid) for pid in listed.split()]


def wait_for_a_shard(folder):
    wait_until(lambda: any(folder.glob("shard-*")), "a shard is written", pause=0.001)


def start_gently(*command):
    """At a low priority, so that a busy machine does not let it finish before the test acts."""
    return start(*command, preexec_fn=lambda: os.nice(19))


def kill_at_random(job, folder, choices):
    """SIGKILLs a lone process, one rank of two or a whole job. Says whether it struck in time."""
    ranks = choices.choice([1, 2])
    process = start(*job.command(folder, ranks))
    # The moment is set by progress, so that start-up, every shard and the end all get their share.
    shards = choices.choice([-1, 0, 59, 60, *choices.sample(range(60), 6)])
    wait_until(lambda: process.poll() is not None or shards < 0
               or folder.exists() and len(list(folder.glob("shard-*"))) >= shards,
               "the job gets there", pause=0.001)
    victims = [process.pid] if process.poll() is None else []
    if ranks == 2 and victims:
        wait_until(lambda: len(children(process)) == 2 or process.poll() is not None,
                   "the ranks start", pause=0.001)
        pids = children(process)
        victims = choices.choice([pids[:1], pids[1:], pids + victims])
    time.sleep(choices.uniform(0, 0.002))
    for pid in victims:
        with suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)
    result = finish(process, status=None)
    assert result.returncode not in (-signal.SIGSEGV, -signal.SIGABRT), result.stderr
    return result.returncode != 0


def test_a_job_killed_at_any_moment_resumes_to_the_same_files(jobs, tmp_path):
    choices = random.Random(1)
    kills = 0
    for attempt in range(10 * KILLS):
        job, folder = list(jobs.values())[attempt % len(jobs)], tmp_path / str(attempt)
        # The job that resumes is sometimes killed as well.
        for _ in range(choices.choice([1, 2])):
            kills += kill_at_random(job, folder, choices)
            if (folder / "manifest.json").exists():
                run(BINARY, "verify", folder)
                break
            job.check_unfinished(folder)
        job.check_resumes(folder, ranks=choices.choice([1, 1, 3]))
        run("rm", "-r", folder)
        if kills >= KILLS:
            break
    assert kills >= KILLS


@pytest.mark.parametrize("number, ranks", [(signal.SIGTERM, 1), (signal.SIGUSR1, 1),
                                           (signal.SIGUSR1, 2)])
def test_a_signal_stops_the_job_with_status_75(jobs, tmp_path, number, ranks):
    job, folder = jobs["compressed"], tmp_path / "out"
    process = start_gently(*job.command(folder, ranks))
    wait_for_a_shard(folder)
    process.send_signal(number)
    finish(process, status=75)
    job.check_unfinished(folder)
    job.check_resumes(folder)


def limit_file_size(size):
    return lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


@pytest.mark.parametrize("form", FORMS)
def test_a_file_size_limit_is_an_error(jobs, tmp_path, form):
    job, folder = jobs[form], tmp_path / "out"
    for size in [0, 3000, job.bytes // 120]:
        result = run(*job.command(folder), status=1, preexec_fn=limit_file_size(size))
        assert "too large" in result.stderr
        job.check_unfinished(folder)
    job.check_resumes(folder)


def test_a_file_size_limit_leaves_no_model(tmp_path):
    run(BINARY, "fit", *FIT, "--out", tmp_path / "model.h5", status=1,
        preexec_fn=limit_file_size(4000))
    assert not list(tmp_path.iterdir())


@contextmanager
def small_disk(folder, size):
    """Mounts a private disk. Yields what to put before a command that uses it, and a path to it."""
    user = [] if os.geteuid() == 0 else ["--user", "--map-root-user"]
    script = 'mount -t tmpfs -o size="$1" disk "$2" && echo mounted && read -r _'
    with start("unshare", *user, "--mount", "sh", "-c", script, "-", size, folder,
               stdin=PIPE) as holder:
        if holder.stdout.readline() != "mounted\n":
            pytest.skip("a small disk needs a mount namespace, which this machine does not allow")
        enter = ["nsenter", f"--target={holder.pid}", "--mount"]
        yield (enter + (["--user", "--preserve-credentials"] if user else []),
               Path(f"/proc/{holder.pid}/root{folder}"))


@pytest.mark.parametrize("form", FORMS)
def test_a_disk_that_fills_in_mid_run_is_an_error(jobs, tmp_path, form):
    job, folder = jobs[form], tmp_path / "out"
    with small_disk(tmp_path, 2 * job.bytes) as (enter, disk):
        process = start_gently(*enter, *job.command(folder))
        wait_for_a_shard(disk / "out")
        process.send_signal(signal.SIGSTOP)
        with (disk / "filler").open("wb") as filler:
            free = os.statvfs(disk)
            os.posix_fallocate(filler.fileno(), 0, free.f_bavail * free.f_frsize - job.bytes // 25)
        process.send_signal(signal.SIGCONT)

        assert "No space left" in finish(process, status=1).stderr
        assert not (disk / "out/manifest.json").exists()
        run(*enter, BINARY, "verify", folder, status=1)
        (disk / "filler").unlink()
        job.check_resumes(folder, prefix=enter, view=disk / "out")


def test_a_run_too_large_for_the_disk_does_not_start(jobs, tmp_path):
    job = jobs["hdf5"]
    with small_disk(tmp_path, job.bytes // 2) as (enter, disk):
        assert "free" in run(*enter, *job.command(tmp_path / "out"), status=1).stderr
        assert not list(disk.glob("out/shard-*"))


def test_the_same_job_started_three_times_writes_one_dataset(jobs, tmp_path):
    job, folder = jobs["csv"], tmp_path / "out"
    for process in [start(*job.command(folder, ranks)) for ranks in (2, 1, 1)]:
        finish(process)
    assert contents(folder) == job.expected


def test_of_two_different_jobs_on_one_folder_one_is_refused(sample_model, tmp_path):
    commands = [[BINARY, "generate", sample_model, "--users", "20K", "--shard-users", "1000",
                 "--seed", seed, "--out"] for seed in (1, 2)]
    expected = []
    for number, command in enumerate(commands):
        run(*command, tmp_path / f"alone-{number}")
        expected.append(contents(tmp_path / f"alone-{number}"))
    for attempt in range(5):
        folder = tmp_path / str(attempt)
        processes = [start(*command, folder) for command in commands]
        statuses = [finish(process, status=None).returncode for process in processes]
        assert sorted(statuses) == [0, 1]
        assert contents(folder) == expected[statuses.index(0)]


def test_parts_that_finish_together_write_one_manifest(sample_model, tmp_path):
    job = Job(sample_model, ["--users", "6000", "--shard-users", "1000"], tmp_path / "alone")
    for attempt in range(max(5, KILLS)):
        folder = tmp_path / str(attempt)
        for process in [start(*job.command(folder), "--part", f"{part}/6") for part in range(6)]:
            finish(process)
        assert contents(folder) == job.expected


def test_a_missing_part_is_named(sample_model, tmp_path):
    job = Job(sample_model, ["--users", "6000", "--shard-users", "1000"], tmp_path / "alone")
    folder = tmp_path / "out"
    for part in ["0/3", "2/3"]:
        run(*job.command(folder), "--part", part)
    result = run(BINARY, "verify", folder, status=1)
    assert "1/3" in result.stderr
    job.check_resumes(folder)
