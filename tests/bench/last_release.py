"""This build beside the binary of the last release, which --release names."""
from dataclasses import replace
from functools import partial

from fitting import fit
from generating import INTERACTIONS, rate_of
from workbench import Workbench

# The latent ML-1M model's 3,533 items become 21,198.
CATALOG_SCALE = 6


def same_work(bench: Workbench) -> None:
    if bench.release is None:
        return print("release: skipped without --release")
    builds = {"ours": bench, "release": replace(bench, binary=bench.release)}
    ratings = bench.data / "ml-1m/ratings.tsv"
    for method in ("paper", "latent"):
        rates = bench.medians({
            name: partial(rate_of, build, "ml-1m", method, interactions=INTERACTIONS // 2)
            for name, build in builds.items()})
        bench.report(f"generate ML-1M, {method} / release", *rates.values(), "M/s", 0.95)
        seconds = bench.medians({
            name: lambda build=build: fit(build, ratings, "--threshold", 3,
                                          "--method", method).seconds
            for name, build in builds.items()})
        bench.report(f"fit ML-1M, {method} / release", *seconds.values(), "s", at_most=1.05)


def latent_fit(bench: Workbench) -> None:
    reference = bench.made_reference(200_000, CATALOG_SCALE)
    fits = {"1": partial(fit, bench, ranks=1), "2": partial(fit, bench, ranks=2)}
    if bench.release is not None:
        fits["release"] = partial(fit, replace(bench, binary=bench.release), ranks=1)
    seconds = bench.medians({
        name: lambda run=run: run(reference, "--method", "latent").seconds
        for name, run in fits.items()})
    bench.report("latent fit of 200,000 users, 1 rank / 2 ranks", seconds["1"], seconds["2"], "s",
                 1.8)
    if "release" in seconds:
        bench.report("  the release / ours", seconds["release"], seconds["1"], "s", 3)
