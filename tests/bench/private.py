#!/usr/bin/python3
"""What a private fit keeps and what it costs. docs/privacy.md defines the measures.

Exits with 1 if a target is missed.
"""
import dataclasses
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.sparse import csr_matrix, vstack

import attacks
import sparse_measures as measures
from realism import Trial, run_trials

EPSILONS = (1, 4, 8)
# For transfer, synthetic users over real ones.
COPIES = 5
SCORED_USERS = 1500
ATTACKED_USERS = 1000
# For MovieLens 1M: the least transfers, and how far recall may be from the real one.
TARGETS = {1: ((0.95, 0.60, 0.50, 0.45), 0.5), 4: ((0.97, 0.87, 0.85, 0.70), 0.2)}
TARGET_FITS = 3
GROWING_USERS = (2_000, 20_000, 200_000)
GROWTH_EPSILON = 1
# The growing logs are judged by this many of their users, and as many synthetic ones.
GROWTH_TRAINING_USERS = 10_000


def binary_rows(table: pd.DataFrame) -> csr_matrix:
    places = [pd.factorize(table.iloc[:, column], sort=True)[0] for column in (0, 1)]
    return csr_matrix((np.ones(len(table), np.float32), places))


def read_log(trial: Trial) -> csr_matrix:
    if trial.name != "ml-1m":
        return attacks.read_real(trial)
    table = pd.read_csv(trial.bench.data / "ml-1m/ratings.tsv", sep="\t", header=None)
    return binary_rows(table[table[2] > 3])


def write_log(trial: Trial, rows: csr_matrix) -> tuple[Path, Path]:
    """The log and its catalogue."""
    log, catalogue = (trial.bench.disk / f"{trial.name}{end}" for end in (".csv", "-items.txt"))
    pd.DataFrame(dict(zip(("user", "item"), rows.nonzero()))).to_csv(log, index=False)
    np.savetxt(catalogue, np.arange(rows.shape[1]), "%d")
    return log, catalogue


def publish(trial: Trial, files: tuple[Path, Path], epsilon: float, users: int,
            items: int) -> attacks.Published:
    folder = trial.bench.disk / f"{trial.name}-public"
    trial.bench.ratesynth("run", files[0], "--epsilon", epsilon, "--public-items", files[1],
                          "--users", users, "--overwrite", "--out", folder)
    return attacks.read_published(folder, items)


def report_attacks(trial: Trial, members: csr_matrix, outsiders: csr_matrix,
                   dataset: attacks.Published) -> None:
    scored = min(ATTACKED_USERS, outsiders.shape[0])
    people = vstack([members[:scored], outsiders[:scored]], format="csr")
    for attack in (attacks.nearest, attacks.catalogue, attacks.cover, attacks.pairs):
        inside, outside = np.split(attack(people, dataset), [scored])
        wins = np.sign(inside[:, None] - outside).mean()
        trial.report(f"{attack.__name__}: AUC", (1 + wins) / 2, most=0.63)


def judge(trial: Trial) -> None:
    rows = read_log(trial)
    rows = rows[np.random.default_rng(trial.seed).permutation(rows.shape[0])]
    users = rows.shape[0] * 4 // 5
    members, outsiders = rows[:users], rows[users:]
    files = write_log(trial, members)
    real_within = measures.recalls_within(members, SCORED_USERS)
    real_for = measures.recalls_for(outsiders, members, SCORED_USERS)
    for epsilon in EPSILONS:
        print(f" epsilon {epsilon}")
        has_targets = trial.name == "ml-1m" and epsilon in TARGETS
        least, reach = TARGETS[epsilon] if has_targets else ([-np.inf] * 4, np.inf)
        recalls, transfers = [], []
        for _ in range(TARGET_FITS if has_targets else 1):
            dataset = publish(trial, files, epsilon, COPIES * users, rows.shape[1])
            recalls.append(measures.recalls_within(dataset.rows[:users], SCORED_USERS))
            transfers.append(measures.recalls_for(outsiders, dataset.rows, SCORED_USERS))
        for name, ratio in zip(measures.RECOMMENDERS, np.mean(recalls, axis=0) / real_within):
            trial.report(f"recall of {name}", ratio, 1 - reach, 1 + reach)
        for name, ratio, target in zip(measures.RECOMMENDERS, np.mean(transfers, axis=0) / real_for,
                                       least):
            trial.report(f"transfer of {name}", ratio, target)
        report_attacks(trial, members, outsiders, dataset)


def judge_growth(trial: Trial) -> None:
    """On users from the latent model of MovieLens 1M, which stand in for a large real log."""
    rows = binary_rows(pd.read_csv(trial.bench.made_reference(GROWING_USERS[-1] + SCORED_USERS)))
    outsiders = rows[-SCORED_USERS:]
    real = measures.recalls_for(outsiders, rows[:GROWTH_TRAINING_USERS], SCORED_USERS)
    for users in GROWING_USERS:
        made = publish(trial, write_log(trial, rows[:users]), GROWTH_EPSILON,
                       GROWTH_TRAINING_USERS, rows.shape[1]).rows
        for name, ratio in zip(measures.RECOMMENDERS,
                               measures.recalls_for(outsiders, made, SCORED_USERS) / real):
            trial.report(f"{users:,} users: transfer of {name}", ratio)


def judge_speed(trial: Trial) -> None:
    bench = dataclasses.replace(trial.bench, repeats=3)
    log, catalogue = bench.made_reference(200_000), bench.disk / "speed-items.txt"
    np.savetxt(catalogue, np.arange(bench.inspect(bench.model("ml-1m", "latent"))["items"]), "%d")
    flags = {"private": ("--epsilon", 4, "--public-items", catalogue),
             "latent": ("--method", "latent")}

    def fit_seconds(name: str) -> float:
        return bench.ratesynth("fit", log, *flags[name], "--overwrite",
                               "--out", bench.disk / f"{name}.h5").seconds

    def interactions_a_second(name: str) -> float:
        run, totals = bench.generate(bench.disk / f"{name}.h5", 2_000_000)
        return totals["interactions"] / run.seconds

    fits = bench.medians({name: partial(fit_seconds, name) for name in flags})
    trial.report(f"time to fit, over latent's {fits['latent']:.1f} s",
                 fits["private"] / fits["latent"], most=2)
    rates = bench.medians({name: partial(interactions_a_second, name) for name in flags})
    trial.report("speed of generating, over latent's", rates["private"] / rates["latent"], 0.8)


if __name__ == "__main__":
    raise SystemExit(run_trials(__doc__, dict.fromkeys(("ml-1m", "lastfm", "gowalla"), judge)
                                | {"growth": judge_growth, "speed": judge_speed}))
