"""How the package lives in a process: imports, signals, other libraries and the docs' examples."""
import re
import sys

import pytest

from harness import CHECKOUT, mpirun, run
from package import WITH_PACKAGE


def python(code, *arguments, launcher=(), **options):
    return run(*launcher, sys.executable, "-c", code, *arguments, env=WITH_PACKAGE,
               **options).stdout


def test_importing_it_brings_no_heavy_library():
    assert python("import sys, ratesynth\n"
                  "print(*{'torch', 'pandas', 'h5py', 'mpi4py'} & set(sys.modules))") == "\n"


@pytest.mark.parametrize("imports", ["h5py, ratesynth", "ratesynth, h5py"])
def test_it_works_beside_h5py(ratesynth, sample_model, tmp_path, imports):
    ratesynth("generate", sample_model, "--users", 99, "--out", tmp_path)
    python(f"""import {imports}
data = ratesynth.Dataset(".")
before = data.read()
with h5py.File("shard-00000.h5") as file:
    assert (file["X/indices"][:] == before.indices).all()
    assert (data.read() != before).nnz == 0
for block in data.blocks(50):
    h5py.File("shard-00000.h5").close()
""", cwd=tmp_path)


def test_it_works_beside_mpi4py(sample_model):
    pytest.importorskip("mpi4py")
    found, expected = python("""import sys, mpi4py, ratesynth
mpi4py.rc.initialize = False
data = ratesynth.load(sys.argv[1]).dataset(200)
from mpi4py import MPI
assert not MPI.Is_initialized()
MPI.Init()
rank = MPI.COMM_WORLD.rank
total = MPI.COMM_WORLD.allreduce(data.read(100 * rank, 100 * rank + 100).nnz)
if rank == 0:
    print(total, data.read().nnz)
MPI.Finalize()
""", sample_model, launcher=mpirun(2)).split()
    assert found == expected


@pytest.mark.parametrize("work", ["data.read(0, 5_000_000)",
                                  "ratesynth.fit(rows, method='paper', clusters=2000)"])
def test_another_thread_can_interrupt_it(sample_model, work):
    # Python would raise it after the call in any case, so the call must be seen to end early.
    early, whole = map(float, python(f"""import os, signal, sys, threading, time, ratesynth
data = ratesynth.load(sys.argv[1]).dataset(10**9)
rows = data.read(0, 20_000)
start = time.process_time()
{work}
whole = time.process_time() - start

def interrupt():
    while time.process_time() - start < whole / 10:
        time.sleep(0.002)
    os.kill(os.getpid(), signal.SIGINT)

signal.signal(signal.SIGINT, signal.default_int_handler)
start = time.process_time()
threading.Thread(target=interrupt).start()
try:
    {work}
except KeyboardInterrupt:
    print(time.process_time() - start, whole)
assert (data.read(0, 20_000) != rows).nnz == 0
""", sample_model).split())
    assert early < 0.7 * whole


def test_a_full_disk_is_an_error_and_no_crash(sample_model, tmp_path):
    assert "File too large" in python("""import resource, sys, ratesynth
model = ratesynth.load(sys.argv[1])
resource.setrlimit(resource.RLIMIT_FSIZE, (9000, 9000))
try:
    model.save("model.h5")
except ratesynth.Error as error:
    print(error)
""", sample_model, cwd=tmp_path)
    assert list(tmp_path.iterdir()) == []


def test_the_manuals_examples_run_under_spawn(sample, tmp_path):
    pytest.importorskip("torch")
    page = (CHECKOUT / "docs/libraries.md").read_text()
    blocks = re.findall(r"^```python\n(.*?)^```", page, re.M | re.S)
    (tmp_path / "ratings.csv").write_text("".join(sample.read_text().splitlines(True)[:4000]))
    (tmp_path / "example.py").write_text(
        "import multiprocessing\nmultiprocessing.set_start_method('spawn', force=True)\n"
        + "".join(blocks) + "    print(position['step'], *vectors.shape)\n")
    output = run(sys.executable, "example.py", cwd=tmp_path, env=WITH_PACKAGE).stdout
    assert output.splitlines()[-1] == "10 512 32"
