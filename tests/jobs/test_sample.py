import sys

from harness import run
from job_support import JOBS, SAMPLE


def test_the_bundled_sample_is_what_its_program_prints():
    printed = run(sys.executable, JOBS / "make_sample.py").stdout.encode()
    assert printed == SAMPLE.read_bytes()
    assert printed.startswith(b"user,item,rating\n")
    assert len(printed) < 1_000_000
