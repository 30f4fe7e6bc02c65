"""--item-ids writes the reference's ids, and they stay text."""
import csv

import h5py
import pandas
import pytest

from datasets import contents_of, manifest_of, matrix_of
from harness import PUBLISHED

PLAIN = ["318", "007", "-5", "Amélie", 'say "hi"', "a,b", "two\nlines", "a#1", "'tis", "+44",
         "-1.5", "a;b", "x;=2+2"]
FORMULAS = ["=1+1", "+A1", "-2+3", "@SUM(A1)", '=HYPERLINK("x","y")', "'=1+1"]
USERS = ("--users", 200)


@pytest.fixture(scope="module")
def model(ratesynth, tmp_path_factory):
    folder = tmp_path_factory.mktemp("awkward")
    with open(folder / "ratings.csv", "w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([("user", "item")] + [
            (user, item) for user in range(40) for place, item in enumerate(PLAIN + FORMULAS)
            if (user + place) % 3])
    ratesynth("fit", folder / "ratings.csv", *PUBLISHED, "--clusters", 2,
              "--out", folder / "model.h5")
    return folder / "model.h5"


@pytest.mark.parametrize("variants", [1, 3])
@pytest.mark.parametrize("name", ["csv", "recbole", "parquet"])
def test_each_row_has_its_items_id(ratesynth, model, tmp_path, request, name, variants):
    if name == "parquet":
        request.getfixturevalue("parquet")
    command = ("generate", model, *USERS, "--catalog-scale", variants, "--out")
    numbers, names = tmp_path / "numbers", tmp_path / "names"
    ratesynth(*command, numbers)
    # RecBole needs no flag, since it joins its tokens to the user's own .item file.
    errors = ratesynth(*command, names, "--format", name,
                       *["--item-ids"] * (name != "recbole")).stderr
    ratesynth("verify", names)
    assert len({manifest_of(folder)["shards"][0]["checksum"] for folder in (names, numbers)}) == 1

    with h5py.File(names / "items.h5") as items:
        ids = list(items["ids"].asstr())
    assert sorted(ids) == sorted(PLAIN + FORMULAS)
    shard = names / manifest_of(names)["shards"][0]["file"]
    if name == "parquet":
        table = pandas.read_parquet(shard)
    else:
        table = pandas.read_csv(shard, sep="," if name == "csv" else "\t", dtype=str)
        guarded = FORMULAS + (["-5", "+44", "-1.5"] if variants > 1 else [])
        ids = ["'" + text if text in guarded else text.replace(";=", ";'=") for text in ids]
        assert f"keeps {len(guarded) + 1} item ids from being" in errors
    assert list(table.iloc[:, 1]) == [
        ids[item // variants] + (f"#{item % variants}" if variants > 1 else "")
        for item in matrix_of(numbers).indices]


def test_a_dataset_with_ids_fits_like_one_with_numbers(ratesynth, model, tmp_path):
    for name, flags in [("numbers", ()), ("names", ("--item-ids", "--compress"))]:
        ratesynth("generate", model, *USERS, "--format", "csv", *flags, "--out", tmp_path / name)
        ratesynth("fit", tmp_path / name, *PUBLISHED, "--clusters", 2,
                  "--out", tmp_path / f"{name}.h5")
    assert (tmp_path / "names.h5").read_bytes() == (tmp_path / "numbers.h5").read_bytes()


def test_losing_the_ids_does_not_condemn_the_shards(ratesynth, model, tmp_path):
    command = ("generate", model, *USERS, "--format", "csv", "--item-ids", "--out", tmp_path)
    ratesynth(*command)
    sound = contents_of(tmp_path)
    (tmp_path / "items.h5").write_bytes(b"damaged")
    report = ratesynth("verify", tmp_path, "--remove-damaged", ranks=2, status=1).stderr
    assert "items.h5: altered" in report and report.count("shards: not checked") == 1
    assert "1 of 1 shard already finished" in ratesynth(*command).stderr
    assert contents_of(tmp_path) == sound
    assert "--item-ids" in ratesynth(*command[:-3], "--out", tmp_path, status=1).stderr


@pytest.mark.parametrize("name", ["hdf5", "adjacency", "sequences"])
def test_formats_of_numbers_refuse_ids(ratesynth, model, tmp_path, name):
    result = ratesynth("generate", model, *USERS, "--format", name, "--item-ids",
                       "--out", tmp_path, status=2)
    assert f"--item-ids does not go with --format {name}" in result.stderr
