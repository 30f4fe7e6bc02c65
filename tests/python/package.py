"""The package that was built with the binary under test."""
import sys

import pytest

from harness import BINARY, ENVIRONMENT

FOLDER = BINARY.parent / "python"
WITH_PACKAGE = {**ENVIRONMENT, "PYTHONPATH": str(FOLDER), "OMP_NUM_THREADS": "1",
                "PYTHONDONTWRITEBYTECODE": "1"}

if not list(FOLDER.glob("ratesynth/_native*.so")):
    pytest.skip("this build has no Python package", allow_module_level=True)
sys.path.insert(0, str(FOLDER))
api = __import__("ratesynth")


def flags(options):
    for name, value in options.items():
        yield "--" + name.replace("_", "-")
        if value is not True:
            yield value
