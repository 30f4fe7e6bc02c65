"""Files of every released format version open whole, and no dataset mixes two generators."""
import json
import os
import shutil
from pathlib import Path

import pytest

from datasets import manifest_of
from harness import PUBLISHED

FIXTURES = Path(__file__).parents[1] / "fixtures"
DATASETS = sorted(path.parent for path in FIXTURES.glob("v*/*/manifest.json"))
MODELS = sorted(FIXTURES.glob("v*/*.h5"))
PINNED = FIXTURES / "pinned-users.json"
VARIATIONS = ["--items 5000 --test-fraction 0.2", "--catalog-scale 3 --leave-one-out"]


def name_of(path):
    return str(path.relative_to(FIXTURES))


def files_in(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def test_the_current_format_version_has_fixtures(ratesynth, sample_model, tmp_path):
    ratesynth("generate", sample_model, "--users", 1, "--out", tmp_path)
    for made, kept in ((sample_model, MODELS), (tmp_path, DATASETS)):
        assert ratesynth.inspect(made)["format_version"] == ratesynth.inspect(
            kept[-1])["format_version"]


@pytest.mark.parametrize("folder", DATASETS, ids=name_of)
def test_a_stored_dataset_verifies_and_reads_whole(ratesynth, folder, tmp_path, request):
    if manifest_of(folder)["options"]["format"] == "parquet":
        request.getfixturevalue("parquet")
    ratesynth("verify", folder)
    assert ratesynth.inspect(folder)["format_version"] == manifest_of(folder)["format_version"]
    if manifest_of(folder)["options"].get("sort") == "time":
        return
    ratesynth("fit", folder, *PUBLISHED, "--clusters", 2, "--out", tmp_path / "model.h5")
    read, totals = ratesynth.inspect(tmp_path / "model.h5"), manifest_of(folder)["totals"]
    assert (read["users"], read["interactions"]) == (totals["users"], totals["interactions"])


def test_the_users_of_stored_models_change_only_with_the_revision(ratesynth, tmp_path):
    """To pin them anew: RATESYNTH_PIN=1 pytest tests/cli/test_fixtures.py -k stored_models"""
    checksums = {}
    for model in MODELS:
        for flags in VARIATIONS:
            ratesynth("generate", model, "--users", "5K", *flags.split(), "--overwrite",
                      "--out", tmp_path)
            ratesynth("verify", tmp_path)
            manifest = manifest_of(tmp_path)
            checksums[f"{name_of(model)} {flags}"] = manifest["shards"][0]["checksum"]
    made = {"generator_revision": manifest["generator_revision"], "checksums": checksums}
    if os.environ.get("RATESYNTH_PIN"):
        PINNED.write_text(json.dumps(made, indent=2) + "\n")
    assert made == json.loads(PINNED.read_text()), "raise generate::revision, and pin them anew"


@pytest.mark.parametrize("name, model, flags", [
    ("v1/unfinished", "paper", ()), ("v1/hdf5", "paper", ("--test-fraction", 0.2)),
    ("v2/unfinished", "events", ()), ("v2/hdf5", "events", ("--test-after", 1607000000))])
def test_an_earlier_revisions_dataset_is_neither_resumed_nor_repaired(
        ratesynth, tmp_path, name, model, flags):
    folder = shutil.copytree(FIXTURES / name, tmp_path / "dataset")
    os.truncate(folder / "shard-00000.h5", 100)
    before = files_in(folder)
    command = ("generate", (FIXTURES / name).with_name(f"{model}.h5"), "--users", 50,
               "--shard-users", 30, *flags, "--out", folder)
    for refused in [command, (*command, "--part", "1/2"), ("verify", folder, "--remove-damaged")]:
        errors = ratesynth(*refused, status=1).stderr
        assert "generator revision 0" in errors and "--overwrite" in errors
    assert files_in(folder) == before

    ratesynth(*command, "--overwrite")
    ratesynth("verify", folder)
    assert manifest_of(folder)["format_version"] == 3
