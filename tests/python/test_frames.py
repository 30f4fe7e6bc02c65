"""Data frames whose cells are more than numbers and text."""
import datetime

import pandas
import pytest

from package import api

pytestmark = pytest.mark.filterwarnings("ignore")
ROWS = pandas.DataFrame({"user": [1, 1, 2], "item": [30, 31, 30], "rating": [4, 2, 5]})


def saved(frame, folder):
    model = api.fit(frame, method="paper", min_users=1, clusters=1, keep_ratings=True)
    model.save(folder / "model.h5", overwrite=True)
    return (folder / "model.h5").read_bytes()


def test_dictionaries_are_columns(tmp_path):
    events = [[{"item": 30, "rating": 4}, {"rating": 2, "item": 31}], [{"item": 30, "rating": 5}]]
    nested = pandas.DataFrame({"user": [{"id": 1}, {"id": 2}], "events": events})
    assert saved(nested, tmp_path) == saved(ROWS, tmp_path)


def test_a_column_of_arrows_dates(tmp_path):
    pytest.importorskip("pyarrow")
    days = [datetime.date(2019, 3, 25), None, datetime.date(9999, 12, 31)]
    dated = ROWS.assign(until=pandas.Series(days, dtype="date32[pyarrow]"))
    assert saved(dated, tmp_path) == saved(ROWS, tmp_path)
