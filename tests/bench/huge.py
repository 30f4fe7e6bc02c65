"""Runs at the sizes and rank counts that the product is for."""
import shutil

from cluster import cost_of_fit
from workbench import MILLION_ITEM_SCALE, Workbench


def hundred_million(bench: Workbench) -> None:
    """Needs 40 GB of disk."""
    folder = bench.disk / "hundred-million"
    run = bench.ratesynth("generate", bench.model("ml-1m"), "--users", "100M", "--out", folder,
                          ranks=2)
    check = bench.ratesynth("verify", folder, ranks=2)
    rate = bench.inspect(folder)["interactions"] / run.seconds / 1e6
    shutil.rmtree(folder)
    print(f"{check.stdout.split(': ', 1)[1].strip()}\n  generated on 2 ranks in {run.seconds:.0f} "
          f"s, {rate:.0f} M/s, {run.peak_megabytes:.0f} MB a rank; verified in "
          f"{check.seconds:.0f} s")


def fit(bench: Workbench) -> None:
    """300 million rows and 3 million items, with no flag. Needs 12 GB of memory."""
    reference = bench.made_reference(3_150_000, 3 * MILLION_ITEM_SCALE)
    megabytes, _ = cost_of_fit(bench, 2, reference)
    log = (bench.tmpfs / "fit.log").read_text()
    print(log[log.index("each behind"):], f"summed memory: {megabytes:,.0f} MB")


def ten_billion(bench: Workbench) -> None:
    folder = bench.disk / "ten-billion"
    command = ("generate", bench.model("ml-1m"), "--users", "10B", "--shard-users", "100K",
               "--out", folder)
    last_part = ("--part", "9999/10000")
    for step, arguments in [("plan", (*command, "--dry-run")), ("write", (*command, *last_part)),
                            ("verify", ("verify", folder, *last_part))]:
        run = bench.ratesynth(*arguments)
        print(f"10 billion users, {step}: {run.seconds:.2f} s\n{run.stdout}", end="")
    shutil.rmtree(folder)


def many_shards(bench: Workbench) -> None:
    folder = bench.tmpfs / "many-shards"
    command = ("generate", bench.model("ml-1m"), "--users", 100_000, "--shard-users", 1,
               "--format", "adjacency", "--out", folder)
    first, again = bench.ratesynth(*command), bench.ratesynth(*command)
    shutil.rmtree(folder)
    print(f"100,000 shards: {first.stderr[first.stderr.index('took'):]}"
          f"  finding them finished takes {again.seconds:.2f} s")


def many_ranks(bench: Workbench) -> None:
    """Equal results, and what rank 0 put into collectives in each phase."""
    manifests = set()
    for ranks in (2, 64):
        folder = bench.tmpfs / f"ranks-{ranks}"
        run = bench.ratesynth("run", bench.data / "ml-1m/ratings.tsv", "--threshold", 3,
                              "--method", "paper", "--min-users", 1,
                              "--users", "1M", "--shard-users", "10K", "--out", folder, ranks=ranks)
        manifests.add((folder / "manifest.json").read_text())
        shutil.rmtree(folder)
        print(run.stderr[run.stderr.index("fitted"):], end="")
    bench.report("distinct manifests from 2 and 64 ranks", len(manifests), 1, "", at_most=1)
