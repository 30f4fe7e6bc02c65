#!/usr/bin/python3
"""Runs each benchmark beside its baseline, and prints medians and ratios.

Exits with 1 if a target is missed. Needs the packages of tests/run.sh, GNU time, 12 GB of tmpfs,
and for the last benchmarks 45 GB of disk.
"""
import argparse
import os
import tempfile
from pathlib import Path

import cluster
import drawing
import fitting
import generating
import huge
import last_release
import reading
import sorting
from workbench import Workbench

BENCHMARKS = {
    "generate-methods": generating.methods,
    "generate": generating.speed,
    "generate-ratings": generating.ratings,
    "generate-events": generating.events,
    "generate-parquet": generating.parquet,
    "generate-ranks": generating.two_ranks,
    "generate-memory": generating.memory,
    "generate-links": generating.links,
    "generate-items": generating.new_items,
    "sort": sorting.small,
    "node-memory": cluster.node_memory,
    "fit-memory": cluster.fit_memory,
    "verify": cluster.verify,
    "python-read": drawing.speed,
    "python-train": drawing.training_memory,
    "read": reading.speed,
    "read-parquet": reading.parquet,
    "fit-small": fitting.small,
    "fit-medium": fitting.medium,
    "fit-ranks": fitting.two_ranks,
    "fit-large": fitting.large,
    "fit-latent": fitting.latent,
    "fit-latent-users": last_release.latent_fit,
    "fit-links": fitting.links,
    "linear": fitting.linear,
    "many-ranks": huge.many_ranks,
    "many-shards": huge.many_shards,
    "ten-billion": huge.ten_billion,
    "sort-billion": sorting.billion,
    "hundred-million": huge.hundred_million,
    "fit-huge": huge.fit,
}
WITH_RELEASE = {
    "release": last_release.same_work,
    "samplers": last_release.samplers,
    "fit-auto": last_release.automatic_fit,
    "fit-auto-large": last_release.large_automatic_fit,
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=f"any of {', '.join(BENCHMARKS)}, and with "
                        f"--release {', '.join(WITH_RELEASE)}; by default all")
    parser.add_argument("--data", type=Path, default=os.environ.get("RATESYNTH_DATA"),
                        help="the folder of real datasets; by default $RATESYNTH_DATA")
    parser.add_argument("--binary", type=Path,
                        default=Path(__file__).resolve().parents[2] / "build/ratesynth")
    parser.add_argument("--release", type=Path, help="the binary of the last release")
    parser.add_argument("--keep", type=Path, help="a folder in which to keep and reuse inputs")
    parser.add_argument("--tmpfs", type=Path, default="/dev/shm")
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--cold", action="store_true",
                        help="do not touch the memory that a timed write is about to fill")
    options = parser.parse_args()
    if options.data is None:
        parser.error("name the real datasets with --data or RATESYNTH_DATA (see docs/install.md)")
    benchmarks = BENCHMARKS | (WITH_RELEASE if options.release else {})
    for name in set(options.names) - set(benchmarks):
        parser.error(f"{name} needs --release" if name in WITH_RELEASE else f"no benchmark {name}")

    with tempfile.TemporaryDirectory() as disk, \
            tempfile.TemporaryDirectory(dir=options.tmpfs) as tmpfs:
        bench = Workbench(options.binary, options.data, options.keep or Path(disk), Path(tmpfs),
                          options.repeats, not options.cold, options.release)
        bench.disk.mkdir(exist_ok=True)
        for name in options.names or benchmarks:
            benchmarks[name](bench)
    return 1 if bench.misses else 0


if __name__ == "__main__":
    raise SystemExit(main())
