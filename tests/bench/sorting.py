"""`--sort time` against the same events by user."""
import resource
import shutil

from workbench import Workbench


def against_unsorted(bench: Workbench, events: int, *flags: str) -> None:
    model = bench.model("beauty events", "auto")
    facts = bench.inspect(model)
    users = events * facts["users"] // facts["events"]
    folder = bench.disk / "sorting"
    runs, processor_seconds = {}, {}
    for order in ("user", "time"):
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        runs[order] = bench.ratesynth("generate", model, "--users", users, "--sort", order, *flags,
                                      "--out", folder, ranks=2)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        processor_seconds[order] = sum(after[:2]) - sum(before[:2])
        print(bench.ratesynth("verify", folder, ranks=2).stdout.split(": ", 1)[1], end="")
        shutil.rmtree(folder)
    bench.report("seconds by user / by time", runs["user"].seconds, runs["time"].seconds, "s",
                 1 / 3)
    bench.report("the same of the processor", processor_seconds["user"], processor_seconds["time"],
                 "s", 1 / 3)
    bench.report("peak memory of a rank / the limit", runs["time"].peak_megabytes, 512, "MB",
                 at_most=1)


def small(bench: Workbench) -> None:
    for name in ("hdf5", "csv"):
        against_unsorted(bench, 5 * 10**7, "--format", name)


def billion(bench: Workbench) -> None:
    """Needs 45 GB of disk."""
    against_unsorted(bench, 10**9)
