"""What the scripts that compare synthetic users with real ones share."""
import argparse
import os
import shlex
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Callable

import h5py
import numpy as np
import pandas as pd
from scipy.sparse import csr_matrix, vstack

from workbench import Workbench


@dataclass
class Trial:
    """Of one real dataset."""

    bench: Workbench
    name: str
    seed: int
    flags: list[str]

    def run(self, *arguments: object) -> Path:
        """Fits and generates, and returns the dataset's folder."""
        folder = self.bench.disk / self.name / "synthetic"
        folder.parent.mkdir(exist_ok=True)
        result = self.bench.ratesynth("run", *arguments, "--seed", self.seed, *self.flags,
                                      "--overwrite", "--out", folder,
                                      "--save-model", folder.parent / "model.h5",
                                      "--save-ids", folder.parent / "ids.csv")
        for line in result.stderr.splitlines():
            if "chose" in line or "a vector of" in line:
                print(" ", line.strip())
        return folder

    def real_ids(self) -> np.ndarray:
        """Of the last run's items."""
        return pd.read_csv(self.bench.disk / self.name / "ids.csv")["real_id"].to_numpy()

    def synthesize(self, real: csr_matrix, *flags: object) -> csr_matrix:
        """Real items keep their columns, and any new ones follow them."""
        reference = self.bench.disk / f"{self.name}.csv"
        pd.DataFrame(dict(zip(("user", "item"), real.nonzero()))).to_csv(reference, index=False)
        folder = self.run(reference, *flags)
        used, shards = self.real_ids(), []
        for path in sorted(folder.glob("shard-*.h5")):
            with h5py.File(path) as file:
                users, items = file["X"].attrs["shape"]
                columns = np.append(used, real.shape[1] + np.arange(items - len(used)))
                indices = columns[file["X/indices"][:]]
                shards.append(csr_matrix(
                    (np.ones(len(indices), np.float32), indices, file["X/indptr"][:]),
                    (users, real.shape[1] + items - len(used))))
        return vstack(shards, format="csr")

    def report(self, name: str, value: float, least: float = -np.inf,
               most: float = np.inf) -> None:
        met = least <= value <= most
        self.bench.misses += not met
        has_target = np.isfinite(least) or np.isfinite(most)
        target = f"{least:g} to {most:g}  {'met' if met else 'MISSED'}" if has_target else ""
        print(f"  {name:<48}{value:>8.3f}  {target}", flush=True)


def run_trials(description: str, judges: dict[str, Callable[[Trial], None]]) -> int:
    """The whole of a script's `main`."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("names", nargs="*", help=f"any of {', '.join(judges)}; by default all")
    parser.add_argument("--data", type=Path, default=os.environ.get("RATESYNTH_DATA"),
                        required="RATESYNTH_DATA" not in os.environ)
    parser.add_argument("--binary", type=Path,
                        default=Path(__file__).resolve().parents[2] / "build/ratesynth")
    parser.add_argument("--keep", type=Path, help="a folder in which to leave the models")
    parser.add_argument("--seed", type=int, default=1, help="of the real users taken and the fit")
    parser.add_argument("--flags", type=shlex.split, default="", help="for ratesynth run")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.keep or Path(scratch)
        folder.mkdir(exist_ok=True)
        bench = Workbench(options.binary, options.data, folder, folder, repeats=1, warm=False)
        for name in options.names or judges:
            print(name)
            judges[name](Trial(bench, name, options.seed, options.flags))
    return 1 if bench.misses else 0
