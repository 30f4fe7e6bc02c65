"""Jobs that span three hosts, and a rank that is slow or lost."""
import os
import time
from pathlib import Path

import pytest

from harness import ENVIRONMENT, PUBLISHED, finish, run, start

HOSTS = Path(__file__).with_name("three-hosts.sh")
IMPATIENT = ENVIRONMENT | {"RATESYNTH_SILENCE": "4"}


@pytest.fixture(scope="module")
def hosts():
    if run(HOSTS, "true", status=None).returncode:
        pytest.skip("several hosts need namespaces, root and iproute2")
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


def wait_for_reading(job):
    assert any(line.startswith("reference:") for line in job.stderr)


def test_a_slow_rank_is_not_taken_for_lost(ratesynth, sample, tmp_path):
    pipe, command = held_up_command(ratesynth, sample, tmp_path, ranks=2)
    job = start(*command, env=IMPATIENT)
    wait_for_reading(job)
    time.sleep(6)
    with open(pipe, "w"):
        pipe.unlink()
    finish(job)


def test_a_lost_link_ends_the_job(ratesynth, hosts, sample, tmp_path):
    _, command = held_up_command(ratesynth, sample, tmp_path, ranks=6)
    # Once the ranks have ended, mpirun waits until TCP gives up on its own helper.
    script = ('echo 4 >/proc/sys/net/ipv4/tcp_retries2; '
              '(read -r && on host3 ip link set eth0 down) <&0 & exec "$@" </dev/null')
    read_end, write_end = os.pipe()
    job = start(hosts, "bash", "-c", script, "bash", *command, env=IMPATIENT, stdin=read_end)
    wait_for_reading(job)
    os.write(write_end, b"now\n")
    result = finish(job, status=None)
    assert result.returncode != 0
    assert "error: rank 5 on host3 has been silent for 4 s" in result.stderr
