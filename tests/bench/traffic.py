#!/usr/bin/python3
"""How real the traffic is, with as many users as real. docs/performance.md defines the measures.

They are computed here with NumPy, apart from `ratesynth evaluate`. Exits with 1 if a target is
missed.
"""
from collections import OrderedDict
from typing import Callable

import numpy as np
import pandas as pd
import scipy.sparse
import scipy.stats

from events import gaps, read, synthesize
from realism import Trial, run_trials

HOUR, DAY = 3600, 86_400
SESSION_GAP = 1800
LIST_LENGTH = 10
NEIGHBOURS = 80
Measure = Callable[[pd.DataFrame], float]


def week(log: pd.DataFrame) -> np.ndarray:
    return np.bincount(log["timestamp"] // HOUR % 168, minlength=168) / len(log)


def top_ten_share(log: pd.DataFrame) -> float:
    """Of events, on the ten leading items of their day."""
    counts = log.groupby([log["timestamp"] // DAY, "item"]).size().sort_values(ascending=False)
    return counts.groupby(level=0).head(10).sum() / len(log)


def median_life(log: pd.DataFrame) -> float:
    """In days: the middle half of the events of items that have ten or more."""
    times = log.groupby("item")["timestamp"]
    return (times.quantile(0.75) - times.quantile(0.25))[times.size() >= 10].median() / DAY


def same_hour_share(log: pd.DataFrame) -> float:
    """Of pairs of a user's days: that they first came in the same hour."""
    hours = log.groupby(["user", log["timestamp"] // DAY])["timestamp"].min() // HOUR % 24
    by_hour, days = hours.groupby(["user", hours]).size(), hours.groupby("user").size()
    return (by_hour * (by_hour - 1)).sum() / (days * (days - 1)).sum()


def share_at_once(log: pd.DataFrame) -> float:
    """Of steps: that they are to the same item, within the session."""
    return ((log["item"].diff().loc[gaps(log).index] == 0) & (gaps(log) < SESSION_GAP)).mean()


def cache_hit_rate(log: pd.DataFrame, size: int) -> float:
    cache: OrderedDict[int, None] = OrderedDict()
    hits = 0
    for item in log.sort_values("timestamp", kind="stable")["item"].tolist():
        hits += item in cache
        cache[item] = None
        cache.move_to_end(item)
        if len(cache) > size:
            cache.popitem(last=False)
    return hits / len(log)


def precisions_after(log: pd.DataFrame, moment: float) -> np.ndarray:
    """Of Most Popular, User KNN and Item KNN, for the users who have new items after `moment`."""
    users, items = pd.factorize(log["user"])[0], pd.factorize(log["item"])[0]
    is_past = (log["timestamp"] <= moment).to_numpy()
    past, future = (scipy.sparse.csr_matrix((np.ones(part.sum()), (users[part], items[part])),
                                            (users.max() + 1, items.max() + 1)).sign()
                    for part in (is_past, ~is_past))
    future -= future.multiply(past)
    degrees, counts = (np.maximum(past.sum(axis).A1, 1) for axis in (1, 0))
    tested = np.flatnonzero(past.sum(1).A1 * future.sum(1).A1)[:2000]
    near = (past[tested] @ past.T).toarray() / np.sqrt(degrees)
    near[np.arange(len(tested)), tested] = 0
    np.put_along_axis(near, np.argpartition(-near, NEIGHBOURS)[:, NEIGHBOURS:], 0, 1)
    scaled = past @ scipy.sparse.diags(counts ** -0.5)
    similar = scaled.T @ scipy.sparse.diags(1 / degrees) @ scaled
    known, wanted = past[tested].toarray() > 0, future[tested].toarray()
    lists = (np.argpartition(np.where(known, 1, -scores), LIST_LENGTH)[:, :LIST_LENGTH]
             for scores in (counts, near @ past, (past[tested] @ similar).toarray()))
    return np.array([np.take_along_axis(wanted, chosen, 1).mean() for chosen in lists])


def judge(trial: Trial) -> None:
    path, repeats = DATASETS[trial.name]
    real = read(trial.bench.data / path, repeats)
    made = synthesize(trial, real, *["--keep-repeats"] * repeats)
    copies = [copy for _, copy in made.groupby("copy")]

    def report(name: str, value: float, least: float = -np.inf, most: float = np.inf) -> None:
        trial.report(name, value, *(least, most) if trial.name == "deskdrop" else ())

    def mean(measure: Measure) -> float:
        return float(np.mean([measure(copy) for copy in copies]))

    def compare(name: str, measure: Measure, *bounds: float) -> None:
        report(f"{name}, real {measure(real):.3f}", mean(measure) / measure(real), *bounds)

    report("hours of the week, total variation",
           mean(lambda log: abs(week(log) - week(real)).sum() / 2), most=0.1)
    compare("days' top-ten share", top_ten_share, 0.7, 1.3)
    compare("median life in days", median_life, 0.5, 2)
    debuts = made["item"].map(real.groupby("item")["timestamp"].min())
    report("events over a day before their debut", (made["timestamp"] < debuts - DAY).mean(),
           most=0.07)
    for percent in (1, 10):
        size = real["item"].nunique() * percent // 100
        rate = cache_hit_rate(real, size)
        report(f"hit rate of a {percent}% cache, less the real {rate:.3f}",
               np.mean([cache_hit_rate(copy, size) for copy in copies]) - rate, -0.05, 0.05)
    moment = real["timestamp"].quantile(0.8)
    ours = np.mean([precisions_after(copy, moment) for copy in copies], axis=0)
    for name, own, theirs in zip(("Popular", "User KNN", "Item KNN"), ours,
                                 precisions_after(real, moment)):
        report(f"{name} on a split by time, real {theirs:.4f}", own / theirs, 1 / 1.5, 1.5)
    compare("users' days that start in one hour", same_hour_share)
    if repeats:
        compare("repeats at once", share_at_once)
    for name, measure in (("gaps", gaps), ("event times", lambda log: log["timestamp"])):
        report(f"KS distance of {name}",
               scipy.stats.ks_2samp(measure(real), measure(made), method="asymp").statistic)


# With whether repeats are kept.
DATASETS = {"deskdrop": ("deskdrop/interactions.csv.gz", True),
            "foursquare": ("foursquare/checkins.csv.gz", True),
            "ml-100k": ("ml-100k/u.data", False), "beauty": ("beauty/reviews.csv.gz", False)}

if __name__ == "__main__":
    raise SystemExit(run_trials(__doc__, dict.fromkeys(DATASETS, judge)))
