"""An altered manifest never passes, and a repair never changes the dataset."""
import json
import shutil

import pytest

from datasets import contents_of, manifest_of
from harness import CHECKOUT

RELEASE = CHECKOUT / "tests/fixtures/v1"
RELEASED = ("generate", RELEASE / "paper.h5", "--users", 50, "--shard-users", 30,
            "--test-fraction", 0.2, "--out")


def alter(folder, old, new):
    text = (folder / "manifest.json").read_text()
    assert old in text
    (folder / "manifest.json").write_text(text.replace(old, new, 1))


@pytest.mark.parametrize("old, new", [
    ('"seed": 2019', '"seed": 2018'),
    ('"paper"', '"latent"'),
    ('"model_hash": "d', '"model_hash": "e'),
    ('"compress": false', '"compress": true'),
    ('"test_fraction": 0.2', '"test_fraction": 0.3'),
    ('"checksum":"', '"checksum":"8'),
    ('"generator_revision": ', '"generator_revision": 1'),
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
def test_a_shard_never_comes_back_with_other_users(ratesynth, tmp_path, ranks, part):
    ratesynth(*RELEASED, tmp_path, "--part", "1/2")
    [receipt] = tmp_path.glob(".unfinished/receipts-*/*")
    words = receipt.read_text().split()
    words[4] = "1"
    receipt.write_text(" ".join(words) + "\n")
    (tmp_path / "shard-00001.h5").unlink()
    result = ratesynth(*RELEASED, tmp_path, "--part", part, ranks=ranks, status=1)
    assert "shard-00001.h5 would come back with other users" in result.stderr
    assert not (tmp_path / "shard-00001.h5").exists()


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
    assert name in ratesynth(*RELEASED, tmp_path, "--seed", 1, "--overwrite", status=1).stderr
    ratesynth("verify", tmp_path, "--remove-damaged", status=1)
    ratesynth(*RELEASED, tmp_path, status=None)
    assert {name: (tmp_path / name).read_bytes() for name in before} == before
