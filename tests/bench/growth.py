#!/usr/bin/python3
"""Whether a tenth of the users, grown ten times, gives the whole catalogue. See docs/methods.md.

Exits with 1 if a target is missed.
"""
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.sparse import csr_matrix

from links import SPARSE, read_rows
from realism import Trial, run_trials
from sparse_measures import counts

SAMPLES = 3
# With the lines before the first row, and the threshold. The sparse sets were filtered, so they
# have no target.
UNFILTERED = {"lastfm": ("lastfm/user_artists.dat", 1, 0), "ml-1m": ("ml-1m/ratings.tsv", 0, 3),
              "ml-100k": ("ml-100k/u.data", 0, 3)}


def read_whole(trial: Trial) -> csr_matrix:
    if trial.name in SPARSE:
        return read_rows(trial.bench.data / SPARSE[trial.name])
    path, header, threshold = UNFILTERED[trial.name]
    table = pd.read_csv(trial.bench.data / path, sep="\t", header=None, skiprows=header)
    table = table[table[2] > threshold]
    return csr_matrix((np.ones(len(table)), [pd.factorize(table[side])[0] for side in (0, 1)]))


def items_and_top_share(rows: csr_matrix) -> tuple[int, float]:
    used = np.sort(counts(rows)[counts(rows) > 0])
    return len(used), used[-round(len(used) / 100):].sum() / used.sum()


def judge(trial: Trial) -> None:
    whole = read_whole(trial)
    figures = []
    for seed in range(trial.seed, trial.seed + SAMPLES):
        tenth = whole[np.random.default_rng(seed).permutation(whole.shape[0])[::10]]
        made = replace(trial, seed=seed).synthesize(tenth, "--users", "10x", "--items", "auto")
        catalogue = np.count_nonzero(counts(tenth)) + made.shape[1] - whole.shape[1]
        figures.append((catalogue, *items_and_top_share(made)))
    catalogue, used, top_share = np.mean(figures, axis=0)
    items, real_share = items_and_top_share(whole)
    slack = 1 if trial.name in UNFILTERED else np.inf
    for name, ratio, margin in (
            (f"catalogue, real {items}", catalogue / items, 0.25),
            ("items used", used / items, 0.25),
            (f"share of the top 1%, real {real_share:.3f}", top_share / real_share, 0.15)):
        trial.report(name, ratio, 1 - margin * slack, 1 + margin * slack)

    model, folder = (trial.bench.disk / trial.name / name for name in ("model.h5", "large"))
    tops = []
    for flags in ((), ("--items", "1B")):
        trial.bench.ratesynth("generate", model, "--users", "20K", "--format", "csv", *flags,
                              "--overwrite", "--out", folder)
        tops.append(pd.read_csv(folder / "shard-00000.csv")["item"].value_counts())
    trial.report("lowest rate of a top-100 item with --items 1B",
                 (tops[1] / tops[0][:100]).min(), 0.9)


if __name__ == "__main__":
    names = [*UNFILTERED, "beauty", "gowalla", "foursquare"]
    raise SystemExit(run_trials(__doc__, dict.fromkeys(names, judge)))
