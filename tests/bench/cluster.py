"""What matters on many nodes: the speed of `verify`, and the memory that a node's ranks take."""
import os
import re
import shutil
import signal
import subprocess
import time
from pathlib import Path

from workbench import Workbench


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
        pids = Path(f"/proc/{job.pid}/task/{job.pid}/children").read_text().split()
        rollups = "".join(Path(f"/proc/{pid}/smaps_rollup").read_text() for pid in pids)
        for pid in pids:
            os.kill(int(pid), signal.SIGUSR1)
    shutil.rmtree(folder)
    return sum(map(int, re.findall(r"^Pss: +(\d+)", rollups, re.M))) * 1024 / 1e6


def node_memory(bench: Workbench) -> None:
    """A rank's fixed cost is what it takes with ML-1M's model, whose tables are small."""
    for method in ("paper", "latent", "links"):
        one, eight = (summed_megabytes(bench, bench.model("million items", method), ranks)
                      - summed_megabytes(bench, bench.model("ml-1m", method), ranks)
                      for ranks in (1, 8))
        bench.report(f"memory of a million items, {method}, 8 ranks / 1", eight, one, "MB",
                     at_most=2)
