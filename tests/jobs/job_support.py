"""What the tests of jobs/ share."""

import hashlib
import json
import random
import sys
import time

from harness import CHECKOUT

JOBS = CHECKOUT / "jobs"
SITES = CHECKOUT / "cluster-configs"
SAMPLE = JOBS / "sample-ratings.csv"
# These make the `sample_model` fixture's model.
FIT = [SAMPLE, "--threshold", "3", "--method", "paper", "--min-users", "1", "--clusters", "16"]

sys.path.insert(0, str(JOBS))


def wait_until(condition, what, seconds=180, pause=0.1):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting until {what}"
        time.sleep(pause)
    return result


def manifest(folder):
    return json.loads((folder / "manifest.json").read_text())


def contents(folder):
    """A digest of every file, hidden ones too, so that leftovers count as a difference."""
    return {
        str(path.relative_to(folder)): path.is_file() and hashlib.sha1(path.read_bytes()).digest()
        for path in folder.rglob("*")
    }


def shard_identities(folder):
    """These change when a shard is written again."""
    statuses = {path.name: path.stat() for path in folder.glob("shard-*")}
    return {name: (status.st_ino, status.st_mtime_ns) for name, status in statuses.items()}


def write_guilds(folder):
    """Users have two or three items, mostly of their guild's shelf, and buy the cheap ones.

    Returns the arguments of a fit in that folder.
    """
    draw = random.Random(1)
    events = [(user, 4 * place + (user if draw.random() < 0.8 else draw.randrange(4)) % 4)
              for user in range(2000) for place in draw.sample(range(12), draw.randint(2, 3))]
    for name, lines in {
        "log.csv": ["user,item,type", *(f"{user},{item},{'buy' if item < 24 else 'view'}"
                                        for user, item in events)],
        "my users.csv": ["user,guild", *(f"{user},g{user % 4}" for user in range(2000))],
        "items.csv": ["item,shelves,price", *(f"{item},all|s{item % 4},{item}"
                                              for item in range(48))],
    }.items():
        (folder / name).write_text("\n".join(lines) + "\n")
    return ["log.csv", "--user-table", "my users.csv", "--item-table", "items.csv"]


def write_site(path, base, **settings):
    """A site file that is a shipped one with some settings changed."""
    lines = [f"{name}='{value}'\n" for name, value in settings.items()]
    path.write_text((SITES / base).read_text() + "".join(lines))
    return path
