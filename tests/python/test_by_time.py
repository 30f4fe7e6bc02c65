"""Events in time order, from a model and from folders."""
import sys
import time

import pandas
import pytest

from harness import CHECKOUT
from package import api

sys.path.append(str(CHECKOUT / "jobs"))
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
OPTIONS = {"users": 400, "first_user": 7, "shard_users": 150, "test_fraction": 0.2}


@pytest.fixture(scope="module")
def model(shop_model):
    return api.load(shop_model)


def check_events(data, by_user):
    for split in ("train", "test"):
        expected = by_user.frame(split=split, item_ids=True)
        assert pandas.concat(data.by_time(split, item_ids=True), ignore_index=True).equals(
            expected.sort_values("timestamp", kind="stable", ignore_index=True))


@pytest.mark.parametrize("name, sort", [("hdf5", "time"), ("csv", "time"), ("parquet", "time"),
                                        ("hdf5", "user"), ("csv", "user")])
def test_a_folder_gives_its_events_in_time_order(ratesynth, model, tmp_path, name, sort):
    if name not in ratesynth.formats():
        pytest.skip("this build has no Parquet")
    model.generate(out=tmp_path, format=name, sort=sort, **OPTIONS)
    data, by_user = api.Dataset(tmp_path), model.dataset(**OPTIONS)
    check_events(data, by_user)
    assert data.user_frame(100, 400).equals(by_user.user_frame(100, 400))


def test_a_model_does_too(model):
    by_user, data = model.dataset(**OPTIONS), model.dataset(sort="time", **OPTIONS)
    check_events(by_user, by_user)
    assert data.frame().equals(pandas.concat(by_user.by_time(), ignore_index=True))
    assert len(model.dataset(1, sort="time", test_fraction=1e-9).frame(split="test")) == 0


def test_no_frame_comes_before_it_is_due(model):
    times = model.dataset(20).events().times
    pace = 3 * float(times.max() - times.min())
    frames, began = model.dataset(20, pace=pace).by_time(), time.monotonic()
    for frame in frames:
        latest = frame["timestamp"].max().timestamp()
        assert time.monotonic() - began >= (latest - times.min()) / pace
    assert latest == times.max()


def test_what_cannot_be_is_refused_by_name(model, sample_model, tmp_path):
    from ratesynth_reader import Dataset

    model.generate(out=tmp_path, sort="time", users=9)
    for data in (api.Dataset(tmp_path), model.dataset(9, sort="time")):
        for read in (data.read, data.events, lambda: data.frame(0, 5)):
            with pytest.raises(api.OptionError, match='sort="time"'):
                read()
    with pytest.raises(ValueError, match="--sort time"):
        Dataset(tmp_path)
    with pytest.raises(api.OptionError, match="keep_times"):
        api.load(sample_model).dataset(9).by_time()
