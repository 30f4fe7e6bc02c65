"""This build beside the binary of the last release, which --release names."""
from dataclasses import replace
from functools import partial

from fitting import fit
from generating import INTERACTIONS, rate_of
from reading import write_ratings
from workbench import REFERENCES, Workbench

# The latent ML-1M model's 3,533 items become 21,198.
CATALOG_SCALE = 6


def same_work(bench: Workbench) -> None:
    """Each build generates from models that it has fitted itself."""
    if bench.release is None:
        return print("release: skipped without --release")
    builds = {"ours": bench,
              "release": replace(bench, binary=bench.release, disk=bench.disk / "release")}
    builds["release"].disk.mkdir(exist_ok=True)
    for name, method, part, *flags in [
            ("ml-1m", "paper", 1), ("ml-1m", "latent", 4), ("beauty", "links", 8),
            ("ml-1m ratings", "paper", 2), ("ml-1m ratings", "latent", 4),
            ("beauty events", "links", 16), ("ml-1m", "paper", 4, "--format", "csv"),
            ("ml-1m", "paper", 4, "--items", "1B", "--test-fraction", "0.2")]:
        rates = bench.medians({
            who: partial(rate_of, build, name, method, *flags, interactions=INTERACTIONS // part)
            for who, build in builds.items()})
        bench.report(f"generate {' '.join([name, method, *flags[::2]])} / release",
                     *rates.values(), "M/s", 0.95)

    rows = bench.tmpfs / "rows.csv"
    write_ratings(rows, 20_000_000)
    movielens = (bench.data / "ml-1m/ratings.tsv", "--threshold", 3)
    for name, arguments in {
            "20M rows, 1 cluster": (rows, "--clusters", 1),
            "50,000 users, paper": (builds["release"].made_reference(50_000),),
            "ML-1M, latent": (*movielens, "--method", "latent"),
            "Beauty's events, links": (bench.data / "beauty/reviews.csv.gz", "--keep-times",
                                       "--method", "links")}.items():
        seconds = bench.medians({who: lambda build=build: fit(build, *arguments).seconds
                                 for who, build in builds.items()})
        bench.report(f"fit {name} / release", *seconds.values(), "s", at_most=1.05)


def latent_fit(bench: Workbench) -> None:
    reference = bench.made_reference(200_000, CATALOG_SCALE)
    fits = {"1": partial(fit, bench, ranks=1), "2": partial(fit, bench, ranks=2)}
    seconds = bench.medians({
        name: lambda run=run: run(reference, "--method", "latent").seconds
        for name, run in fits.items()})
    bench.report("latent fit of 200,000 users, 1 rank / 2 ranks", seconds["1"], seconds["2"], "s",
                 1.8)


def automatic_fit(bench: Workbench) -> None:
    if bench.release is None:
        return print("fit-auto: skipped without --release")
    builds = {"release": replace(bench, binary=bench.release), "ours": bench}
    for name in ("ml-1m", "beauty"):
        arguments = (bench.data / REFERENCES[name][0], *REFERENCES[name][1:], "--method", "auto")
        seconds = bench.medians({who: lambda build=build: fit(build, *arguments).seconds
                                 for who, build in builds.items()})
        bench.report(f"fit {name} by auto, release / ours", *seconds.values(), "s", 3)
