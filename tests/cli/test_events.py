"""Order, times and repeats, from a log to every format."""
import json
import random

import h5py
import numpy as np
import pandas as pd
import pytest

from datasets import manifest_of, matrix_of
from harness import PUBLISHED

START = 1_600_000_000
USERS = ("--users", 500, "--shard-users", 200)


@pytest.fixture(scope="module")
def log(tmp_path_factory):
    """Users who step down through 100 items and sometimes return, in rows that are in no order."""
    draw, rows = random.Random(1), []
    for user in range(400):
        item, time = draw.randrange(100), START + draw.randrange(10**7)
        for _ in range(draw.randint(1, 12)):
            item, time = (item - draw.randint(0, 2)) % 100, time + draw.randint(1, 10**5)
            rows.append(f"u{user},{item},{1 + item % 5},{time}\n")
    draw.shuffle(rows)
    path = tmp_path_factory.mktemp("log") / "log.csv"
    path.write_text("user,item,rating,timestamp\n" + "".join(rows))
    return path


def fit(ratesynth, log, path, *flags, **options):
    return ratesynth("fit", log, "--method", "links", "--min-users", 1, "--out", path, *flags,
                     **options)


@pytest.fixture(scope="module")
def model(ratesynth, log):
    path = log.with_name("model.h5")
    fit(ratesynth, log, path, "--keep-times", "--keep-repeats", "--keep-ratings")
    return path


@pytest.fixture(scope="module")
def dataset(ratesynth, model):
    ratesynth("generate", model, *USERS, "--out", model.with_name("dataset"))
    return model.with_name("dataset")


def events_of(folder, group="events"):
    parts = []
    for shard in manifest_of(folder)["shards"]:
        with h5py.File(folder / shard["file"]) as file:
            arrays = file[group]
            users = np.repeat(np.arange(shard["users"]), np.diff(arrays["indptr"]))
            parts.append(pd.DataFrame({
                "user": shard["first_user"] + users, "item": arrays["items"][:],
                "rating": arrays["ratings"][:], "timestamp": arrays["times"][:]}))
    return pd.concat(parts, ignore_index=True)


def lines_of(folder):
    return [line for path in sorted(folder.glob("shard-*")) for line in path.open()]


def test_a_model_counts_events_and_pairs_and_is_the_same_on_three_ranks(ratesynth, log, model):
    facts, real = ratesynth.inspect(model), pd.read_csv(log)
    assert (facts["method"], facts["events"]) == ("links", len(real))
    assert facts["interactions"] == len(real.drop_duplicates(["user", "item"]))
    other = log.with_name("other.h5")
    fit(ratesynth, log, other, "--keep-times", "--keep-repeats", "--keep-ratings", ranks=3)
    assert ratesynth.inspect(other)["model_hash"] == facts["model_hash"]


def test_a_shard_has_each_users_set_and_their_events_in_time_order(ratesynth, dataset):
    events, pairs = events_of(dataset), matrix_of(dataset).tocoo()
    assert set(zip(events["user"], events["item"])) == set(zip(pairs.row, pairs.col))
    assert len(events) > pairs.nnz
    assert events.groupby("user")["timestamp"].diff().min() >= 0
    ratesynth("verify", dataset)


@pytest.mark.parametrize("name", ["csv", "recbole", "adjacency", "sequences", "parquet"])
def test_every_format_holds_the_same_events(ratesynth, model, dataset, tmp_path, name, request):
    if name == "parquet":
        request.getfixturevalue("parquet")
    ratesynth("generate", model, *USERS, "--format", name, "--out", tmp_path)
    ratesynth("verify", tmp_path)
    expected, files = events_of(dataset), sorted(tmp_path.glob("shard-*"))
    if name == "adjacency":
        rows = [list(map(int, line.split()[1:])) for line in lines_of(tmp_path)]
        assert rows == expected.groupby("user")["item"].apply(list).tolist()
        return
    if name == "parquet":
        table = pd.concat(map(pd.read_parquet, files))
        table["timestamp"] = table["timestamp"].map(pd.Timestamp.timestamp)
    else:
        table = pd.concat(pd.read_csv(file, sep="\t" if name == "recbole" else ",", dtype=str)
                          for file in files)
    if name == "recbole":
        with h5py.File(tmp_path / "items.h5") as items:
            expected["item"] = items["ids"].asstr()[:][expected["item"]]
    if name == "sequences":
        # Users of one item were drawn again.
        expected = expected[expected.groupby("user")["item"].transform("nunique") > 1]
        table = table[table["user_id"].astype(int).isin(expected["user"])]
        lists = ["sequence_item_ids", "sequence_ratings", "sequence_timestamps"]
        table[lists] = table[lists].apply(lambda column: column.str.split(","))
        table = table.explode(lists)
    assert (table.to_numpy(float) == expected.to_numpy(float)).all()


@pytest.mark.parametrize("flags", [["--leave-one-out"], ["--test-fraction", 0.3],
                                   ["--test-after", "2020-11-20T00:00Z"]])
def test_a_split_holds_out_the_latest_events(ratesynth, model, dataset, tmp_path, flags):
    ratesynth("generate", model, *USERS, *flags, "--out", tmp_path)
    ratesynth("verify", tmp_path)
    training, test = events_of(tmp_path), events_of(tmp_path, "test_events")
    joined = pd.concat([training, test]).sort_values("user", kind="stable", ignore_index=True)
    assert len(test) > 100 and joined.equals(events_of(dataset))
    if flags[0] == "--test-after":
        assert training["timestamp"].max() <= 1_605_830_400 < test["timestamp"].min()


def test_parts_of_a_larger_catalogue_are_forecast_and_remade(ratesynth, model, dataset, tmp_path):
    command = ("generate", model, *USERS, "--catalog-scale", 7, "--out", tmp_path)
    forecast = json.loads(ratesynth(*command, "--dry-run", "--json").stdout)
    for part in ("1/2", "0/2"):
        ratesynth(*command, "--part", part)
    (tmp_path / "shard-00001.h5").unlink()
    ratesynth(*command)
    ratesynth("verify", tmp_path)
    events = events_of(tmp_path)
    assert manifest_of(tmp_path)["totals"]["events"] == len(events)
    assert forecast["events"] == pytest.approx(len(events), rel=0.05)
    assert (events["item"] // 7).equals(events_of(dataset)["item"])


def test_verify_finds_an_altered_time(ratesynth, model, tmp_path):
    ratesynth("generate", model, "--users", 5000, "--out", tmp_path)
    with h5py.File(tmp_path / "shard-00000.h5") as file:
        place = file["events/times"].id.get_offset() + 8 * (len(file["events/times"]) - 1)
    with open(tmp_path / "shard-00000.h5", "r+b") as file:
        file.seek(place + 3)
        file.write(b"\x7f")
    assert "shard-00000.h5" in ratesynth("verify", tmp_path, status=1).stderr


def test_a_dataset_is_read_back_with_its_events(ratesynth, dataset, tmp_path):
    fit(ratesynth, dataset, tmp_path / "model.h5", "--keep-times", "--keep-repeats")
    assert ratesynth.inspect(tmp_path / "model.h5")["events"] == len(events_of(dataset))


def test_order_alone_has_no_times_to_cut_at(ratesynth, log, tmp_path):
    fit(ratesynth, log, tmp_path / "model.h5", "--keep-order")
    command = ("generate", tmp_path / "model.h5", "--users", 9, "--out", tmp_path / "dataset")
    assert "--keep-times" in ratesynth(*command, "--test-after", "2020-11-20", status=1).stderr
    ratesynth(*command)
    with h5py.File(tmp_path / "dataset/shard-00000.h5") as file:
        assert set(file["events"]) == {"indptr", "items"}

    # RecBole's sequential models need a time field.
    ratesynth(*command, "--format", "recbole", "--leave-one-out", "--overwrite")
    ratesynth("verify", tmp_path / "dataset")
    table = pd.concat(pd.read_table(tmp_path / f"dataset/{part}-00000.inter")
                      for part in ("shard", "test"))
    assert list(table["timestamp:float"]) == list(table.groupby("user_id:token").cumcount())


def test_sequences_refuse_a_split_and_forecast_their_longer_users(ratesynth, model, tmp_path):
    command = ("generate", model, *USERS, "--format", "sequences", "--out", tmp_path)
    assert "--leave-one-out does not go" in ratesynth(*command, "--leave-one-out", status=2).stderr
    forecast = json.loads(ratesynth(*command, "--dry-run", "--json").stdout)
    ratesynth(*command)
    assert forecast["events"] == manifest_of(tmp_path)["totals"]["events"]


@pytest.mark.parametrize("method, flag", [("paper", "--keep-times"), ("latent", "--keep-order"),
                                          ("paper", "--keep-repeats")])
def test_every_method_carries_order(ratesynth, log, tmp_path, method, flag):
    ratesynth("run", log, "--method", method, flag, "--min-support", 3, "--users", 50,
              "--out", tmp_path)
    ratesynth("verify", tmp_path)
    with h5py.File(tmp_path / "shard-00000.h5") as file:
        assert ("times" in file["events"]) == (flag == "--keep-times")
        assert (len(file["events/items"]) > len(file["X/indices"])) == (flag == "--keep-repeats")


def test_unused_times_are_pointed_out_and_sequences_need_order(ratesynth, log, tmp_path):
    assert "--keep-times" in ratesynth("fit", log, *PUBLISHED,
                                       "--out", tmp_path / "model.h5").stderr
    assert "--keep-order" in ratesynth("generate", tmp_path / "model.h5", "--users", 9, "--format",
                                       "sequences", "--out", tmp_path / "dataset", status=1).stderr
