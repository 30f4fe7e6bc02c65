#!/usr/bin/python3
"""How real the users of --method auto are. docs/performance.md defines the measures.

Exits with 1 if a target is missed.
"""
import gzip
import json
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_matrix

import sparse_measures as measures
from artificial import SHAPES, artificial_rows
from realism import Trial, run_trials

# Synthetic datasets of the reference's size: for transfer, and to average the recalls over.
COPIES = 5
# The scored users have about this many.
SCORED_INTERACTIONS = 250_000
WITHIN = (0.88, 1.12)
SPARSE = {"beauty": "beauty/reviews.csv.gz", "gowalla": "gowalla/full.txt.gz",
          "foursquare": "foursquare/checkins.csv.gz", "ml-1m-likes": "ml-1m/ratings.tsv"}
DENSE = {"ml-100k": ("ml-100k/u.data", 3), "ml-1m": ("ml-1m/ratings.tsv", 3),
         "lastfm": ("lastfm/user_artists.dat", 0)}


def read_rows(path: Path) -> csr_matrix:
    if path.name.endswith(".txt.gz"):
        with gzip.open(path, "rt") as file:
            pairs = pd.DataFrame([(int(words[0]), int(item)) for words in map(str.split, file)
                                  for item in words[1:]], columns=["user", "item"])
    elif path.suffix == ".tsv":
        pairs = pd.read_csv(path, sep="\t", names=["user", "item", "rating"]).query("rating > 3")
    else:
        pairs = pd.read_csv(path)[["user", "item"]].drop_duplicates()
    places = [pd.factorize(pairs[name], sort=True)[0] for name in ("user", "item")]
    return csr_matrix((np.ones(len(pairs), np.float32), places))


def judge_sparse(trial: Trial) -> None:
    rows = (artificial_rows(SHAPES[trial.name]) if trial.name in SHAPES
            else read_rows(trial.bench.data / SPARSE[trial.name]))
    order = np.random.default_rng(trial.seed).permutation(rows.shape[0])
    users = len(order) // 2
    members, outsiders = rows[order[:users]], rows[order[users:]]
    made = trial.synthesize(members, "--users", COPIES * users)
    scored = SCORED_INTERACTIONS * users // members.nnz
    copies = [made[copy * users:(copy + 1) * users]
              for copy in range(COPIES if members.nnz < SCORED_INTERACTIONS / 2 else 2)]

    real = measures.recalls_within(members, scored)
    within = np.mean([measures.recalls_within(copy, scored) for copy in copies], axis=0)
    for name, ours, theirs in zip(measures.RECOMMENDERS, within, real):
        trial.report(f"recall of {name}, real {theirs:.4f}", ours / theirs, *WITHIN)
    transfers = (measures.recalls_for(outsiders, made, scored)
                 / measures.recalls_for(outsiders, members, scored))
    for name, transfer in zip(measures.RECOMMENDERS, transfers):
        trial.report(f"transfer of {name} at {COPIES} times the users", transfer)


def judge_dense(trial: Trial) -> None:
    """With the recommenders of `ratesynth evaluate`, since they are the paper's."""
    path, threshold = DENSE[trial.name]
    reference = (trial.bench.data / path, "--threshold", threshold)
    folder = trial.run(*reference, "--users", f"{COPIES}x")
    trial.bench.ratesynth("evaluate", *reference, *trial.flags, "--synthetic", folder,
                          "--repeats", COPIES,
                          "--audit-users", 1, "--seed", trial.seed, "--out", folder.parent)
    datasets = json.loads((folder.parent / "report.json").read_text())["datasets"]

    def pairs(key: str) -> list[tuple[dict[str, Any], float]]:
        return [(real, made["precision"] / real["precision"])
                for real, made in zip(datasets["reference"][key], datasets["generated"][key])]

    for real, ratio in pairs("top_n")[1:]:
        trial.report(f"precision of {real['recommender']}, real {real['precision']:.4f}", ratio,
                     *WITHIN)
    for real, ratio in pairs("wrmf_sweep"):
        trial.report(f"WRMF at {real['factors']} factors, real {real['precision']:.4f}", ratio,
                     *WITHIN if trial.name == "ml-1m" else ())


if __name__ == "__main__":
    raise SystemExit(run_trials(__doc__, dict.fromkeys([*SHAPES, *SPARSE], judge_sparse)
                                | dict.fromkeys(DENSE, judge_dense)))
