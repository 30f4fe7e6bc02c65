"""A job removes or replaces only what a manifest or plan lists, and never its input."""
import shutil

import pytest

from datasets import contents_of
from harness import PUBLISHED


@pytest.mark.parametrize("has_dataset", [False, True])
@pytest.mark.parametrize("name", ["test-2024.csv", "shard-00007.h5", "test-00000.csv.gz"])
def test_a_foreign_file_with_a_shards_name_is_kept(
        ratesynth, sample_model, tmp_path, name, has_dataset):
    command = ("generate", sample_model, "--out", tmp_path, "--overwrite", "--users")
    if has_dataset:
        ratesynth(*command, 9)
    (tmp_path / name).write_text("mine")
    before = contents_of(tmp_path)
    assert f"{name} has a name like" in ratesynth(*command, 10, status=1).stderr
    ratesynth("verify", tmp_path, "--remove-damaged", status=1)
    assert contents_of(tmp_path) == before


@pytest.mark.parametrize("name, text", [("manifest.json", "{}"), ("items.h5", "mine")])
def test_a_foreign_manifest_or_items_file_is_kept(ratesynth, sample_model, tmp_path, name, text):
    (tmp_path / name).write_text(text)
    result = ratesynth("generate", sample_model, "--users", 9, "--out", tmp_path, "--overwrite",
                       status=1)
    assert name in result.stderr and contents_of(tmp_path) == {name: text.encode()}


def test_foreign_files_in_the_work_folder_are_kept(ratesynth, sample_model, tmp_path):
    (tmp_path / ".unfinished").mkdir()
    (tmp_path / ".unfinished/scratch.txt").write_text("mine")
    for users in (9, 10):
        ratesynth("generate", sample_model, "--users", users, "--out", tmp_path, "--overwrite")
    assert contents_of(tmp_path / ".unfinished") == {"scratch.txt": b"mine"}


def test_an_input_is_never_replaced(ratesynth, sample, sample_model, tmp_path):
    folder = tmp_path / "dataset"
    ratesynth("generate", sample_model, "--users", 500, "--format", "csv", "--out", folder)
    shutil.copy(sample, folder / "test-2024.csv")
    (tmp_path / "link.csv").symlink_to(folder / "shard-00000.csv")
    before = contents_of(folder)
    for source in ("dataset/test-2024.csv", "dataset/shard-00000.csv", "link.csv", "./dataset/"):
        result = ratesynth("run", source, *PUBLISHED, "--users", 9, "--out", folder, "--overwrite",
                           cwd=tmp_path, status=2)
        assert "its own input" in result.stderr
    assert contents_of(folder) == before


def test_no_part_of_an_input_folder_is_replaced_by_a_model_or_ids(ratesynth, sample, tmp_path):
    (tmp_path / "parts").mkdir()
    shutil.copy(sample, tmp_path / "parts/part-0.csv")
    for flags in [("--out", "parts/part-0.csv"),
                  ("--out", "model.h5", "--save-ids", "parts/part-0.csv")]:
        result = ratesynth("fit", "parts", *flags, "--overwrite", cwd=tmp_path, status=2)
        assert "its own input" in result.stderr
    assert contents_of(tmp_path / "parts") == {"part-0.csv": sample.read_bytes()}


@pytest.mark.parametrize("model", ["out/model.h5", "out/below/model.h5", "out/link.h5", "link.h5"])
def test_a_dataset_is_not_written_around_its_model(ratesynth, sample_model, tmp_path, model):
    (tmp_path / "out/below").mkdir(parents=True)
    for place in ("out", "out/below"):
        shutil.copy(sample_model, tmp_path / place / "model.h5")
    (tmp_path / "out/link.h5").symlink_to(sample_model)
    (tmp_path / "link.h5").symlink_to(tmp_path / "out/model.h5")
    result = ratesynth("generate", model, "--users", 9, "--out", "out", cwd=tmp_path, status=2)
    assert "the model must lie outside --out" in result.stderr
