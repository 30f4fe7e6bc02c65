"""This build beside the binary of the last release, which --release names."""
from dataclasses import replace
from functools import partial

from fitting import fit
from generating import INTERACTIONS, rate_of
from reading import write_ratings
from workbench import MILLION_ITEM_SCALE, REFERENCES, Workbench

# The latent ML-1M model's 3,533 items become 21,198.
CATALOG_SCALE = 6


def both_builds(bench: Workbench) -> dict[str, Workbench]:
    """Each generates from models that it has fitted itself."""
    (bench.disk / "release").mkdir(exist_ok=True)
    return {"ours": bench,
            "release": replace(bench, binary=bench.release, disk=bench.disk / "release")}


def same_work(bench: Workbench) -> None:
    builds = both_builds(bench)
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


def samplers(bench: Workbench) -> None:
    builds = both_builds(bench)
    for path, _ in bench.vector_paths():
        for name, method, part, target in [("ml-1m", "paper", 1, 1.1), ("ml-1m", "latent", 2, 1.5),
                                           ("full gowalla", "links", 2, 2)]:
            rates = bench.medians({
                who: partial(rate_of, build, name, method, interactions=INTERACTIONS // part)
                for who, build in builds.items()})
            bench.report(f"generate {name}, {method}, {path} / release", *rates.values(), "M/s",
                         target)


def latent_fit(bench: Workbench) -> None:
    reference = bench.made_reference(200_000, CATALOG_SCALE)
    fits = {"1": partial(fit, bench, ranks=1), "2": partial(fit, bench, ranks=2)}
    seconds = bench.medians({
        name: lambda run=run: run(reference, "--method", "latent").seconds
        for name, run in fits.items()})
    bench.report("latent fit of 200,000 users, 1 rank / 2 ranks", seconds["1"], seconds["2"], "s",
                 1.8)


def automatic_fit(bench: Workbench) -> None:
    for path, _ in bench.vector_paths():
        for name in ("ml-1m", "beauty"):
            compare_fits(bench, f"{name}, {path}", bench.data / REFERENCES[name][0],
                         *REFERENCES[name][1:])


def large_automatic_fit(bench: Workbench) -> None:
    compare_fits(bench, "100M rows", bench.made_reference(1_050_000, MILLION_ITEM_SCALE))


def compare_fits(bench: Workbench, name: str, *arguments: object) -> None:
    seconds = bench.medians({
        who: lambda build=build: fit(build, *arguments, "--method", "auto").seconds
        for who, build in both_builds(bench).items()})
    bench.report(f"fit {name} by auto, release / ours", seconds["release"], seconds["ours"], "s", 3)
