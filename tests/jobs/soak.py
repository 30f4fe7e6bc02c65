#!/usr/bin/python3
"""Kills generate at random system calls, over every method and format, with events and parts.

After each kill, a manifest must be true, and the same commands must give the undisturbed files.
It needs strace. RATESYNTH_BINARY names the program.
"""
import argparse
import random
import shutil
import sys
import tempfile
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from harness import BINARY, Program, finish, run, start  # noqa: E402
from job_support import SAMPLE, contents  # noqa: E402

MODELS = {
    "paper": ["--method", "paper", "--keep-ratings", "--clusters", "8"],
    "latent": ["--method", "latent", "--keep-ratings"],
    "links": ["--method", "links"],
    "events": ["--method", "links", "--keep-ratings", "--keep-times", "--keep-repeats"],
}
CALLS = "openat,write,pwrite64,close,fsync,fcntl,rename,link,unlink,unlinkat,mkdir,rmdir"
KILLS_IN_A_ROUND = 5


def fit_models(folder: Path, choices: random.Random) -> None:
    rows = SAMPLE.read_text().splitlines()[1:6000]
    log = folder / "log.csv"
    log.write_text("user,item,rating,timestamp\n" + "".join(
        f"{row},{choices.randrange(10**9, 11 * 10**8)}\n" for row in rows + rows[::5]))
    for name, flags in MODELS.items():
        run(BINARY, "fit", log, *flags, "--out", folder / f"{name}.h5")


@dataclass
class Round:
    work: Path
    model: str
    format: str
    flags: list[str]
    start: str
    parts: int
    victim: int
    ranks: int

    def command(self, folder: Path, part: int = 0, parts: int = 1, seed: int = 1) -> list[object]:
        return [BINARY, "generate", self.work / f"{self.model}.h5", "--users", 120, "--shard-users",
                20, "--format", self.format, *self.flags, "--seed", seed, "--overwrite",
                "--part", f"{part}/{parts}", "--out", folder]

    def prepare(self, folder: Path) -> None:
        shutil.rmtree(folder, ignore_errors=True)
        if self.start == "overwrite":
            shutil.copytree(self.work / "other", folder)
        if self.start == "repair":
            shutil.copytree(self.work / "expected", folder)
            for shard in sorted(folder.glob("shard-*"))[::2]:
                shard.unlink()

    def run_traced(self, folder: Path, choices: random.Random, *options: str) -> str:
        """Starts every part at once, with one rank of one under strace. Returns its trace."""
        self.prepare(folder)
        commands = [self.command(folder, part, self.parts) for part in range(self.parts)]
        plain = commands[self.victim]
        traced = ["strace", "-y", "-o", self.work / "trace", "-e", f"trace={CALLS}", *options,
                  *plain]
        first, second = (traced, plain) if choices.random() < 0.7 else (plain, traced)
        commands[self.victim] = (
            traced if self.ranks == 1 else ["mpirun", "-n", 1, *first, ":", "-n", 1, *second])
        for part, process in enumerate([start(*command) for command in commands]):
            finish(process, status=None if options and part == self.victim else 0)
        return (self.work / "trace").read_text(errors="replace")

    def check(self, folder: Path, choices: random.Random) -> None:
        manifest = folder / "manifest.json"
        # A repair's manifest is untrue until the job withdraws it.
        if manifest.exists() and self.start != "repair":
            run(BINARY, "verify", folder)
        parts = choices.choice([self.parts, self.parts, 1, 4])
        for part in [self.victim] if parts == self.parts else choices.sample(range(parts), parts):
            run(*self.command(folder, part, parts))
        assert contents(folder) == contents(self.work / "expected"), self

    def play(self, choices: random.Random) -> int:
        """Returns how many kills struck."""
        for name, seed in [("expected", 1), ("other", 2)][:1 + (self.start == "overwrite")]:
            shutil.rmtree(self.work / name, ignore_errors=True)
            run(*self.command(self.work / name, seed=seed))
        folder = self.work / "dataset"
        counts: Counter[str] = Counter()
        moments: dict[str, list[int]] = {}
        for line in self.run_traced(folder, choices).splitlines():
            call = line.split("(")[0]
            counts[call] += 1
            if str(folder) in line:
                moments.setdefault(call, []).append(counts[call])
        kills = 0
        for _ in range(KILLS_IN_A_ROUND if moments else 0):
            call = choices.choice(sorted(moments))
            kill = f"inject={call}:signal=KILL:when={choices.choice(moments[call])}"
            kills += "killed by SIGKILL" in self.run_traced(folder, choices, "-e", kill)
            self.check(folder, choices)
        return kills


def draw_round(work: Path, formats: list[str], models: list[str], choices: random.Random) -> Round:
    format = choices.choice(formats)
    parts = choices.choice([1, 2, 3])
    flags = ["--compress"] if format == "sequences" else ["--compress", "--leave-one-out"]
    model = "events" if format == "sequences" else choices.choice(models)
    flags = [flag for flag in flags if choices.random() < 0.4]
    if model == "events" and format not in ("adjacency", "sequences") and choices.random() < 0.7:
        flags += ["--sort", "time"]
    return Round(work, model, format, flags,
                 choices.choice(["empty", "empty", "repair", "overwrite"]), parts,
                 choices.randrange(parts), 2 if choices.random() < 0.08 else 1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--formats", nargs="+", default=Program().formats())
    parser.add_argument("--models", nargs="+", default=list(MODELS), choices=MODELS)
    options = parser.parse_args()
    choices = random.Random(options.seed)
    tally: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as work:
        fit_models(Path(work), choices)
        while tally["all"] < options.kills:
            played = draw_round(Path(work), options.formats, options.models, choices)
            kills = played.play(choices)
            for kind in ("all", f"model {played.model}", f"format {played.format}",
                         f"start {played.start}", f"parts {played.parts}", f"ranks {played.ranks}",
                         "by time" if "--sort" in played.flags else "by user"):
                tally[kind] += kills
            print(f"\r{tally['all']} kills", end="", file=sys.stderr)
    print("\nsurvived", *(f"\n  {kind}: {kills}" for kind, kills in sorted(tally.items())))


if __name__ == "__main__":
    main()
