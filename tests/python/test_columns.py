"""A column that only tests/store/dataset_test.cpp knows reaches `verify` and every reader."""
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
    run(BINARY.parent / "tests/store_tests", "--gtest_filter=*CarriesAColumnThatNoFormatKnows",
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
