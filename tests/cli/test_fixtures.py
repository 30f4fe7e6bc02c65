"""Files of every released format version open whole, and their models give the same users."""
import json
import shutil
from pathlib import Path

import pytest

from datasets import manifest_of

FIXTURES = Path(__file__).parents[1] / "fixtures"
DATASETS = sorted(path.parent for path in FIXTURES.glob("v*/*/manifest.json"))
MANIFESTS = sorted(FIXTURES.glob("v*/**/*manifest.json"))
UNFINISHED = sorted(FIXTURES.glob("v*/unfinished"))


def name_of(path):
    return str(path.relative_to(FIXTURES))


def checksums_of(manifest):
    return [shard["checksum"] for shard in manifest["shards"]]


def require_format(request, manifest):
    if manifest["options"]["format"] == "parquet":
        request.getfixturevalue("parquet")


def generate_again(ratesynth, fixture, manifest, folder):
    version = FIXTURES / fixture.relative_to(FIXTURES).parts[0]
    [model] = [path for path in version.glob("*.h5")
               if ratesynth.inspect(path)["model_hash"] == manifest["model_hash"]]
    flags = []
    for name, value in {**manifest["options"], "seed": manifest["seed"]}.items():
        flag = "--" + name.replace("_", "-")
        flags += [flag] if value is True else [flag, value] if value else []
    return ratesynth("generate", model, *flags, "--out", folder)


def test_the_current_format_versions_have_fixtures(ratesynth, sample_model, tmp_path):
    ratesynth("generate", sample_model, "--users", 1, "--out", tmp_path)
    for made, kept in ((sample_model, FIXTURES.glob("v*/*.h5")), (tmp_path, DATASETS)):
        assert ratesynth.inspect(made)["format_version"] in [
            ratesynth.inspect(path)["format_version"] for path in kept]


@pytest.mark.parametrize("folder", DATASETS, ids=name_of)
def test_a_stored_dataset_verifies_and_reads_whole(ratesynth, folder, tmp_path, request):
    require_format(request, manifest_of(folder))
    ratesynth("verify", folder)
    ratesynth("fit", folder, "--clusters", 2, "--out", tmp_path / "model.h5")
    read, totals = ratesynth.inspect(tmp_path / "model.h5"), manifest_of(folder)["totals"]
    assert (read["users"], read["interactions"]) == (totals["users"], totals["interactions"])


@pytest.mark.parametrize("path", MANIFESTS, ids=name_of)
def test_a_stored_model_gives_the_same_users(ratesynth, path, tmp_path, request):
    stored = json.loads(path.read_text())
    require_format(request, stored)
    generate_again(ratesynth, path, stored, tmp_path)
    assert checksums_of(manifest_of(tmp_path)) == checksums_of(stored)


@pytest.mark.parametrize("folder", UNFINISHED, ids=name_of)
def test_a_stored_unfinished_dataset_resumes(ratesynth, folder, tmp_path):
    plan = ratesynth.inspect(folder)
    shutil.copytree(folder, tmp_path / "resumed")
    resumed = generate_again(ratesynth, folder, plan, tmp_path / "resumed")
    assert "1 of 2 shards already finished" in resumed.stderr
    ratesynth("verify", tmp_path / "resumed")
    generate_again(ratesynth, folder, plan, tmp_path / "fresh")
    assert checksums_of(manifest_of(tmp_path / "resumed")) == checksums_of(
        manifest_of(tmp_path / "fresh"))
