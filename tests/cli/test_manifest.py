"""An altered manifest never passes, and a repair never changes the dataset."""
import json
import shutil

import pytest

from datasets import contents_of, manifest_of
from harness import CHECKOUT

RELEASE = CHECKOUT / "tests/fixtures/v1"
# What made RELEASE/hdf5, but for the seed.
RELEASED = ("generate", RELEASE / "paper.h5", "--users", 50, "--shard-users", 30,
            "--test-fraction", 0.2, "--out")


def alter(folder, old, new):
    text = (folder / "manifest.json").read_text()
    assert old in text
    (folder / "manifest.json").write_text(text.replace(old, new, 1))


@pytest.fixture
def released(tmp_path):
    return shutil.copytree(RELEASE / "hdf5", tmp_path / "released")


@pytest.mark.parametrize("old, new", [
    ('"seed": 2019', '"seed": 2018'),
    ('"paper"', '"latent"'),
    ('"model_hash": "d', '"model_hash": "e'),
    ('"compress": false', '"compress": true'),
    ('"test_fraction": 0.2', '"test_fraction": 0.3'),
    ('"checksum":"7', '"checksum":"8'),
])
def test_any_change_to_a_manifest_is_refused(ratesynth, tmp_path, old, new):
    ratesynth(*RELEASED, tmp_path)
    alter(tmp_path, old, new)
    before = contents_of(tmp_path)
    for command in [("verify", tmp_path, "--remove-damaged"), (*RELEASED, tmp_path)]:
        assert "manifest.json: it was altered" in ratesynth(*command, status=1).stderr
    assert contents_of(tmp_path) == before


def test_a_manifest_saved_in_another_layout_still_verifies(ratesynth, tmp_path):
    ratesynth(*RELEASED, tmp_path)
    text = json.dumps(manifest_of(tmp_path), indent=1, sort_keys=True)
    (tmp_path / "manifest.json").write_text(text, encoding="utf-8-sig", newline="\r\n")
    assert "verified 50 users" in ratesynth("verify", tmp_path).stdout


@pytest.mark.parametrize("ranks, part", [(None, "0/1"), (2, "1/2")])
def test_a_released_dataset_is_not_repaired_with_another_seed(ratesynth, released, ranks, part):
    alter(released, '"seed": 2019', '"seed": 2018')
    (released / "shard-00001.h5").unlink()
    before = contents_of(released)
    result = ratesynth(*RELEASED, released, "--seed", 2018, "--part", part, ranks=ranks, status=1)
    assert "shard-00001.h5 would come back with other users" in result.stderr
    assert contents_of(released) == before

    alter(released, '"seed": 2018', '"seed": 2019')
    ratesynth(*RELEASED, released, "--part", part, ranks=ranks)
    ratesynth("verify", released)
    assert [shard["checksum"] for shard in manifest_of(released)["shards"]] == [
        shard["checksum"] for shard in manifest_of(RELEASE / "hdf5")["shards"]]


def test_a_released_manifest_is_held_against_its_shards_and_model(ratesynth, released):
    (released / "shard-00000.h5").unlink()
    alter(released, '"paper"', '"latent"')
    assert "manifest was altered" in ratesynth(*RELEASED, released, status=1).stderr
    alter(released, '"latent"', '"paper"')
    alter(released, '"compress": false', '"compress": true')
    for command in [("verify", released), (*RELEASED, released, "--compress")]:
        assert "the shards are not compressed" in ratesynth(*command, status=1).stderr
    assert not (released / "shard-00000.h5").exists()


def test_a_repair_does_not_adopt_altered_item_ids(ratesynth, tmp_path):
    ratesynth(*RELEASED, tmp_path)
    sound = contents_of(tmp_path)
    (tmp_path / "items.h5").write_bytes(sound["items.h5"] + b"more")
    (tmp_path / "shard-00000.h5").unlink()
    ratesynth(*RELEASED, tmp_path)
    assert contents_of(tmp_path) == sound


@pytest.mark.parametrize("name", ["items.h5", "shard-00001.h5", "manifest.json"])
def test_a_model_under_a_name_of_the_dataset_is_never_destroyed(ratesynth, tmp_path, name):
    ratesynth(*RELEASED, tmp_path)
    shutil.copy(RELEASE / "paper.h5", tmp_path / name)
    before = contents_of(tmp_path)
    result = ratesynth("generate", tmp_path / name, "--users", 9, "--out", tmp_path, "--overwrite",
                       status=1)
    assert f"{name} is a model" in result.stderr
    ratesynth("verify", tmp_path, "--remove-damaged", status=1)
    ratesynth(*RELEASED, tmp_path, status=None)
    assert {name: (tmp_path / name).read_bytes() for name in before} == before
