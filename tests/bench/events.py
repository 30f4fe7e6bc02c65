#!/usr/bin/python3
"""How real the order, times and repeats are. docs/performance.md defines the measures.

They are computed here with NumPy, apart from `ratesynth evaluate`. Exits with 1 if a target is
missed.
"""
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import scipy.sparse
import scipy.stats

from realism import Trial, run_trials

STEPS = 3
LIST_LENGTH = 20
# Synthetic datasets of the reference's size that a figure is the mean of.
COPIES = 5
TRAINER = Path(__file__).resolve().parents[2] / "jobs/train.py"
SASREC = ("--model", "sasrec", "--epochs", "10", "--test-users", "1M")


def read(path: Path, repeats: bool) -> pd.DataFrame:
    """Each user's events in order, with items numbered from 0."""
    if path.suffix == ".data":
        log = pd.read_csv(path, sep="\t", names=["user", "item", "rating", "timestamp"])
    else:
        log = pd.read_csv(path).rename(columns={"personId": "user", "contentId": "item"})
    log = log[["user", "item", "timestamp"]].sort_values(["user", "timestamp"], kind="stable")
    log["item"] = pd.factorize(log["item"], sort=True)[0]
    return log if repeats else log.drop_duplicates(["user", "item"])


def shuffled(log: pd.DataFrame) -> pd.DataFrame:
    return log.sample(frac=1, random_state=1).sort_values("user", kind="stable")


def without_last(log: pd.DataFrame) -> pd.DataFrame:
    return log[log.duplicated("user", keep="last")]


def hit_rate(training: pd.DataFrame, tested: pd.DataFrame, items: int) -> float:
    """Of each tested user's last item, from counts of which item follows which in `training`."""
    users, had = training["user"].to_numpy(), training["item"].to_numpy()
    follows = scipy.sparse.csr_matrix((items, items))
    for step in range(1, STEPS + 1):
        same = users[step:] == users[:-step]
        follows += scipy.sparse.csr_matrix(
            (np.full(same.sum(), 1 / step), (had[:-step][same], had[step:][same])), (items, items))

    row, item = pd.factorize(tested["user"])[0], tested["item"].to_numpy()
    back = tested.groupby("user").cumcount(ascending=False).to_numpy()
    shape = (row.max() + 1, items)
    recent = (back > 0) & (back <= STEPS)
    scores = scipy.sparse.csr_matrix((1 / back[recent], (row[recent], item[recent])), shape)
    scores = scores @ follows
    known = scipy.sparse.csr_matrix((back > 0, (row, item)), shape)
    scores = (scores - scores.multiply(known)).tocoo()
    wanted = np.asarray(scores.tocsr()[row[back == 0], item[back == 0]]).ravel()
    above = np.bincount(scores.row, scores.data > wanted[scores.row], shape[0])
    tied = np.bincount(scores.row, scores.data == wanted[scores.row], shape[0])
    hits = np.clip((LIST_LENGTH - above) / np.maximum(tied, 1), 0, 1) * (wanted > 0)
    return float(hits[np.bincount(row) > 1].mean())


def gaps(log: pd.DataFrame) -> pd.Series:
    return log.groupby("user")["timestamp"].diff().dropna()


def synthesize(trial: Trial, real: pd.DataFrame, *flags: object) -> pd.DataFrame:
    """`COPIES` times as many users, with a column that says which copy each is of."""
    reference = trial.bench.disk / "reference.csv"
    real.to_csv(reference, index=False)
    users = real["user"].nunique()
    folder = trial.run(reference, "--keep-times", *flags, "--users", COPIES * users,
                       "--shard-users", COPIES * users, "--format", "csv")
    log = pd.read_csv(folder / "shard-00000.csv")
    return log.assign(item=trial.real_ids()[log["item"]], copy=log["user"] // users)


def judge_order(trial: Trial, real: pd.DataFrame, made: pd.DataFrame, outsiders: pd.DataFrame,
                margin: float, is_sparse: bool) -> None:
    items = max(real["item"].max(), outsiders["item"].max()) + 1
    for name, arrange in (("in order", pd.DataFrame), ("shuffled", shuffled)):
        rates = [hit_rate(without_last(log), log, items)
                 for log in map(arrange, [real, *(copy for _, copy in made.groupby("copy"))])]
        trial.report(f"next-item hit rate {name}, real {rates[0]:.4f}",
                     np.mean(rates[1:]) / rates[0], 1 - margin, 1 + margin)
    real_rate = hit_rate(real, outsiders, items)
    trial.report("transfer at equal size",
                 hit_rate(made[made["copy"] == 0], outsiders, items) / real_rate)
    trial.report(f"transfer at {COPIES} times the users",
                 hit_rate(made, outsiders, items) / real_rate, 0.9 if is_sparse else -np.inf)


def judge_times(trial: Trial, real: pd.DataFrame, made: pd.DataFrame, outsiders: pd.DataFrame,
                is_sparse: bool) -> None:
    def starts(log: pd.DataFrame) -> pd.Series:
        return log.groupby("user")["timestamp"].min()

    for name, measure, most in (("gaps", gaps, 0.05), ("users' starts", starts, np.inf),
                                ("event times", lambda log: log["timestamp"], 0.05)):
        distance = scipy.stats.ks_2samp(measure(real), measure(made), method="asymp").statistic
        trial.report(f"KS distance of {name}", distance, most=most)
    times = real.groupby("item")["timestamp"].agg(["median", "size", "min"])
    medians = made[made["copy"] == 0].groupby("item")["timestamp"].median()
    trial.report("correlation of items' median times",
                 times["median"][times["size"] >= 20].corr(medians), 0.7 if is_sparse else -np.inf)
    early = [(log["timestamp"] < log["item"].map(times["min"])).mean() for log in (made, outsiders)]
    trial.report(f"events before their item's debut, real {early[1]:.3f}", early[0])
    outside = ~made["timestamp"].between(real["timestamp"].min(), real["timestamp"].max())
    trial.report("times outside the span or running backwards",
                 outside.sum() + (gaps(made) < 0).sum(), 0, 0)


def judge_repeats(trial: Trial, real: pd.DataFrame, made: pd.DataFrame) -> None:
    def figures(log: pd.DataFrame) -> np.ndarray:
        visits = log.groupby(["user", "item"]).size()
        users = log["user"].nunique()
        favourite = visits.groupby("user").max().sum() / len(log)
        return np.array([1 - len(visits) / len(log), len(log) / users, len(visits) / users,
                         favourite])

    ours, theirs = figures(made), figures(real)
    trial.report(f"share of repeats less the real {theirs[0]:.3f}", ours[0] - theirs[0],
                 -0.03, 0.03)
    trial.report("events a user", ours[1] / theirs[1], 0.95, 1.05)
    trial.report("distinct items a user", ours[2] / theirs[2], 0.95, 1.05)
    trial.report("share of a user's favourite item", ours[3] / theirs[3])


def judge_crowding(trial: Trial) -> None:
    """At 30 times the users, against 10 plus five times the busiest hour's mean."""
    path, *flags = CROWDED[trial.name]
    folder = trial.run(trial.bench.data / path, *flags, "--keep-times", "--users", "30x",
                       "--shard-users", "1M", "--format", "csv")
    seconds = pd.read_csv(folder / "shard-00000.csv")[["user", "timestamp"]].drop_duplicates()
    limit = 10 + 5 * (seconds["timestamp"] // 3600).value_counts().max() / 3600
    trial.report("most users in one second", seconds["timestamp"].value_counts().max(), most=limit)


def judge_sasrec(trial: Trial) -> None:
    """On all of Beauty, and as many synthetic users."""
    reference = trial.bench.data / DATASETS["beauty"][0]
    users = read(reference, repeats=False)["user"].nunique()
    folder = trial.run(reference, "--keep-times", "--users", users, "--leave-one-out")

    def ndcg(source: Path, *flags: str) -> float:
        return json.loads(subprocess.check_output(
            [sys.executable, TRAINER, source, *SASREC, *flags], stderr=subprocess.DEVNULL))["ndcg"]

    real, made = ndcg(reference), ndcg(folder)
    trial.report(f"NDCG@10 {made:.4f}, real {real:.4f}", made / real, 0.8, 1.2)
    for name, source, in_order in (("real", reference, real), ("synthetic", folder, made)):
        score = ndcg(source, "--shuffle")
        trial.report(f"{name} shuffled {score:.4f}, to in order", score / in_order, most=0.95)


def judge(trial: Trial) -> None:
    name = trial.name
    path, margin = DATASETS[name]
    repeats = margin is None
    log = read(trial.bench.data / path, repeats)
    users = log["user"].unique()
    half = np.random.default_rng(trial.seed).permutation(users)[:len(users) // 2]
    chosen = log["user"].isin(half)
    real = log[chosen]
    made = synthesize(trial, real, *["--keep-repeats"] * repeats)
    if margin is None:
        judge_repeats(trial, real, made)
    else:
        judge_order(trial, real, made, log[~chosen], margin, name == "beauty")
    judge_times(trial, real, made, log[~chosen], name == "beauty")


# With the margin for hit rates, or None where repeats are kept.
DATASETS = {"beauty": ("beauty/reviews.csv.gz", 0.12), "ml-100k": ("ml-100k/u.data", 0.2),
            "foursquare": ("foursquare/checkins.csv.gz", None)}
CROWDED = {"deskdrop-crowding": ("deskdrop/interactions.csv.gz", "--columns", "personId,contentId",
                                 "--keep-repeats"),
           "ml-100k-crowding": ("ml-100k/u.data",)}


if __name__ == "__main__":
    raise SystemExit(run_trials(__doc__, {**dict.fromkeys(DATASETS, judge),
                                          **dict.fromkeys(CROWDED, judge_crowding),
                                          "sasrec": judge_sasrec}))
