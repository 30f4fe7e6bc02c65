"""A model's users and a folder's are the command's."""
import io
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas
import pytest
from scipy import sparse

from package import api, flags

pytestmark = pytest.mark.filterwarnings("ignore:.*(single user|have no place)")


def assert_equal(left, right):
    assert left.shape == right.shape and (left != right).nnz == 0


@pytest.mark.parametrize("method", ["paper", "latent", "links", "auto"])
def test_the_last_users_of_a_billion_are_the_commands(ratesynth, timed_sample, tmp_path, method):
    model = api.fit(timed_sample, method=method, keep_ratings=True)
    model.save(tmp_path / "model.h5")
    text = ratesynth("generate", tmp_path / "model.h5", "--users", 1000,
                     "--first-user", 999_999_000, "--out", "-").stdout
    rows = pandas.read_csv(io.StringIO(text))
    expected = sparse.csr_matrix((rows.rating, (rows.user - 999_999_000, rows.item)),
                                 shape=(1000, model.items))
    assert_equal(model.dataset(users=10**9).read(999_999_000, 10**9), expected)


FORMATS = ["hdf5", "csv", "recbole", "adjacency", "parquet"]


@pytest.mark.parametrize("format, more", [
    *((format, {"test_fraction": 0.3}) for format in FORMATS), ("sequences", {}),
    ("csv", {"item_ids": True, "compress": True, "catalog_scale": 3, "leave_one_out": True}),
    ("csv", {"item_ids": True, "items": 5000, "leave_one_out": True}),
    ("csv", {"from": "2030-01-01", "to": "2036-01-01", "leave_one_out": True}),
    ("hdf5", {"test_after": "2022-01-01", "compress": True})])
def test_both_sources_agree(ratesynth, timed_model, tmp_path, format, more):
    if format not in ratesynth.formats():
        pytest.skip("this build has no Parquet")
    options = {"users": 250, "first_user": 2**32 - 9, "seed": 5, "shard_users": 100,
               "format": format, **more}
    ratesynth("generate", timed_model, *flags(options), "--out", tmp_path)
    drawn, stored = api.load(timed_model).dataset(**options), api.Dataset(tmp_path)
    assert drawn.item_ids() == stored.item_ids()
    for split in ("train", "test") if drawn.has_split else ("train",):
        assert drawn.read(split=split).nnz > 0
        for source in (drawn, stored, pickle.loads(pickle.dumps(drawn))):
            assert_equal(sparse.vstack(list(source.blocks(37, split))), drawn.read(split=split))
        for rows in [(0, 250), (99, 201), (7, 7)]:
            assert_equal(drawn.read(*rows, split), stored.read(*rows, split))
            np.testing.assert_equal(drawn.events(*rows, split), stored.events(*rows, split))
            pandas.testing.assert_frame_equal(drawn.frame(*rows, split), stored.frame(*rows, split))


def test_a_frame_is_the_csv_file(ratesynth, timed_model):
    options = {"users": 40, "first_user": "5B", "item_ids": True, "catalog_scale": 2}
    text = ratesynth("generate", timed_model, *flags(options), "--out", "-").stdout
    expected = pandas.read_csv(io.StringIO(text))
    expected["timestamp"] = pandas.to_datetime(expected["timestamp"], unit="s")
    frame = api.load(timed_model).dataset(**options).frame()
    assert list(frame) == list(expected) and (frame == expected).all().all()


@pytest.mark.filterwarnings("ignore:an apostrophe")
@pytest.mark.parametrize("format", ["hdf5", "recbole", "parquet"])
def test_drawn_and_stored_attributes_agree(ratesynth, shop_model, tmp_path, format):
    if format not in ratesynth.formats():
        pytest.skip("this build has no Parquet")
    options = {"users": 250, "shard_users": 100, "items": 3000, "format": format}
    model = api.load(shop_model)
    drawn, stored = model.dataset(**options), model.generate(tmp_path, **options)
    for call in ("frame", "user_frame", "item_frame"):
        for rows in [(), (99, 201), (7, 7)]:
            pandas.testing.assert_frame_equal(*(getattr(data, call)(*rows)
                                                for data in (drawn, stored)))
    own = pandas.read_csv(shop_model.with_name("items.csv"))
    both = stored.item_frame(item_ids=True).merge(own, left_on="item", right_on="item_id")
    assert len(both) > 300 and (both["title_x"] == both["title_y"]).all()


def test_generate_writes_the_folder_of_the_command(ratesynth, timed_model, tmp_path):
    options = {"users": 250, "shard_users": 100, "format": "csv", "leave_one_out": True}
    ratesynth("generate", timed_model, *flags(options), "--out", tmp_path / "command")
    model, out = api.load(timed_model), tmp_path / "python"
    assert model.generate(out, dry_run=True, **options)["shards"] == 3 and not out.exists()
    assert model.generate(out, part="1/2", **options) is None
    assert model.generate(out, part="0/2", **options).users == 250
    assert ({file.name: file.read_bytes() for file in out.iterdir()}
            == {file.name: file.read_bytes() for file in (tmp_path / "command").iterdir()})
    with pytest.raises(api.OptionError, match="pass overwrite"):
        model.generate(out, 10)
    assert model.generate(out, 10, overwrite=True).users == 10
    with pytest.raises(api.OptionError, match="must be a folder"):
        model.generate("-", 10)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name, dtype", [(lambda item: item - 3, "int64"), ("{:03}".format, None)])
def test_item_ids_merge_with_the_users_own_table(name, dtype):
    pairs = [(user, item) for user in range(200) for item in (user % 10, 10 + user % 7, 100 + user)]
    log = pandas.DataFrame([(user, name(item)) for user, item in pairs], columns=["user", "item"])
    data = api.fit(log, method="paper").dataset(500, items=400)
    numbered, named = data.frame(), data.frame(item_ids=True)
    assert dtype is None or named["item"].dtype == dtype
    assert named["item"].nunique() == numbered["item"].nunique()
    assert len(named.merge(log[["item"]].drop_duplicates())) == (numbered["item"] < 17).sum() > 0
    assert (data.item_frame(item_ids=True)["item"].to_numpy()[numbered["item"]]
            == named["item"]).all()


def test_a_cursor_goes_back_and_finds_damage(ratesynth, sample_model, tmp_path):
    ratesynth("generate", sample_model, "--users", 90, "--format", "csv", "--out", tmp_path)
    data, whole = api.Dataset(tmp_path), api.load(sample_model).dataset(90).read()
    with data.cursor() as cursor:
        for start, stop in [(10, 20), (20, 30), (5, 25), (80, 90), (0, 90)]:
            assert_equal(cursor.read(start, stop), whole[start:stop])
    shard = tmp_path / "shard-00000.csv"
    text = shard.read_text()
    # Still sorted and in range, so that only the checksum can tell.
    lines = text.splitlines(keepends=True)
    last = whole.indptr[1]
    lines[last] = f"0,{whole.indices[last - 1] + 1}\n"
    assert len("".join(lines)) == len(text)
    shard.write_text("".join(lines))
    with pytest.raises(api.Error, match="shard-00000.csv: altered"):
        list(data.blocks(7))


@pytest.mark.parametrize("users", [100, 150_000])
def test_arrays_are_views_that_outlive_their_source(sample_model, users):
    data = api.load(sample_model).dataset(10**6)
    first, second = data.read(0, users), data.read(0, users)
    expected = second.copy()
    del data
    first.data[:9], first.indices[:] = 5, 0
    assert (first.data == 5).sum() == 9
    assert_equal(second, expected)
    assert (second.data == 1).all() and second.dtype == np.float32
    for array in (second.data, second.indices):
        while isinstance(array, np.ndarray):
            assert not array.flags.owndata
            array = array.base


def test_threads_share_a_dataset(ratesynth, sample_model, tmp_path):
    ratesynth("generate", sample_model, "--users", 20_000, "--out", tmp_path)
    for data in (api.load(sample_model).dataset(20_000), api.Dataset(tmp_path)):
        with ThreadPoolExecutor(4) as pool:
            parts = list(pool.map(data.read, range(0, 20_000, 500), range(500, 20_001, 500)))
        assert_equal(sparse.vstack(parts), data.read())


@pytest.mark.parametrize("call, kind, message", [
    (lambda model: model.dataset(), ValueError, "users"),
    (lambda model: model.dataset(0), ValueError, "users must be at least 1"),
    (lambda model: model.dataset(9, out="x"), TypeError, "'out'"),
    (lambda model: model.dataset(9, from_=5), ValueError, "from needs .* keep_times"),
    (lambda model: model.dataset(9, test_after=5), ValueError, "test_after needs .* keep_times"),
    (lambda model: model.dataset(9).read(0, 10), IndexError, "0 to 9"),
    (lambda model: model.dataset(9).read(0.5, 2), TypeError, "integer"),
    (lambda model: model.dataset(9).read(split="test"), ValueError, "test_fraction"),
    (lambda model: model.dataset(9).events(), ValueError, "keep_order"),
    (lambda model: model.dataset(1e15).read(), api.Error, "fewer at a time"),
    (lambda model: api.Dataset("absent"), FileNotFoundError, "not a finished dataset")])
def test_a_mistake_is_named(sample_model, call, kind, message):
    with pytest.raises(kind, match=message):
        call(api.load(sample_model))
