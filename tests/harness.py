"""How every test starts a process."""
import functools
import json
import os
import re
import subprocess
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parent.parent
BINARY = Path(os.environ.get("RATESYNTH_BINARY", CHECKOUT / "build/ratesynth")).resolve()
ENVIRONMENT = {
    **os.environ,
    "RATESYNTH_BINARY": str(BINARY),
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    # Open MPI 4 reads the first of each pair, and 5 the second.
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
    "OMPI_MCA_hwloc_base_binding_policy": "none",
    "PRTE_MCA_hwloc_default_binding_policy": "none",
    "OMPI_MCA_mpi_yield_when_idle": "1",
    # These only save time on one machine.
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_odls_base_sigkill_timeout": "0",
}
PIPE = subprocess.PIPE
# The quickest fit, and one that keeps every row and id as it is.
PUBLISHED = ("--method", "paper", "--min-users", 1)


def start(*command, env=ENVIRONMENT, **options):
    streams = {"stdin": subprocess.DEVNULL, "stdout": PIPE, "stderr": PIPE}
    return subprocess.Popen([str(word) for word in command], env=env, text=True, errors="replace",
                            **{**streams, **options})


def finish(process, status=0, input=None):
    """Waits for the process and checks its status, unless that is None. A hang fails the test."""
    try:
        output, errors = process.communicate(input, timeout=300)
    except subprocess.TimeoutExpired:
        process.kill()
        raise
    assert status is None or process.returncode == status, f"{process.args}\n{output}{errors}"
    return subprocess.CompletedProcess(process.args, process.returncode, output, errors)


def run(*command, status=0, input=None, **options):
    if input is not None:
        options["stdin"] = PIPE
    return finish(start(*command, **options), status, input)


@functools.cache
def mpirun(ranks):
    """Without `:raw`, Open MPI 5 can move part of a line of stdout to stderr."""
    version = re.search(r"Open MPI\) (\d+)", run("mpirun", "--version").stdout)
    is_buffered = version and int(version[1]) >= 5
    return ("mpirun", *(["--output", ":raw"] if is_buffered else []), "-n", ranks)


class Program:
    """The binary, alone or under mpirun."""

    binary = BINARY

    def command(self, *arguments, ranks=None):
        return [*(mpirun(ranks) if ranks else []), self.binary, *arguments]

    def __call__(self, *arguments, ranks=None, environment=None, **options):
        return run(*self.command(*arguments, ranks=ranks),
                   env={**ENVIRONMENT, **(environment or {})}, **options)

    def formats(self):
        return self("--version").stdout.split("formats:")[1].splitlines()[0].split()

    def inspect(self, path):
        return json.loads(self("inspect", path, "--json").stdout)
