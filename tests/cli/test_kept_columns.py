"""What is learnt of kept columns and attributes, and what the floor keeps back."""
import h5py
import numpy as np
import pandas
import pytest

from shop import ITEMS, USERS, make_shop, read

KEPT = ("--keep-times", "--keep-columns", "price,type,units,dwell", "--method", "latent")


def tables(folder):
    return "--user-table", folder / "users.csv", "--item-table", folder / "items.csv"


class Shop:
    def __init__(self, ratesynth, folder):
        self.folder = folder
        self.log, self.users, self.items = make_shop(folder)
        ratesynth("run", folder / "log.csv", *KEPT, *tables(folder), "--users", "4x",
                  "--format", "csv", "--save-model", folder / "model.h5",
                  "--save-ids", folder / "ids.csv", "--out", folder / "out")
        self.ids = pandas.read_csv(folder / "ids.csv", dtype=str)
        self.real_id = self.ids["real_id"].astype(int)
        self.is_named = self.ids["hidden_id"] == self.ids["real_id"]
        self.made = read(folder / "out", "shard")
        self.made = self.made.assign(user_id=self.made["user"],
                                     item_id=self.real_id[self.made["item"]].to_numpy())
        self.made_users = read(folder / "out", "users")
        self.made_items = read(folder / "out", "items")


@pytest.fixture(scope="module")
def shop(ratesynth, tmp_path_factory):
    return Shop(ratesynth, tmp_path_factory.mktemp("shop"))


def variation(one, other):
    shares = [values.value_counts(normalize=True, dropna=False) for values in (one, other)]
    return shares[0].sub(shares[1], fill_value=0).abs().sum() / 2


def test_funnels_hold(shop):
    assert variation(shop.log["type"], shop.made["type"]) < 0.02
    before = shop.made.groupby(["user", "item"])["type"].shift()
    assert set(before[shop.made["type"] == "buy"]) == {"cart"}
    assert set(before[shop.made["type"] == "cart"]) == {"view"}


def test_some_items_convert_better_and_some_users_never_buy(shop):
    def figures(log):
        bought = log["type"] == "buy"
        carts = (log["type"] == "cart").groupby(log["user_id"]).sum()
        popular = log["item_id"][log["item_id"] < 1040]
        by_kind = bought.groupby((popular - 1000) // 4 % 2).mean()
        never = bought.groupby(log["user_id"]).sum() == 0
        return by_kind[0] / by_kind[1], never[carts >= 8].mean()

    (real_ratio, real_never), (ratio, never) = figures(shop.log), figures(shop.made)
    assert real_ratio > 3 and ratio > 2
    assert real_never > 0.45 and never == pytest.approx(real_never, abs=0.12)


def test_a_price_stays_with_its_item(shop):
    made = shop.made[shop.is_named[shop.made["item"]].to_numpy()]
    real = shop.items.set_index("item_id")["price"][made["item_id"]].to_numpy()
    assert (abs(made["price"] / real - 1) < 0.02).mean() > 0.95
    prices = shop.made.groupby("item")["price"]
    assert (prices.max() / prices.min()).median() < 1.02
    assert np.allclose(shop.made["price"].round(2), shop.made["price"], rtol=0, atol=0)


def test_numbers_keep_their_zeros_gaps_and_grain_by_category(shop):
    is_buy = shop.made["type"] == "buy"
    assert shop.made["units"].dtype == np.int64
    assert ((shop.made["units"] > 0) == is_buy).all()
    assert (shop.made["dwell"].isna() == is_buy).all()
    assert variation(*(log["units"][log["type"] == "buy"] for log in (shop.log, shop.made))) < 0.04
    quartiles = [log.groupby("type")["dwell"].quantile([0.1, 0.5, 0.9]).dropna()
                 for log in (shop.log, shop.made)]
    assert np.allclose(*quartiles, rtol=0.08)
    assert (shop.made["dwell"].round(1) == shop.made["dwell"])[~is_buy].all()


def test_users_attributes_go_with_their_items_their_activity_and_each_other(shop):
    made = shop.made_users.set_index("user")
    for name in "segment", "country", "city":
        assert variation(shop.users[name], made[name]) < 0.05
    assert made["age"].isna().mean() == pytest.approx(shop.users["age"].isna().mean(), abs=0.02)
    assert (made["city"].str[:2] == made["country"]).all()
    assert made["age"].corr(shop.made.groupby("user")["item"].nunique()) > 0.85
    at_home = ((shop.made["item_id"] - 1000) % 4 < 2).groupby(shop.made["user"]).mean() > 0.5
    assert (at_home == (made["segment"] == "home")).mean() > 0.9


def test_real_items_keep_their_attributes_and_anonymous_ones_get_fitting_ones(shop):
    real = shop.items.set_index("item_id").loc[shop.real_id].reset_index()
    made, named = shop.made_items, shop.is_named
    assert 50 < named.sum() < len(named) - 50
    for name in "title", "price", "tags":
        assert (made[name] == real[name])[named].all()
    assert made["title"][~named].isna().all() and made["tags"].notna().all()
    assert (made["price"] == real["price"])[~named].mean() < 0.05
    assert 0.5 < (made["aisle"].str[-4:] == real["aisle"].str[-4:])[~named].mean() < 1


def test_new_and_hidden_items_get_drawn_attributes(ratesynth, shop, tmp_path):
    shop.log.merge(shop.items[["item_id", "title"]]).to_csv(tmp_path / "log.csv", index=False)
    ratesynth("run", tmp_path / "log.csv", "--keep-columns", "title,type", "--method", "paper",
              "--hide-ids", "--item-table",
              shop.folder / "items.csv", "--users", 50, "--items", 20 * ITEMS, "--format", "csv",
              "--save-model", tmp_path / "model.h5", "--out", tmp_path / "out")
    made = read(tmp_path / "out", "items")
    assert list(made) == ["item", "aisle", "price", "tags"] and len(made) == 20 * ITEMS
    assert variation(made["tags"], shop.items["tags"]) < 0.1
    assert made["price"].median() == pytest.approx(shop.items["price"].median(), rel=0.2)
    assert b"Thing no." not in (tmp_path / "model.h5").read_bytes()


def test_a_category_of_the_item_or_of_the_user_stays_with_them(ratesynth, shop, tmp_path):
    log = shop.log.assign(shelf="s" + (shop.log["item_id"] % 60).astype(str),
                          town="t" + (shop.log["user_id"] % 30).astype(str), nothing=0)
    log.to_csv(tmp_path / "log.csv", index=False)
    ratesynth("run", tmp_path / "log.csv", "--keep-columns", "shelf,town,nothing",
              "--method", "paper", "--users", USERS, "--format", "csv", "--item-ids",
              "--out", tmp_path / "out")
    made = read(tmp_path / "out", "shard")
    item = pandas.to_numeric(made["item"], errors="coerce").dropna().astype(int)
    assert (made["shelf"][item.index] == "s" + (item % 60).astype(str)).mean() > 0.99
    assert (made["town"] == made.groupby("user")["town"].transform("first")).mean() > 0.99
    assert (made["nothing"] == 0).all()


@pytest.mark.parametrize("end", ["2021-02-01", "2022-06-01"])
def test_columns_and_attributes_follow_into_another_period(ratesynth, shop, tmp_path, end):
    ratesynth("generate", shop.folder / "model.h5", "--users", USERS, "--from", "2021-01-01",
              "--to", end, "--sort", "time", "--format", "csv", "--out", tmp_path / "out")
    made, people = read(tmp_path / "out", "shard"), read(tmp_path / "out", "users")
    assert variation(made["type"], shop.log["type"]) < 0.03
    assert ((made["units"] > 0) == (made["type"] == "buy")).all()
    assert len(people) == USERS and (people["city"].str[:2] == people["country"]).all()
    assert made["item"].isin(read(tmp_path / "out", "items")["item"]).all()
    assert people["age"].corr(made.groupby("user")["item"].nunique()) > 0.4


def test_the_model_is_the_same_on_three_ranks(ratesynth, shop, tmp_path):
    ratesynth("fit", shop.folder / "log.csv", *KEPT, *tables(shop.folder), "--out",
              tmp_path / "model.h5", ranks=3)
    assert (tmp_path / "model.h5").read_bytes() == (shop.folder / "model.h5").read_bytes()


def test_a_dataset_with_columns_is_a_reference(ratesynth, shop, tmp_path):
    ratesynth("run", shop.folder / "out", "--keep-columns", "type,dwell", "--method", "paper",
              "--clusters", 4, "--users", USERS, "--format", "csv", "--out", tmp_path / "again")
    again = read(tmp_path / "again", "shard")
    assert variation(again["type"], shop.log["type"]) < 0.02
    assert (again["dwell"].isna() == (again["type"] == "buy")).all()


def test_what_singles_someone_out_reaches_no_model_or_dataset(ratesynth, shop, tmp_path):
    log, users, items = shop.log.copy(), shop.users.copy(), shop.items.copy()
    own = log["user_id"] == 7
    log.loc[own, ["type", "dwell"]] = "PLANTED-type", 987_654_321
    log["contact"] = "PLANTED" + (log["user_id"] // 10).astype(str) + "@example.org"
    log.loc[own, "item_id"] = 5000 + np.arange(own.sum()) % 8
    for item in range(5000, 5008):
        items.loc[len(items)] = item, f"PLANTED {item}", "PLANTED-a", 987_654_321, "PLANTED|red"
    users.loc[7, ["city", "age"]] = "PLANTED-city", 987_654_321
    users["first_name"] = "PLANTED" + (users["user_id"] % 20).astype(str)
    users["postcode"] = 987_000_000 + users["user_id"] % 30
    users["note"] = "PLANTED" + users["user_id"].astype(str)
    for name, table in ("log", log), ("users", users), ("items", items):
        table.to_csv(tmp_path / f"{name}.csv", index=False)
    summary = ratesynth("run", tmp_path / "log.csv", "--keep-columns", "type,dwell,contact",
                        "--method", "paper", *tables(tmp_path), "--users", "10x", "--format", "csv",
                        "--save-model", tmp_path / "model.h5", "--out", tmp_path / "out").stderr
    for name in "contact", "first_name", "postcode", "note", "title":
        assert f'"{name}" is left out' in summary
    assert "left out column 5 'price', column 6 'units'" in summary
    for path in tmp_path / "model.h5", *(tmp_path / "out").iterdir():
        assert b"PLANTED" not in path.read_bytes(), path
    for stem, name, real in (("shard", "dwell", shop.log), ("users", "age", shop.users),
                             ("items", "price", shop.items)):
        assert read(tmp_path / "out", stem)[name].max() <= real[name].max()

    def check(name, array):
        if isinstance(array, h5py.Dataset) and "_column_" in name and array.dtype.kind == "f":
            is_logarithm = "effects" in name or "scores" in name
            assert array[...].max(initial=0) < (12 if is_logarithm else 1e6), name

    with h5py.File(tmp_path / "model.h5") as model:
        model.visititems(check)


@pytest.mark.parametrize("flags", [("--keep-columns", "type"), ("--user-table", "users.csv")])
def test_a_private_fit_refuses_them_by_name(ratesynth, shop, tmp_path, flags):
    refusal = ratesynth("fit", shop.folder / "log.csv", "--epsilon", 4, *flags, "--out",
                        tmp_path / "model.h5", status=2)
    assert f"{flags[0]} {flags[1]} does not apply to a private fit" in refusal.stderr


def test_a_table_is_never_written_over(ratesynth, shop):
    before = (shop.folder / "users.csv").read_bytes()
    ratesynth("fit", shop.folder / "log.csv", *tables(shop.folder), "--overwrite", "--out",
              shop.folder / "users.csv", status=2)
    assert (shop.folder / "users.csv").read_bytes() == before


@pytest.mark.parametrize("flag, name", [("--user-table", "users-00000.csv"),
                                        ("--item-table", "items.csv")])
@pytest.mark.parametrize("form", ["csv", "recbole"])
def test_overwriting_a_dataset_spares_its_tables_that_are_inputs(ratesynth, shop, flag, name, form):
    table = shop.folder / "out" / name
    before = table.read_bytes()
    refusal = ratesynth("run", shop.folder / "log.csv", flag, table, "--users", 50, "--format",
                        form, "--overwrite", "--out", table.parent, status=2)
    assert "could replace its own input" in refusal.stderr
    assert table.read_bytes() == before
