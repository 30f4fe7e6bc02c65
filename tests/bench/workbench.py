"""What the benchmarks share: timed runs of the binary, their inputs, and the table they print."""
import json
import os
import re
import shutil
import statistics
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Callable, Iterator, Optional
from unittest import mock

import baselines

REFERENCES = {
    "ml-1m": ("ml-1m/ratings.tsv", "--threshold", "3"),
    "lastfm": ("lastfm/user_artists.dat", "--threshold", "0"),
    "gowalla": ("gowalla/adjacency.txt", "--layout", "adjacency"),
    "beauty": ("beauty/reviews.csv.gz",),
    "beauty events": ("beauty/reviews.csv.gz", "--keep-times"),
    "ml-100k events": ("ml-100k/u.data", "--keep-times"),
    "foursquare events": ("foursquare/checkins.csv.gz", "--keep-times", "--keep-repeats"),
    "full gowalla": ("gowalla/full.txt.gz", "--layout", "adjacency"),
    "ml-100k rows": ("ml-100k/u.data",),
    "ml-1m rows": ("ml-1m/ratings.tsv",),
    "jester rows": ("jester/jester-5000.csv", "--layout", "matrix", "--missing", "99",
                    "--skip-columns", "1"),
}
REFERENCES |= {name.replace("rows", "ratings"): (*arguments, "--keep-ratings")
               for name, arguments in REFERENCES.items() if name.endswith("rows")}
# Turns ML-1M's 3,533 items into a million.
MILLION_ITEM_SCALE = 284
# What ten times the input may cost.
LINEAR_GROWTH = 11


def seconds_in(pattern: str, text: str) -> float:
    """The time that follows the pattern."""
    minutes, seconds = re.findall(rf"{pattern} +(?:(\d+) min )?([\d.]+) s", text)[0]
    return 60 * float(minutes or 0) + float(seconds)


@dataclass
class Run:
    seconds: float
    peak_megabytes: float
    stdout: str
    stderr: str

    def seconds_of(self, phase: str) -> float:
        """From the closing summary."""
        return seconds_in(rf"\n  {phase}", self.stderr)


@dataclass
class Workbench:
    binary: Path
    data: Path
    disk: Path
    tmpfs: Path
    repeats: int
    warm: bool
    release: Optional[Path] = None
    misses: int = 0

    def vector_paths(self) -> Iterator[tuple[str, float]]:
        """Runs the binary on each wide path in turn. Yields its name and its share of a target."""
        listed = self.ratesynth("--version").stdout
        for path, name, share in (("AVX3", "AVX-512", 1), ("AVX2", "AVX2", 0.7)):
            if path in listed:
                with mock.patch.dict(os.environ, RATESYNTH_VECTOR_PATH=path):
                    yield name, share

    def ratesynth(self, *arguments: object, ranks: int = 0) -> Run:
        """Times the whole process, with its launcher if there are `ranks`."""
        launcher = ["mpirun", "--oversubscribe", "-n", str(ranks)] if ranks else []
        peak = self.disk / "peak"
        command = ["time", "-f", "%M", "-o", peak, *launcher, self.binary, *arguments]
        root = {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"}
        start = time.perf_counter()
        result = subprocess.run([str(word) for word in command], capture_output=True, text=True,
                                env={**os.environ, **root})
        seconds = time.perf_counter() - start
        if result.returncode != 0:
            raise SystemExit(result.stderr)
        return Run(seconds, int(peak.read_text()) * 1024 / 1e6, result.stdout, result.stderr)

    def fit(self, *arguments: object, ranks: int = 0) -> Run:
        """Without the floor, so that every release does the same work."""
        words = list(arguments) + ["--method", "paper"] * ("--method" not in arguments)
        if "--min-users" in self.ratesynth("fit", "--help").stdout:
            words += ["--min-users", 1]
        return self.ratesynth("fit", *words, ranks=ranks)

    def inspect(self, path: Path) -> dict[str, Any]:
        return json.loads(self.ratesynth("inspect", path, "--json").stdout)

    def model(self, name: str, method: str = "paper") -> Path:
        path = self.disk / f"{name} {method}.h5"
        if not path.exists():
            if name == "million items":
                reference = [self.made_reference(200_000, MILLION_ITEM_SCALE)]
            else:
                reference = [self.data / REFERENCES[name][0], *REFERENCES[name][1:]]
            self.fit(*reference, "--method", method, "--out", path)
        return path

    def made_reference(self, users: int, catalog_scale: int = 1) -> Path:
        """One CSV file of users from the latent ML-1M model, which repeats nobody."""
        folder = self.disk / f"reference-{users}-{catalog_scale}"
        self.ratesynth("generate", self.model("ml-1m", "latent"), "--users", users,
                       "--shard-users", users, "--catalog-scale", catalog_scale,
                       "--format", "csv", "--out", folder)
        return folder / "shard-00000.csv"

    def touch_memory(self, size: int) -> None:
        """A virtual machine hands idle pages back to its host, and the next writer waits for them.

        That wait varies severalfold, so it is paid here, before each timed write.
        """
        if self.warm:
            baselines.plain_write_rate(self.tmpfs / "touched", size)

    def generate(self, model: Path, users: int, *flags: object,
                 ranks: int = 0) -> tuple[Run, dict[str, int]]:
        """Into tmpfs. Returns the run and the dataset's totals."""
        folder = self.tmpfs / "dataset"
        command = ("generate", model, "--users", users, "--out", folder, *flags)
        forecast = json.loads(self.ratesynth(*command, "--dry-run", "--json").stdout)
        self.touch_memory(forecast["bytes"])
        run = self.ratesynth(*command, ranks=ranks)
        totals = self.inspect(folder)["totals"]
        shutil.rmtree(folder)
        return run, totals

    def medians(self, contenders: dict[str, Callable[[], float]]) -> dict[str, float]:
        """Takes turns, so that a slow spell of the machine falls on all of them alike."""
        rounds = [{name: run() for name, run in contenders.items()} for _ in range(self.repeats)]
        return {name: statistics.median(turn[name] for turn in rounds) for name in contenders}

    def report(self, work: str, ours: float, baseline: float, unit: str,
               at_least: float = 0, at_most: float = 0) -> None:
        ratio = ours / baseline
        met = ratio <= at_most if at_most else ratio >= at_least
        self.misses += not met
        target = f"<= {at_most:g}" if at_most else f">= {at_least:g}"
        print(f"{work:<58}{ours:>10.4g} /{baseline:>9.4g} {unit:<9}{ratio:>9.3f}  {target:<8}"
              f"{'met' if met else 'MISSED'}", flush=True)
