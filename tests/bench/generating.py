"""The speed and memory of `generate`."""
from functools import partial

import baselines
from workbench import Workbench

INTERACTIONS = 200_000_000


def rate_of(bench: Workbench, name: str, method: str = "paper", *flags: str,
            interactions: int = INTERACTIONS) -> float:
    """Millions of interactions a second."""
    model = bench.model(name, method)
    users = round(interactions / bench.inspect(model)["mean_degree"])
    run, totals = bench.generate(model, users, *flags)
    return totals["interactions"] / run.seconds / 1e6


def write_rate(bench: Workbench, size: int) -> float:
    """Megabytes a second."""
    bench.touch_memory(size)
    return baselines.plain_write_rate(bench.tmpfs / "plain", size) / 1e6


def speed(bench: Workbench) -> None:
    model = bench.model("ml-1m")
    totals = bench.generate(model, 100_000)[1]
    bytes_each = totals["bytes"] / totals["interactions"]
    rates = bench.medians({
        "paper": lambda: rate_of(bench, "ml-1m"),
        "numpy": lambda: baselines.numpy_loop_rate(model) / 1e6,
        "write": lambda: write_rate(bench, int(INTERACTIONS * bytes_each)),
        "lastfm": lambda: rate_of(bench, "lastfm"),
        "gowalla": lambda: rate_of(bench, "gowalla"),
        "million items": lambda: rate_of(bench, "million items"),
        "latent": lambda: rate_of(bench, "ml-1m", "latent", interactions=INTERACTIONS // 2),
        "csv": lambda: rate_of(bench, "ml-1m", "paper", "--format", "csv",
                               interactions=INTERACTIONS // 2),
        "pandas": lambda: baselines.pandas_csv_rate(bench.tmpfs / "pandas.csv") / 1e6,
    })
    bench.report("generate ML-1M / NumPy loop", rates["paper"], rates["numpy"], "M/s", 120)
    bench.report("generate ML-1M / plain write", rates["paper"] * bytes_each, rates["write"],
                 "MB/s", 0.25)
    for name in ("lastfm", "gowalla", "million items"):
        bench.report(f"generate {name} / ML-1M", rates[name], rates["paper"], "M/s", 0.5)
    bench.report("generate ML-1M, latent / NumPy loop", rates["latent"], rates["numpy"], "M/s", 25)
    bench.report("generate --format csv / pandas to_csv", rates["csv"], rates["pandas"], "M/s", 20)


def ratings(bench: Workbench) -> None:
    """At equal bytes, since a longer write is more likely to wait for the machine's memory."""
    for method, interactions in (("paper", INTERACTIONS), ("latent", INTERACTIONS // 2)):
        for name in ("ml-100k", "ml-1m", "jester"):
            rates = bench.medians({
                kind: partial(rate_of, bench, f"{name} {kind}", method,
                              interactions=interactions // arrays)
                for kind, arrays in (("ratings", 2), ("rows", 1))})
            bench.report(f"generate {name}, {method}, with ratings / without", rates["ratings"],
                         rates["rows"], "M/s", 0.5)


def parquet(bench: Workbench) -> None:
    """Ours includes starting, loading Arrow and sampling. pyarrow has its default settings."""
    if "parquet" not in bench.ratesynth("--version").stdout:
        print("generate --format parquet: skipped, since this build has no Parquet")
        return
    interactions = INTERACTIONS // 4
    for number, (name, *flags) in enumerate([
            ("ml-1m",), ("ml-1m ratings",), ("ml-1m", "--item-ids"), ("ml-1m", "--compress")]):
        model, rows = bench.model(name), bench.disk / f"parquet-{number}"
        bench.ratesynth("generate", model, "--format", "parquet", *flags, "--out", rows,
                        "--users", round(interactions / bench.inspect(model)["mean_degree"]))
        rates = bench.medians({
            "ours": partial(rate_of, bench, name, "paper", "--format", "parquet", *flags,
                            interactions=interactions),
            "pyarrow": partial(baselines.pyarrow_write_rate, rows, bench.tmpfs / "pyarrow")})
        bench.report(f"generate {' '.join([name, *flags])}, Parquet / pyarrow", rates["ours"],
                     rates["pyarrow"] / 1e6, "M/s", 1)


def two_ranks(bench: Workbench) -> None:
    model = bench.model("ml-1m")
    seconds = bench.medians({
        str(ranks): lambda ranks=ranks: bench.generate(model, 25_000_000, ranks=ranks)[0].seconds
        for ranks in (1, 2)})
    bench.report("generate 25M users, 1 rank / 2 ranks", seconds["1"], seconds["2"], "s", 1.8)


def memory(bench: Workbench) -> None:
    small, large = (bench.generate(bench.model("ml-1m"), users)[0].peak_megabytes
                    for users in (1_000_000, 10_000_000))
    bench.report("peak memory, 10M users / 1M users", large, small, "MB", at_most=1.1)
    bench.report("peak memory, 10M users / limit", large, 256, "MB", at_most=1)
    for method in ("paper", "latent"):
        run = bench.generate(bench.model("ml-1m", method), 1_000_000, "--catalog-scale", 28_305)[0]
        bench.report(f"peak memory, 100M items, {method} / limit", run.peak_megabytes, 256, "MB",
                     at_most=1)
