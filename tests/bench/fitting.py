"""The speed, quality and growth of `fit`."""
import statistics
from pathlib import Path

import numpy as np
import pandas as pd

import baselines
from workbench import LINEAR_GROWTH, MILLION_ITEM_SCALE, Run, Workbench


def fit(bench: Workbench, reference: Path, *flags: object, ranks: int = 0) -> Run:
    return bench.fit(reference, "--out", bench.tmpfs / "fit.h5", "--overwrite", *flags,
                     ranks=ranks)


def against_scikit(bench: Workbench, name: str, reference: Path, flags: list[str], seeds: int,
                   speed_up: float) -> None:
    ours, theirs = [], []
    for seed in range(seeds):
        seconds = fit(bench, reference, "--seed", seed, *flags).seconds
        ours.append((seconds, bench.inspect(bench.tmpfs / "fit.h5")["inertia"]))
        theirs.append(baselines.scikit_fit(reference, seed))
    our_seconds, our_inertia = map(statistics.median, zip(*ours))
    their_seconds, their_inertia = map(statistics.median, zip(*theirs))
    bench.report(f"fit {name}, scikit-learn / ours", their_seconds, our_seconds, "s", speed_up)
    bench.report(f"inertia on {name}, ours / scikit-learn", our_inertia / 1e3, their_inertia / 1e3,
                 "thousand", at_most=1.01)


def small(bench: Workbench) -> None:
    against_scikit(bench, "ML-1M", bench.data / "ml-1m/ratings.tsv", ["--threshold", "3"], 3, 5)


def medium(bench: Workbench) -> None:
    # One seed, since scikit-learn takes minutes.
    against_scikit(bench, "200,000 users", bench.made_reference(200_000), [], 1, 10)


def two_ranks(bench: Workbench) -> None:
    reference = bench.made_reference(500_000)
    seconds = bench.medians({
        str(ranks): lambda ranks=ranks: fit(bench, reference, ranks=ranks).seconds
        for ranks in (1, 2)})
    bench.report("fit 500,000 users, 1 rank / 2 ranks", seconds["1"], seconds["2"], "s", 1.8)


def large(bench: Workbench) -> None:
    """A million items, and 19 then 190 million rows."""
    tenth, whole = (bench.made_reference(users, MILLION_ITEM_SCALE)
                    for users in (200_000, 2_000_000))
    runs, iterations = [], []
    for reference in (tenth, whole):
        runs.append(fit(bench, reference, ranks=2))
        iterations.append(bench.inspect(bench.tmpfs / "fit.h5")["iterations"])
    bench.report("fit on 2 ranks, 2M users / 200,000", runs[1].seconds, runs[0].seconds, "s",
                 at_most=LINEAR_GROWTH)
    tenth_each, whole_each = (run.seconds_of("cluster") / count
                              for run, count in zip(runs, iterations))
    bench.report(f"  one iteration, of {iterations[1]} / of {iterations[0]}", whole_each,
                 tenth_each, "s", at_most=LINEAR_GROWTH)
    bench.report("peak memory a rank, 2M users / 200,000", runs[1].peak_megabytes,
                 runs[0].peak_megabytes, "MB", at_most=LINEAR_GROWTH)
    print(runs[1].stderr[runs[1].stderr.index("took"):], end="")


def latent(bench: Workbench) -> None:
    run = fit(bench, bench.made_reference(200_000, MILLION_ITEM_SCALE), "--method", "latent",
              ranks=2)
    print(f"latent fit of 200,000 users and a million items on 2 ranks: {run.seconds:.0f} s, "
          f"{run.peak_megabytes:.0f} MB a rank")


def links(bench: Workbench) -> None:
    """A million items, and 10 then 100 million rows."""
    tenth, whole = (fit(bench, bench.made_reference(users, MILLION_ITEM_SCALE), "--method", "auto",
                        ranks=2) for users in (105_000, 1_050_000))
    bench.report("fit links on 2 ranks, 100M rows / 10M", whole.seconds, tenth.seconds, "s",
                 at_most=LINEAR_GROWTH)
    bench.report("peak memory a rank, 100M rows / limit", whole.peak_megabytes, 4000, "MB",
                 at_most=1)
    print(whole.stderr[whole.stderr.index("took"):], end="")


def linear(bench: Workbench) -> None:
    """Beauty with one more user of very many items, and with more users like its own."""
    beauty = bench.data / "beauty/reviews.csv.gz"
    pairs = pd.read_csv(beauty, usecols=["user", "item"])

    def with_long_user(items: int) -> Path:
        path = bench.disk / f"long-{items}.csv"
        long = pd.DataFrame({"user": 10**6, "item": np.arange(items)})
        pd.concat([pairs, long]).to_csv(path, index=False)
        return path

    def with_users(times: int) -> Path:
        folder = bench.disk / f"beauty-{times}"
        bench.ratesynth("generate", bench.model("beauty", "links"), "--users", f"{times}x",
                        "--shard-users", "1M", "--format", "csv", "--out", folder)
        return folder / "shard-00000.csv"

    for name, logs in {"a user of 1M items / 100K": map(with_long_user, (1_000_000, 100_000)),
                       "ten times Beauty / once": map(with_users, (10, 1))}.items():
        paths = list(logs)
        for command, *flags in (("fit", "--overwrite"),
                                ("evaluate", "--one-method", "--repeats", 1)):
            large, small = (bench.ratesynth(command, path, "--min-users", 1, *flags, "--out",
                                            bench.tmpfs / command).seconds for path in paths)
            bench.report(f"{command}, {name}", large, small, "s", at_most=LINEAR_GROWTH)
