"""Jobs that span three hosts, and a rank that is slow or lost."""
import os
import time
from pathlib import Path

import pytest

from harness import ENVIRONMENT, PUBLISHED, finish, mpirun, run, start

HOSTS = Path(__file__).with_name("three-hosts.sh")
IMPATIENT = ENVIRONMENT | {"RATESYNTH_SILENCE": "4"}


@pytest.fixture(scope="module")
def hosts():
    if run(HOSTS, "true", status=None).returncode:
        pytest.skip("several hosts need namespaces, root and iproute2")
    assert set(run(HOSTS, *mpirun(5), "hostname").stdout.split()) == {"host1", "host2", "host3"}
    return HOSTS


@pytest.mark.parametrize("method", ["auto", "paper"])
def test_three_hosts_fit_the_bytes_that_one_rank_does(ratesynth, hosts, tmp_path, method):
    ratings = tmp_path / "ratings.csv"
    ratings.write_text("user,item\n" + "".join(
        f"{user},{2 * (user * step % 97) + side}\n"
        for user in range(150) for step in (1, 5, 11) for side in (0, 1)))
    command = ("fit", ratings, "--method", method, "--min-users", 1, "--out")
    ratesynth(*command, tmp_path / "alone.h5")
    run(hosts, *ratesynth.command(*command, tmp_path / "spread.h5", ranks=5))
    assert (tmp_path / "spread.h5").read_bytes() == (tmp_path / "alone.h5").read_bytes()


def held_up_command(ratesynth, sample, tmp_path, ranks):
    """Rank 0 waits at a pipe in the place of a saved phase, while the others wait for it."""
    pipe = tmp_path / ".model.h5.phases/cluster"
    pipe.parent.mkdir()
    os.mkfifo(pipe)
    return pipe, ratesynth.command("fit", sample, *PUBLISHED, "--clusters", 4,
                                   "--out", tmp_path / "model.h5", ranks=ranks)


def test_a_slow_rank_is_not_taken_for_lost(ratesynth, sample, tmp_path):
    pipe, command = held_up_command(ratesynth, sample, tmp_path, ranks=2)
    job = start(*command, env=IMPATIENT)
    assert any(line.startswith("reference:") for line in job.stderr)
    time.sleep(6)
    with open(pipe, "w"):
        pipe.unlink()
    finish(job)


def test_a_lost_link_ends_every_rank(ratesynth, hosts, sample, tmp_path):
    """mpirun itself may go on waiting for its helper on the lost host."""
    _, command = held_up_command(ratesynth, sample, tmp_path, ranks=6)
    script = """
        "$@" 2>errors &
        until grep -qs ^reference: errors; do kill -0 $! || exit 2; sleep 0.05; done
        on host3 ip link set eth0 down
        while grep -qs '(ratesynth) [^Z]' /proc/[0-9]*/stat; do
          ((SECONDS < 45)) || { ps ax; exit 1; }
          sleep 0.2
        done"""
    run(hosts, "bash", "-c", script, "bash", *command, env=IMPATIENT, cwd=tmp_path)
    assert b"on host3 has been silent for 4 s" in (tmp_path / "errors").read_bytes()
