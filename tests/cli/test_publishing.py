"""What keeps real data out of a model and a dataset, and the card that says what is left."""
import csv
import gzip
import json
import re
import shlex
import sys

import h5py
import numpy
import pandas
import pytest

from datasets import contents_of, manifest_of
from harness import PUBLISHED, run

EVENTS = ("--method", "links", "--keep-times", "--keep-repeats", "--keep-ratings")


@pytest.fixture(scope="module")
def log():
    """Users 0 to 4 have only items of their own, and the last items have very few users."""
    random = numpy.random.default_rng(1)
    users = numpy.concatenate([numpy.arange(15) // 3, random.integers(5, 150, 2500)])
    items = numpy.concatenate([900 + numpy.arange(15), random.geometric(0.03, 2500)])
    return pandas.DataFrame({
        "user": [f"PERSON{user}" for user in users], "item": [f"SECRET{item}" for item in items],
        "rating": random.integers(1, 6, len(users)),
        "timestamp": random.integers(1_500_000_000, 1_600_000_000, len(users))})


@pytest.fixture(scope="module")
def ratings(log, tmp_path_factory):
    path = tmp_path_factory.mktemp("SECRET") / "SECRET.csv"
    log.to_csv(path, index=False)
    return path


def counts_in(model):
    """The real users of each item of a one-cluster model of the paper's method."""
    with h5py.File(model) as file:
        return file["model/tastes/items/counts"][:]


@pytest.mark.parametrize("flags", [
    ("--method", "paper", "--keep-ratings"),
    ("--method", "latent", "--format", "csv", "--item-ids", "--compress"),
    (*EVENTS, "--format", "recbole", "--item-ids", "--min-item-users", 2)])
def test_hidden_ids_are_in_no_byte(ratesynth, ratings, tmp_path, flags):
    def leaks(folder, *more):
        ratesynth("run", ratings, *flags, *more, "--users", 99, "--out", folder / "SECRET",
                  "--save-model", folder / "SECRET.h5")
        files = [path.read_bytes() for path in folder.rglob("*") if path.is_file()]
        files = [gzip.decompress(file) if file[:2] == b"\x1f\x8b" else file for file in files]
        return set(re.findall(b"SECRET|PERSON", b"".join(files)))

    assert leaks(tmp_path / "hidden", "--hide-ids") == set()
    if "paper" in flags:
        assert leaks(tmp_path / "plain") == {b"SECRET"}


@pytest.mark.parametrize("flags", [PUBLISHED, ("--method", "paper", "--keep-ratings"), EVENTS])
def test_a_model_with_hidden_ids_is_the_same_whatever_they_were(
        ratesynth, log, ratings, tmp_path, flags):
    log.assign(item=log["item"].str[::-1]).to_csv(tmp_path / "renamed.csv", index=False)
    ratesynth("fit", ratings, *flags, "--hide-ids", "--out", tmp_path / "first.h5")
    ratesynth("fit", tmp_path / "renamed.csv", *flags, "--hide-ids", "--out", tmp_path / "next.h5",
              ranks=3)
    assert (tmp_path / "first.h5").read_bytes() == (tmp_path / "next.h5").read_bytes()


def test_the_saved_ids_undo_the_hiding(ratesynth, log, tmp_path):
    log = log.replace({"item": {"SECRET1": '=a,"b"'}})
    log.to_csv(tmp_path / "ratings.csv", index=False)
    ratesynth("run", tmp_path / "ratings.csv", *PUBLISHED,
              "--hide-ids", "--save-ids", tmp_path / "ids.csv",
              "--clusters", 1, "--save-model", tmp_path / "model.h5", "--users", 1,
              "--out", tmp_path / "dataset")
    with open(tmp_path / "ids.csv", newline="") as file:
        numbers, hidden, real = zip(*list(csv.reader(file))[1:])
    assert "'=a,\"b\"" in real and list(map(int, numbers)) == list(range(log["item"].nunique()))
    with h5py.File(tmp_path / "dataset/items.h5") as items:
        assert tuple(items["ids"].asstr()) == hidden
    users = log.groupby("item")["user"].nunique()
    assert list(counts_in(tmp_path / "model.h5")) == [users[id.lstrip("'")] for id in real]
    # One user's own items are not left side by side.
    assert numpy.ptp([real.index(f"SECRET{item}") for item in (900, 901, 902)]) > 2


def test_saving_the_ids_loses_nothing(ratesynth, ratings, tmp_path):
    ids, model = tmp_path / "ids.csv", tmp_path / "model.h5"
    fit = ("fit", ratings, *PUBLISHED, "--out", model, "--hide-ids", "--save-ids")
    ids.write_text("the key to another dataset")
    assert "--overwrite" in ratesynth(*fit, ids, status=1).stderr
    assert ids.read_text() == "the key to another dataset" and not model.exists()
    assert "own input" in ratesynth(*fit, ratings, "--overwrite", status=2).stderr
    assert "own file" in ratesynth(*fit, model, status=2).stderr
    ratesynth(*fit, ids, "--overwrite")
    ratesynth(*fit, ids)

    both = ("run", ratings, *PUBLISHED, "--users", 1, "--out", tmp_path / "dataset",
            "--hide-ids", "--save-ids")
    assert "--save-ids must lie" in ratesynth(*both, tmp_path / "dataset/ids", status=2).stderr
    ratesynth(*both, tmp_path / "dry.csv", "--dry-run")
    assert sorted(tmp_path.iterdir()) == [ids, model]


@pytest.mark.parametrize("flags", [(*PUBLISHED, "--clusters", 2), EVENTS])
def test_rare_items_are_left_out_as_if_the_file_lacked_them(
        ratesynth, log, ratings, tmp_path, flags):
    users = log.groupby("item")["user"].nunique()
    log[log["item"].map(users) >= 3].to_csv(tmp_path / "filtered.csv", index=False)
    for name, source, ranks in [("ours", (ratings, "--min-item-users", 3), 3),
                                ("theirs", (tmp_path / "filtered.csv",), None)]:
        ratesynth("run", *source, *flags, "--users", 99, "--out", tmp_path / name,
                  "--save-model", tmp_path / f"{name}.h5", ranks=ranks)
    ours, theirs = manifest_of(tmp_path / "ours"), manifest_of(tmp_path / "theirs")
    assert ours["shards"][0]["checksum"] == theirs["shards"][0]["checksum"]
    assert ours["items_checksum"] == theirs["items_checksum"]
    assert ratesynth.inspect(tmp_path / "ours.h5")["users"] == 145
    with h5py.File(tmp_path / "ours.h5") as model:
        assert list(model["model/left_out_items"]) == [0, (users == 1).sum(), (users == 2).sum()]


def test_leaving_out_every_item_is_refused(ratesynth, ratings, tmp_path):
    result = ratesynth("fit", ratings, *PUBLISHED, "--min-item-users", "1B",
                       "--out", tmp_path / "m", status=1)
    assert "would leave no item" in result.stderr


def test_evaluate_matches_hidden_ids_only_with_the_same_hiding(ratesynth, ratings, tmp_path):
    flags = ("--hide-ids", "--min-item-users", 2)
    ratesynth("run", ratings, "--method", "paper", *flags, "--users", 145,
              "--out", tmp_path / "dataset")
    for given, is_matched in [(flags, True), (("--hide-ids",), False)]:
        ratesynth("evaluate", ratings, *given, "--synthetic", tmp_path / "dataset", "--repeats", 1,
                  "--out", tmp_path)
        report = json.loads((tmp_path / "report.json").read_text())
        assert (report["datasets"]["generated"]["copied"] is not None) == is_matched


def card_block(folder, language):
    return re.search(f"```{language}\n(.*?)```", (folder / "README.md").read_text(), re.DOTALL)[1]


@pytest.fixture(scope="module")
def events_model(ratesynth, ratings, tmp_path_factory):
    path = tmp_path_factory.mktemp("events") / "model.h5"
    ratesynth("fit", ratings, "--method", "links", "--keep-times", "--min-support", 3,
              "--min-item-users", 2, "--hide-ids", "--out", path)
    return path


@pytest.mark.parametrize("name, flags, count", [
    ("hdf5", (), "rows.nnz"), ("csv", ("--item-ids", "--compress"), "len(rows)"),
    ("recbole", (), "rows['item_id:token'].size"), ("parquet", (), "len(rows)"),
    ("adjacency", ("--compress",), "sum(len(row) - 1 for row in rows)"),
    ("sequences", (), "sum(str(row).count(',') + 1 for row in rows['sequence_item_ids'])")])
def test_the_cards_lines_read_the_dataset_and_make_it_again(
        ratesynth, events_model, tmp_path, request, name, flags, count):
    if name == "parquet":
        request.getfixturevalue("parquet")
    folder, again = tmp_path / "dataset", tmp_path / "again"
    ratesynth("generate", events_model, "--users", 50, "--shard-users", 30, "--seed", 7,
              "--test-fraction", 0.2 * (name != "sequences"), "--format", name, *flags,
              "--out", folder)
    totals = manifest_of(folder)["totals"]
    assert f"| Interactions | {totals['interactions']:,} |" in (folder / "README.md").read_text()
    read = run(sys.executable, "-c", f"{card_block(folder, 'python')}print({count})", cwd=folder)
    assert int(read.stdout) == totals["interactions"] - totals["test_interactions"]
    words = shlex.split(card_block(folder, "sh"))[1:]
    ratesynth(*({"MODEL.h5": events_model, "DIR": again}.get(word, word) for word in words))
    assert contents_of(again) == contents_of(folder)


def test_what_a_dataset_reveals_follows_its_model(ratesynth, ratings, events_model, tmp_path):
    ratesynth("run", ratings, *PUBLISHED, "--clusters", 150, "--users", 9,
              "--out", tmp_path / "paper")
    ratesynth("generate", events_model, "--users", 9, "--out", tmp_path / "links")
    for name, expected, words in [
            ("paper", (True, 1, 0), ["Real users are copied", "the real item ids", "only one"]),
            ("links", (False, 2, 3), ["no real item id", "3 real users or more", "Times show"])]:
        reveals = manifest_of(tmp_path / name)["reveals"]
        card = (tmp_path / name / "README.md").read_text()
        assert (reveals["real_item_ids"], reveals["min_item_users"],
                reveals["min_support"]) == expected
        assert all(text in card for text in reveals["statements"] + words)
        assert (reveals["single_user_clusters"] == 150) == (name == "paper")


def test_a_card_is_replaced_only_while_it_is_unedited(ratesynth, sample_model, tmp_path):
    card = tmp_path / "README.md"

    def generate(users, *flags):
        return ratesynth("generate", sample_model, "--users", users, "--shard-users", 4, *flags,
                         "--overwrite", "--out", tmp_path).stderr

    generate(7)
    generate(8, "--part", "0/2")
    assert not card.exists()
    generate(8)
    assert "dataset of 8 users" in card.read_text()
    for users, own in [(9, card.read_text().replace("8 users", "8 people")), (10, "")]:
        card.write_text(own)
        assert "README.md is someone's own" in generate(users) and card.read_text() == own
        ratesynth("verify", tmp_path)
