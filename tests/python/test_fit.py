"""`fit` gives the command's model from every kind of source, and speaks Python."""
import json
import logging
import pickle

import numpy as np
import pandas
import pytest
from scipy import sparse

from package import api, flags

pytestmark = pytest.mark.filterwarnings("ignore:.*single user")


def saved(model, folder):
    model.save(folder / "python.h5", overwrite=True)
    return (folder / "python.h5").read_bytes()


@pytest.fixture(scope="module")
def table(sample):
    return pandas.read_csv(sample, names=["user", "item", "rating"], header=0)


PUBLISHED = {"method": "paper", "min_users": 1}
SOURCES = {
    "plain": lambda table: table,
    "text": lambda table: table.astype(str),
    "reals": lambda table: table.astype("float32"),
    "nullable": lambda table: table.astype({"user": "UInt16", "item": "string",
                                            "rating": "Float64"}),
    "objects": lambda table: table.astype(object),
    "categories": lambda table: table.astype("category"),
    "index": lambda table: table.set_index(["user", "item"]),
    "unnamed": lambda table: pandas.DataFrame(table.to_numpy())[::-1],
    "more columns": lambda table: table.assign(more=[{}] * len(table), none=None).iloc[:, ::-1],
    "lists": lambda table: table.groupby("user").agg(list),
    "matrix": lambda table: sparse.coo_matrix((table.rating, (table.user, table.item))),
}


@pytest.mark.parametrize("kind", SOURCES)
def test_a_table_gives_the_model_of_its_file(table, sample_model, tmp_path, kind):
    model = api.fit(SOURCES[kind](table), **PUBLISHED, threshold=3.0, clusters=np.int64(16),
                    seed=None)
    assert saved(model, tmp_path) == sample_model.read_bytes()


def test_a_pivot_table_and_its_holes(table, sample_model, tmp_path):
    pivot = table.pivot(index="user", columns="item", values="rating")
    cells = pivot.melt(value_name="rating", ignore_index=False)
    for source, options in [(pivot, {"layout": "matrix"}),
                            (pivot.fillna(99), {"layout": "matrix", "missing": 99}),
                            (cells, {"missing": "NA"})]:
        model = api.fit(source, **PUBLISHED, threshold=3, clusters=16, **options)
        assert saved(model, tmp_path) == sample_model.read_bytes()


def test_paths_and_pickles_give_the_same_model(sample, sample_model, tmp_path):
    for model in [api.fit(sample, **PUBLISHED, threshold=3, clusters=16, header=True,
                          keep_ratings=False),
                  api.fit([str(sample)], **PUBLISHED, threshold="3", clusters=16, columns=[1, 2,
                                                                                           3]),
                  pickle.loads(pickle.dumps(api.load(sample_model)))]:
        assert saved(model, tmp_path) == sample_model.read_bytes()


def test_datetimes_of_any_zone_are_the_files_seconds(timed_sample, timed_model, tmp_path):
    table = pandas.read_csv(timed_sample)
    moments = pandas.to_datetime(table.pop("timestamp"), unit="s", utc=True)
    model = api.fit(table.assign(when=moments.dt.tz_convert("Asia/Tokyo")), method="links",
                    keep_times=True, keep_repeats=True, keep_ratings=True)
    assert saved(model, tmp_path) == timed_model.read_bytes()


def test_the_defaults_are_the_commands(ratesynth, table, tmp_path):
    table[:3000].to_csv(tmp_path / "few.csv", index=False)
    ratesynth("fit", tmp_path / "few.csv", "--out", tmp_path / "model.h5")
    model = api.fit(table[:3000])
    assert saved(model, tmp_path) == (tmp_path / "model.h5").read_bytes()
    assert model.method != "paper" and ratesynth.inspect(tmp_path / "model.h5")["min_users"] == 5


def test_a_private_fit_keeps_its_guarantee(table, sample_model, tmp_path):
    (tmp_path / "items.txt").write_text("".join(f"{item}\n" for item in range(2000)))
    model = api.fit(table, epsilon=2, delta=1e-7, public_items=tmp_path / "items.txt",
                    keep_ratings=True, rating_scale=[1, 2, 3, 4, 5])
    assert (model.privacy["epsilon"], model.privacy["delta"], model.items) == (2, 1e-7, 2000)
    assert pickle.loads(pickle.dumps(model)).privacy == model.privacy
    assert api.load(sample_model).privacy is None


def test_a_missing_id_is_named_or_skipped(table):
    holed = table.astype({"item": "Int64"})
    holed.loc[4, "item"] = None
    with pytest.raises(api.Error, match="the DataFrame:5: .*skip_missing_ids"):
        api.fit(holed)
    assert api.fit(holed, skip_missing_ids=True, clusters=2,
                   **PUBLISHED).interactions == len(table) - 1


@pytest.mark.parametrize("options, kind, message", [
    ({"treshold": 3}, TypeError, "did you mean 'threshold'"),
    ({"min_cluster_size": 0}, ValueError, "min_cluster_size must be at least 1"),
    ({"clusters": 2.5}, ValueError, "clusters takes a whole number"),
    ({"keep_ratings": 7}, ValueError, "keep_ratings takes true or false"),
    ({"method": "paper", "min_support": 3}, ValueError,
     'min_support does not apply to method="paper"')])
def test_a_mistake_is_named_as_python_spells_it(table, options, kind, message):
    with pytest.raises(kind, match=message):
        api.fit(table, **options)


def test_what_is_no_source_is_refused(table, sample, tmp_path, capfd):
    for source, kind in [(tmp_path / "absent", FileNotFoundError), (np.ones((3, 3)), TypeError),
                         ([], TypeError), (table[:0], api.Error), (table[["user"]], api.Error),
                         (pandas.DataFrame(), api.Error), (sparse.csr_matrix((3, 3)), api.Error)]:
        with pytest.raises(kind):
            api.fit(source)
    with pytest.raises(ValueError, match="keep_order needs events"):
        api.fit(sparse.eye(3), method="links", keep_order=True)
    with pytest.raises(api.Error, match="not an HDF5 file"):
        api.load(sample)
    assert capfd.readouterr() == ("", "")


def test_saving_keeps_another_file(table, sample_model, tmp_path):
    before = saved(api.load(sample_model), tmp_path)
    with pytest.raises(api.Error, match="pass overwrite"):
        api.fit(table, clusters=2, **PUBLISHED).save(tmp_path / "python.h5")
    assert (tmp_path / "python.h5").read_bytes() == before


def test_warnings_and_notes_reach_python(table, caplog):
    caplog.set_level(logging.INFO)
    with pytest.warns(UserWarning, match="min_cluster_size left") as heard:
        api.fit(table[:2000], clusters=30, **PUBLISHED)
    assert heard[0].filename == __file__ and "fitted 30 clusters" in caplog.text


def test_every_flag_of_the_commands_is_an_option(ratesynth):
    for command, function in [("fit", api.fit), ("generate", api.Model.dataset)]:
        lines = ratesynth(command, "--help").stdout.splitlines()
        wanted = {line.split()[0] for line in lines if line.startswith("  --")}
        options = function.__doc__.split("\nOptions:\n")[1].splitlines()
        found = flags({line.split("=")[0].strip(" _"): True for line in options if line[4] != " "})
        assert wanted - set(found) <= {"--out", "--part", "--overwrite", "--dry-run", "--json",
                                       "--config", "--quiet", "--help"}


def test_evaluate_gives_the_report_of_the_command(ratesynth, table, tmp_path):
    few = table[table["user"].isin(table["user"].unique()[:150])]
    few.to_csv(tmp_path / "few.csv", index=False)
    options = {"method": "paper", "one_method": True, "repeats": 1, "clusters": 2}
    ratesynth("evaluate", tmp_path / "few.csv", *flags(options), "--out", tmp_path / "command")
    expected = json.loads((tmp_path / "command/report.json").read_text())
    report = api.evaluate(few, **options)
    assert list(report) == list(expected)
    for name in ("reference", "generated"):
        assert report["datasets"][name]["top_n"] == expected["datasets"][name]["top_n"]
    with pytest.raises(api.OptionError, match="similarity_threshold must"):
        api.evaluate(tmp_path / "few.csv", tmp_path, similarity_threshold=2)


def test_tables_of_attributes_give_the_model_of_their_files(shop_model, tmp_path):
    log, users, items = (pandas.read_csv(shop_model.with_name(f"{name}.csv"), keep_default_na=False,
                                         na_values="") for name in ("log", "users", "items"))
    model = api.fit(log, method="paper", clusters=8, keep_times=True,
                    keep_columns=["type", "dwell", "units"], user_table=users.set_index("user_id"),
                    item_table=items.assign(tags=items["tags"].str.split("|")))
    assert saved(model, tmp_path) == shop_model.read_bytes()
    with pytest.raises(api.Error, match="the user_table DataFrame.* repeated"):
        api.fit(log, user_table=pandas.concat([users, users]))
