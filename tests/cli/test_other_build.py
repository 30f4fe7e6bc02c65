"""Another compiler, other libraries or another processor give the same models and users."""
import os
import re
import shlex
import shutil

import pytest

from datasets import manifest_of
from harness import run


def test_every_method_gives_the_checksums_of_the_other_build(ratesynth, sample, tmp_path):
    other = shlex.split(os.environ.get("RATESYNTH_OTHER_BINARY", ""))
    if not other:
        pytest.skip("RATESYNTH_OTHER_BINARY does not name a second build")
    refusal = ratesynth("fit", sample, "--method", "?", "--out", tmp_path / "m.h5", status=2).stderr
    methods = re.search("one of (.*), not", refusal)[1].split(", ")
    assert {"paper", "latent"} < set(methods)
    for method in methods:
        for flags in [("--threshold", 3), ("--keep-ratings",)]:
            results = []
            for program in (ratesynth.command(), other):
                run(*program, "run", sample, "--method", method, *flags, "--clusters", 16,
                    "--users", "5K", "--test-fraction", 0.2, "--catalog-scale", 3,
                    "--out", tmp_path / "dataset")
                manifest = manifest_of(tmp_path / "dataset")
                results.append((manifest["model_hash"], manifest["shards"][0]["checksum"]))
                shutil.rmtree(tmp_path / "dataset")
            assert results[0] == results[1], (method, flags)
