"""A real Slurm with two nodes, for one test run.

It lives in its own network and process namespaces: it can reach and be reached on no address but
its private loopback, and every daemon and job ends when the shell that holds them does.
"""

import os
import shlex
import shutil
from pathlib import Path

from harness import ENVIRONMENT, PIPE, run, start
from job_support import wait_until

NAMESPACES = ["unshare", "--net", "--uts", "--pid", "--fork", "--mount-proc"]
PROGRAMS = ["munged", "mungekey", "slurmctld", "slurmd", "slurmstepd", "sbatch", "ip"]
FINAL_STATES = {"COMPLETED", "FAILED", "CANCELLED", "TIMEOUT", "NODE_FAIL"}

CONFIGURATION = """
ClusterName=ratesynth
SlurmctldHost=localhost
SlurmUser=root
AuthInfo=socket={folder}/munge.socket
StateSaveLocation={folder}/state
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/%n.pid
SlurmdSpoolDir={folder}/%n
TmpFS={folder}/tmp-%n
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
SchedulerParameters=sched_interval=1,batch_sched_delay=0,sched_min_interval=0
MessageTimeout=60
KillWait=10
NodeName=DEFAULT CPUs=4 RealMemory=16000
NodeName=left NodeHostname=localhost NodeAddr=127.0.0.1 Port=7001
NodeName=right NodeHostname=localhost NodeAddr=127.0.0.1 Port=7002
PartitionName=unused Nodes=ALL Default=YES State=DOWN
PartitionName=compute Nodes=ALL
"""

# The name resolver gives up where 127.0.0.1 is the only address.
HOLDER = """
set -e
hostname localhost
ip link set lo up
ip address add 127.0.0.2/8 dev lo
mungekey --create --keyfile munge.key
munged --foreground --key-file munge.key --socket "$PWD/munge.socket" \\
  --pid-file munge.pid --seed-file munge.seed &
until [ -S munge.socket ]; do kill -0 $!; sleep 0.05; done
slurmctld -D &
for node in left right; do slurmd -D -N $node -d "$(command -v slurmstepd)" & done
echo started
read -r until_the_tests_end
"""


class SlurmCluster:
    """`unpacked` is the folder of unpack-slurm.sh. Without it the machine's programs are used."""

    def __init__(self, folder, unpacked):
        self.folder = folder
        self.environment = {
            name: value
            for name, value in ENVIRONMENT.items()
            if not name.startswith(("SLURM_", "SBATCH_", "SQUEUE_", "SINFO_", "SRUN_"))
        }
        self.environment.update(
            SLURM_CONF=f"{folder}/slurm.conf",
            TMPDIR=str(folder),
            # Two nodes share no memory, and here they have only the loopback between them.
            OMPI_MCA_btl="self,tcp",
            OMPI_MCA_btl_tcp_if_include="lo",
            OMPI_MCA_oob_tcp_if_include="lo",
            PATH=f"{unpacked}/usr/bin:{unpacked}/usr/sbin:{os.environ['PATH']}:/usr/sbin:/sbin",
        )
        self.configuration = CONFIGURATION.format(folder=folder)
        for plugins in unpacked.glob("usr/lib/*/slurm-wlm"):
            self.configuration += f"PluginDir={plugins}\n"
            self.environment["LD_LIBRARY_PATH"] = str(plugins)

    def obstacle(self):
        """Why the cluster cannot start here, or None."""
        if os.geteuid() != 0:
            return "a private Slurm needs root"
        if run(*NAMESPACES, "true", status=None).returncode != 0:
            return "a private Slurm needs namespaces, which this machine does not allow"
        return None

    def missing_programs(self):
        return [name for name in PROGRAMS if not shutil.which(name, path=self.environment["PATH"])]

    def __enter__(self):
        # MUNGE insists that everyone can reach its socket.
        self.folder.chmod(0o711)
        for name in ["state", "left", "right", "tmp-left", "tmp-right"]:
            (self.folder / name).mkdir()
        Path(self.environment["SLURM_CONF"]).write_text(self.configuration)
        with (self.folder / "daemons.log").open("w") as errors:
            self.holder = start(*NAMESPACES, "bash", "-c", HOLDER, cwd=self.folder,
                                env=self.environment, stdin=PIPE, stderr=errors)
        try:
            assert self.holder.stdout.readline() == "started\n"
            wait_until(lambda: self.output("sinfo -h -p compute -t idle -o %D") == "2",
                       "both nodes are up", seconds=60)
        except AssertionError as error:
            self.__exit__()
            raise AssertionError(f"Slurm did not start:\n{self.log_tail()}") from error
        return self

    def __exit__(self, *_):
        self.holder.stdin.close()
        self.holder.wait(timeout=60)

    def log_tail(self):
        lines = (self.folder / "daemons.log").read_text().splitlines(keepends=True)
        return "".join([line for line in lines if not line.startswith("munged: Info")][-30:])

    def run(self, *command, **options):
        return run("nsenter", f"--net=/proc/{self.holder.pid}/ns/net", *command,
                   env=self.environment, status=None, **options)

    def output(self, command):
        result = self.run(*shlex.split(command))
        assert result.returncode == 0, f"{command}: {result.stderr}"
        return result.stdout.strip()

    def states(self, job):
        """One for a plain job, and one for each task of an array."""
        return self.output(f"squeue -h --array --states=all -j {job} -o %T").split()

    def final_states(self, job):
        def ended():
            states = self.states(job)
            return states if set(states) <= FINAL_STATES else None

        return wait_until(ended, f"job {job} ends")

    def field(self, job, name):
        words = self.output(f"scontrol -o show job {job}").split()
        return next(word.split("=", 1)[1] for word in words if word.startswith(name + "="))
