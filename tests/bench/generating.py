"""The speed and memory of `generate`."""
from functools import partial

import baselines
from workbench import REFERENCES, Workbench

INTERACTIONS = 200_000_000


def rate_of(bench: Workbench, name: str, method: str = "paper", *flags: str,
            interactions: int = INTERACTIONS) -> float:
    """Millions of interactions, or with order of events, a second."""
    model = bench.model(name, method)
    users = round(interactions / bench.inspect(model)["mean_degree"])
    run, totals = bench.generate(model, users, *flags)
    return totals.get("events", totals["interactions"]) / run.seconds / 1e6


def write_rate(bench: Workbench, size: int) -> float:
    """Megabytes a second."""
    bench.touch_memory(size)
    return baselines.plain_write_rate(bench.tmpfs / "plain", size) / 1e6


def against_numpy(bench: Workbench, targets: dict[tuple[str, str], float],
                  interactions: int) -> None:
    """`targets` are by reference and method."""
    for path, share in bench.vector_paths():
        rates = bench.medians({
            "numpy": lambda: baselines.numpy_loop_rate(bench.model("ml-1m")) / 1e6,
            **{", ".join(model): partial(rate_of, bench, *model, interactions=interactions)
               for model in targets}})
        for name, target in zip(map(", ".join, targets), targets.values()):
            bench.report(f"generate {name}, {path} / NumPy loop", rates[name], rates["numpy"],
                         "M/s", share * target)


def methods(bench: Workbench) -> None:
    against_numpy(bench, {("ml-1m", "paper"): 200, ("ml-1m", "latent"): 80}, INTERACTIONS)


def speed(bench: Workbench) -> None:
    model = bench.model("ml-1m")
    totals = bench.generate(model, 100_000)[1]
    bytes_each = totals["bytes"] / totals["interactions"]
    rates = bench.medians({
        "paper": lambda: rate_of(bench, "ml-1m"),
        "write": lambda: write_rate(bench, int(INTERACTIONS * bytes_each)),
        "lastfm": lambda: rate_of(bench, "lastfm"),
        "gowalla": lambda: rate_of(bench, "gowalla"),
        "million items": lambda: rate_of(bench, "million items"),
        "csv": lambda: rate_of(bench, "ml-1m", "paper", "--format", "csv",
                               interactions=INTERACTIONS // 2),
        "pandas": lambda: baselines.pandas_csv_rate(bench.tmpfs / "pandas.csv") / 1e6,
    })
    bench.report("generate ML-1M / plain write", rates["paper"] * bytes_each, rates["write"],
                 "MB/s", 0.25)
    for name in ("lastfm", "gowalla", "million items"):
        bench.report(f"generate {name} / ML-1M", rates[name], rates["paper"], "M/s", 0.5)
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


def events(bench: Workbench) -> None:
    against_numpy(bench, {(name, "auto"): 25 for name in REFERENCES if name.endswith("events")},
                  INTERACTIONS // 8)
    small, large = (bench.generate(bench.model("beauty events", "auto"), users)[0].peak_megabytes
                    for users in (500_000, 5_000_000))
    bench.report("peak memory with events, 5M users / 500,000", large, small, "MB", at_most=1.1)


def links(bench: Workbench) -> None:
    rates = bench.medians({
        "numpy": lambda: baselines.numpy_loop_rate(bench.model("ml-1m")) / 1e6,
        **{name: partial(rate_of, bench, name, "links", interactions=INTERACTIONS // 2)
           for name in ("full gowalla", "million items")}})
    bench.report("generate Gowalla, links / NumPy loop on ML-1M", rates["full gowalla"],
                 rates["numpy"], "M/s", 40)
    bench.report("generate million items, links / Gowalla", rates["million items"],
                 rates["full gowalla"], "M/s", 0.5)


def new_items(bench: Workbench) -> None:
    for name, method, part in (("ml-1m", "paper", 1), ("lastfm", "paper", 1),
                               ("ml-1m ratings", "paper", 2), ("ml-1m", "latent", 2),
                               ("full gowalla", "links", 4)):
        rate = partial(rate_of, bench, name, method, interactions=INTERACTIONS // part)
        rates = bench.medians({"grown": partial(rate, "--items", "1B"), "plain": rate})
        bench.report(f"generate {name}, {method}, --items 1B / without", rates["grown"],
                     rates["plain"], "M/s", 0.5)
        run = bench.generate(bench.model(name, method), 500_000, "--items", "1B")[0]
        bench.report("  its peak memory / limit", run.peak_megabytes, 256, "MB", at_most=1)


def parquet(bench: Workbench) -> None:
    """Ours includes starting, loading Arrow and sampling. pyarrow has its default settings,
    but for Zstandard where ours has that too."""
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
            "pyarrow": partial(baselines.pyarrow_write_rate, rows, bench.tmpfs / "pyarrow",
                               "zstd" if "--compress" in flags else "snappy")})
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
