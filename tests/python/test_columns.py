"""Columns that only tests/store/dataset_test.cpp knows reach `verify` and every reader."""
import re
import sys

import numpy as np
import pandas
import pytest

from harness import BINARY, CHECKOUT, ENVIRONMENT, run
from package import api

sys.path.append(str(CHECKOUT / "jobs"))


@pytest.fixture(scope="module")
def datasets(tmp_path_factory):
    folder = tmp_path_factory.mktemp("quantities")
    run(BINARY.parent / "tests/store_tests", "--gtest_filter=Dataset.Carries*",
        env={**ENVIRONMENT, "RATESYNTH_TEST_DATASETS": str(folder)})
    return folder


def table_of(folder, pattern):
    return pandas.concat(map(pandas.read_csv, sorted(folder.glob(pattern))), ignore_index=True)


@pytest.mark.parametrize("split, pattern", [("train", "csv/shard-*"), ("test", "csv/test-*")])
def test_every_format_gives_the_column_of_the_csv_files(ratesynth, datasets, split, pattern):
    from ratesynth_reader import Dataset

    expected = table_of(datasets, pattern)
    assert expected["quantity"].abs().max() > 2**54
    for name in set(ratesynth.formats()) - {"adjacency"}:
        ratesynth("verify", datasets / name)
        data = api.Dataset(datasets / name)
        assert data.columns == {"rating": "real", "timestamp": "time", "quantity": "whole"}
        frame = data.frame(split=split)
        assert list(frame) == list(expected) and frame["quantity"].equals(expected["quantity"])
    for data in (api.Dataset(datasets / "hdf5"), Dataset(datasets / "hdf5")):
        assert np.array_equal(data.events(split=split).columns["quantity"], expected["quantity"])


def test_parquet_has_the_column_as_whole_numbers(parquet, datasets):
    table = parquet.read_table(datasets / "parquet/shard-00000.parquet").to_pandas()
    assert table["quantity"].equals(table_of(datasets, "csv/shard-00000.csv")["quantity"])


def test_sequences_have_the_column(datasets):
    pytest.importorskip("torch")
    [batch] = api.torch.UserBatches(api.Dataset(datasets / "hdf5"), 999, sequence_length=99,
                                    shuffle=True)
    quantities = batch.train.others["quantity"][batch.train.present]
    assert sorted(quantities.tolist()) == sorted(table_of(datasets, "csv/shard-*")["quantity"])


LABELS = ["NA", "007", "=1+1", "'=1+1", 'a,"b"', "a\nb", "a\tb", " é", "-"]


def frames_of(data):
    return [data.frame(item_ids=False), data.frame(70, 90, "test", item_ids=False),
            data.user_frame(), data.user_frame(130, 140), data.item_frame(item_ids=False),
            data.item_frame(4990, item_ids=False)]


def test_every_format_gives_the_same_frames(ratesynth, datasets):
    events, _, users, _, items, _ = expected = frames_of(api.Dataset(datasets / "whole-hdf5"))
    assert list(events) == ["user", "item", "timestamp", "items", "items_", "€/kg: net", "item_"]
    assert list(events["items"].cat.categories) == LABELS
    assert users["cluster"][1:10].tolist() == LABELS == items["title"][1:10].tolist()
    assert users["user"][0] == 2**32 - 100 and users["."][0] == 19.99 and np.isnan(users["."][1])
    assert users["=user"].isna().all() and len(items) == 5000
    for folder in datasets.glob("whole-*"):
        ratesynth("verify", folder)
        for frame, wanted in zip(frames_of(api.Dataset(folder)), expected):
            pandas.testing.assert_frame_equal(frame, wanted)


def test_the_card_reads_labels_as_text_that_is_no_formula(datasets, monkeypatch):
    monkeypatch.chdir(datasets / "whole-csv")
    names = {}
    exec(re.search("```python(.*?)```", open("README.md").read(), re.S)[1], names)
    guarded = {"'" + label if label[0] in "='-" else label for label in LABELS}
    assert set(names["rows"]["items"].dropna()) == guarded
    assert names["rows"]["items_"].isna().any() and names["rows"]["items_"].dtype == float


def test_parquet_has_text_and_nulls(parquet, datasets):
    users = parquet.read_table(datasets / "whole-parquet/users-00000.parquet")
    assert users["cluster"].to_pylist()[:10] == [None, *LABELS]
    assert users["."].to_pylist()[:2] == [19.99, None]


def test_recbole_has_its_types_and_no_name_twice(datasets):
    folder = datasets / "whole-recbole"
    tables = [pandas.read_table(folder / name, dtype=str, engine="python")
              for name in ("shard-00000.inter", "users-00000.user", "items.item")]
    assert [list(table) for table in tables] == [
        ["user_id:token", "item_id:token", "timestamp:float", "items:token", "items_:float",
         "€/kg_ net:float", "item:token"],
        ["user_id:token", "cluster:token", ".:float", "genres:token_seq", "'=user:token"],
        ["item_id:token", "title:token", "genres_:token_seq", "year:float"]]
    assert tables[1]["genres:token_seq"][1].split(" ") == ["Film\xa0Noir", "War"]
    assert set(tables[0]["item_id:token"]) < set(tables[2]["item_id:token"])


@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_anndata_reads_the_categories(datasets):
    reading = pytest.importorskip("anndata.experimental")
    import h5py

    data = api.Dataset(datasets / "whole-hdf5")
    with h5py.File(datasets / "whole-hdf5-small/shard-00000.h5") as file:
        assert reading.read_elem(file["events/items__"]).equals(data.frame(0, 64)["items"].array)
        assert reading.read_elem(file["obs"])["cluster_"].equals(
            data.user_frame(0, 64)["cluster"].array)


@pytest.mark.parametrize("name", ["whole-hdf5", "whole-hdf5-small"])
def test_the_plain_reader_gives_what_the_package_does(datasets, name):
    from ratesynth_reader import Dataset

    def facts(data):
        return [data.columns, data.labels, data.user_columns, data.user_labels, data.item_columns,
                data.item_labels, data.events(50, 140).columns, data.attributes(50, 140),
                data.item_attributes(), data.item_attributes(7, 9)]

    np.testing.assert_equal(facts(Dataset(datasets / name)), facts(api.Dataset(datasets / name)))


def test_batches_have_their_users_attributes(datasets):
    pytest.importorskip("torch")
    data = api.Dataset(datasets / "whole-csv")
    ages = data.attributes()["."]
    for batch in api.torch.UserBatches(data, 64, with_test=True, sequence_length=9, shuffle=True):
        np.testing.assert_equal(batch.attributes["."].numpy(), ages[batch.users - data.first_user])
        assert batch.train.others["items"].max() == len(LABELS) - 1
