"""The speed of the Python package's `read`, and the memory of training from a model."""
import os
import subprocess
import sys
import time
import warnings
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import baselines
from workbench import Workbench

USERS_AT_ONCE = 100_000
USERS = 1_000_000


def dataset(bench: Workbench, method: str) -> Any:
    sys.path.insert(0, str(bench.binary.parent / "python"))
    import ratesynth
    warnings.filterwarnings("ignore", ".*single user")
    data = ratesynth.load(bench.model("ml-1m", method)).dataset(users=10**9)
    data.read(0, 1)
    return data


def read_rate(data: Any, at_once: int = USERS_AT_ONCE, threads: int = 1) -> float:
    """Millions of interactions a second, with each thread reading `USERS` users of its own."""
    def read(thread: int) -> int:
        starts = range(thread * USERS, (thread + 1) * USERS, at_once)
        return sum(data.read(start, start + at_once).nnz for start in starts)

    start = time.perf_counter()
    with ThreadPoolExecutor(threads) as pool:
        interactions = sum(pool.map(read, range(threads)))
    return interactions / (time.perf_counter() - start) / 1e6


def speed(bench: Workbench) -> None:
    # The package takes the widest path.
    path, share = [*bench.vector_paths(), ("scalar", 1)][0]
    targets = {"paper": 220 * share, "latent": 65 * share}
    contenders = {"numpy": lambda: baselines.numpy_loop_rate(bench.model("ml-1m")) / 1e6}
    for method in targets:
        rate = partial(read_rate, dataset(bench, method))
        contenders |= {method: rate, f"{method} small": partial(rate, 512),
                       f"{method} threads": partial(rate, threads=2)}
    rates = bench.medians(contenders)
    for method, target in targets.items():
        work, rate_at_once = f"Python read, {method}, {path},", rates[method]
        bench.report(f"{work} ML-1M / NumPy loop", rate_at_once, rates["numpy"], "M/s", target)
        bench.report(f"{work} 100,000 users at a time / 512", rate_at_once,
                     rates[f"{method} small"], "M/s", at_most=1.5)
        bench.report(f"{work} 2 threads / 1", rates[f"{method} threads"], rate_at_once, "M/s", 1.8)


def training_peak(bench: Workbench, users: str, steps: int) -> float:
    """Megabytes, of the larger of two ranks."""
    command = [sys.executable, Path(__file__).resolve().parents[2] / "jobs/train.py",
               bench.model("ml-1m"), "--users", users, "--steps", steps, "--shuffle-batches",
               "--factors", 8, "--batch-users", 64, "--test-users", 100,
               "--rendezvous", f"file://{bench.tmpfs}/meeting-{users}"]
    environment = {**os.environ, "PYTHONPATH": str(bench.binary.parent / "python"),
                   "WORLD_SIZE": "2", "GLOO_SOCKET_IFNAME": "lo", "OMP_NUM_THREADS": "1"}
    ranks = [subprocess.Popen(["time", "-f", "%M", *map(str, command)], text=True,
                              env={**environment, "RANK": rank}, stdout=subprocess.DEVNULL,
                              stderr=subprocess.PIPE) for rank in "01"]
    errors = [rank.communicate()[1] for rank in ranks]
    if any(rank.returncode for rank in ranks):
        raise SystemExit("".join(errors))
    return max(int(text.split()[-1]) for text in errors) * 1024 / 1e6


def training_memory(bench: Workbench) -> None:
    bench.report("train, 2,000 steps of 1B users / 200 of 100K", training_peak(bench, "1B", 2000),
                 training_peak(bench, "100K", 200), "MB", at_most=1.1)
