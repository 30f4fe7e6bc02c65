"""What matters on many nodes: the speed of `verify`, and the memory that a node's ranks take."""
import os
import re
import shutil
import signal
import subprocess
import time
from contextlib import suppress
from pathlib import Path

from workbench import MILLION_ITEM_SCALE, Workbench, seconds_in


def read_seconds(folder: Path) -> float:
    """Of read(2) into one buffer that stays in cache."""
    piece = bytearray(1 << 18)
    start = time.perf_counter()
    for path in folder.iterdir():
        with open(path, "rb", buffering=0) as file:
            while file.readinto(piece):
                pass
    return time.perf_counter() - start


def verify(bench: Workbench) -> None:
    for name, users in (("ml-1m", "5M"), ("ml-1m ratings", "1.5M"), ("gowalla", "12M")):
        folder = bench.tmpfs / "verified"
        bench.ratesynth("generate", bench.model(name), "--users", users, "--out", folder)
        megabytes = bench.inspect(folder)["totals"]["bytes"] / 1e6
        seconds = bench.medians({"ours": lambda: bench.ratesynth("verify", folder).seconds,
                                 "read": lambda: read_seconds(folder)})
        shutil.rmtree(folder)
        bench.report(f"verify {name} / plain read", megabytes / seconds["ours"],
                     megabytes / seconds["read"], "MB/s", 0.5)


def ranks_of(launcher: int) -> list[str]:
    return Path(f"/proc/{launcher}/task/{launcher}/children").read_text().split()


def proportional_megabytes(launcher: int) -> float:
    rollups = "".join(Path(f"/proc/{pid}/smaps_rollup").read_text() for pid in ranks_of(launcher))
    return sum(map(int, re.findall(r"^Pss: +(\d+)", rollups, re.M))) * 1024 / 1e6


def summed_megabytes(bench: Workbench, model: Path, ranks: int) -> float:
    """The ranks' proportional set sizes, once each has finished a shard."""
    folder = bench.tmpfs / "held"
    command = ["mpirun", "--allow-run-as-root", "--oversubscribe", "-n", ranks, bench.binary,
               "generate", model, "--users", "20M", "--shard-users", "50K", "--out", folder]
    with subprocess.Popen([str(word) for word in command], stderr=subprocess.DEVNULL) as job:
        while not all((folder / f"shard-{rank:05}.h5").exists() for rank in range(ranks)):
            if job.poll() is not None:
                raise SystemExit(f"{command} ended early")
            time.sleep(0.02)
        megabytes = proportional_megabytes(job.pid)
        for pid in ranks_of(job.pid):
            os.kill(int(pid), signal.SIGUSR1)
    shutil.rmtree(folder)
    return megabytes


def node_memory(bench: Workbench) -> None:
    """A rank's fixed cost is what it takes with ML-1M's model, whose tables are small."""
    for method in ("paper", "latent", "links"):
        one, eight = (summed_megabytes(bench, bench.model("million items", method), ranks)
                      - summed_megabytes(bench, bench.model("ml-1m", method), ranks)
                      for ranks in (1, 8))
        bench.report(f"memory of a million items, {method}, 8 ranks / 1", eight, one, "MB",
                     at_most=2)


def cost_of_fit(bench: Workbench, ranks: int, *arguments: object) -> tuple[float, float]:
    """The highest sum of the ranks' proportional set sizes that is seen, and their summed
    processor time between waits."""
    command = ["mpirun", "--allow-run-as-root", "--oversubscribe", "-n", ranks, bench.binary, "fit",
               *arguments, "--out", bench.tmpfs / "fit.h5", "--overwrite"]
    peak, log = 0.0, bench.tmpfs / "fit.log"
    with open(log, "w") as file, subprocess.Popen(list(map(str, command)), stdout=file,
                                                  stderr=file) as job:
        while job.poll() is None:
            with suppress(OSError):
                peak = max(peak, proportional_megabytes(job.pid))
            time.sleep(0.05)
    if job.returncode != 0:
        raise SystemExit(log.read_text())
    return peak, seconds_in(r"ranks?, with", log.read_text())


def fit_memory(bench: Workbench) -> None:
    """2 million rows with 100,000 items, and 10 million with a million. A rank may take 25 MB."""
    for users, scale in ((21_000, MILLION_ITEM_SCALE // 10), (105_000, MILLION_ITEM_SCALE)):
        reference = bench.made_reference(users, scale)
        for flags in (("--method", "paper"), ("--method", "latent"), ("--method", "links"),
                      ("--epsilon", "1")):
            one, eight = (cost_of_fit(bench, ranks, reference, *flags) for ranks in (1, 8))
            work = f"of fit, {users:,} users, {' '.join(flags)}, 8 ranks / 1"
            bench.report(f"time {work}", eight[1], one[1], "s", at_most=1.3)
            bench.report(f"memory {work}", eight[0] - 8 * 25, one[0], "MB", at_most=1.5)
