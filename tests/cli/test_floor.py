"""With no flag, nothing in a model or a dataset rests on one user."""
import h5py
import numpy
import pandas
import pytest

from datasets import manifest_of

START = 1_600_000_000
MOST_ITEMS = 30


@pytest.fixture(scope="module")
def log():
    """300 users over a year, and one with private ids, twice anyone's items, a million plays and
    a time years early."""
    random = numpy.random.default_rng(1)
    rows = [(user, f"item{item}", 1 + (user + item) % 5, START + 90_000 * user + 977 * step)
            for user in range(300)
            for step, item in enumerate(random.geometric(0.02, 5 + user % (MOST_ITEMS - 4)))]
    rows += [("PLANTED", f"PRIVATE{step}", 10**6, START - 10**8 + 2 * 10**6 * step)
             for step in range(2 * MOST_ITEMS)]
    return pandas.DataFrame(rows, columns=["user", "item", "rating", "timestamp"])


@pytest.fixture(scope="module")
def ratings(log, tmp_path_factory):
    path = tmp_path_factory.mktemp("floor") / "log.csv"
    log.to_csv(path, index=False)
    return path


@pytest.mark.parametrize("method", ["paper", "latent", "links"])
def test_a_planted_user_leaves_no_trace(ratesynth, ratings, tmp_path, method):
    ratesynth("run", ratings, "--method", method, "--keep-times", "--keep-repeats",
              "--keep-ratings", "--users", "20x", "--format", "csv", "--item-ids",
              "--out", tmp_path / "dataset", "--save-model", tmp_path / "model.h5")
    assert not any(b"PRIVATE" in path.read_bytes() for path in tmp_path.rglob("*.*"))
    made = pandas.read_csv(tmp_path / "dataset/shard-00000.csv")
    assert made.groupby("user").size().max() <= MOST_ITEMS
    assert made["timestamp"].min() > START and set(made["rating"]) == {1, 2, 3, 4, 5}
    model = ratesynth.inspect(tmp_path / "model.h5")
    assert model["first_time"] > START and model["highest_rating"] == 5
    assert model["smallest_cluster"] >= 10


def test_without_the_floor_the_planted_user_shows(ratesynth, ratings, tmp_path):
    result = ratesynth("run", ratings, "--method", "paper", "--min-users", 1, "--keep-times",
                       "--users", "20x", "--format", "csv", "--item-ids", "--out", tmp_path)
    made = pandas.read_csv(tmp_path / "shard-00000.csv")
    assert made["item"].str.startswith("PRIVATE").any() and made["timestamp"].min() < START
    assert made.groupby("user").size().max() == 2 * MOST_ITEMS
    assert "Not protected" in result.stderr


def test_rare_items_keep_their_share_under_ids_that_only_the_saved_file_undoes(
        ratesynth, log, ratings, tmp_path):
    result = ratesynth("run", ratings, "--users", "20x", "--format", "csv", "--item-ids",
                       "--out", tmp_path / "dataset", "--save-ids", tmp_path / "ids.csv")
    assert manifest_of(tmp_path / "dataset")["method"] != "paper"
    ids = pandas.read_csv(tmp_path / "ids.csv")
    with h5py.File(tmp_path / "dataset/items.h5") as items:
        assert list(items["ids"].asstr()) == list(ids["hidden_id"])
    assert sorted(ids["real_id"]) == sorted(log["item"].unique())
    rare = ids[ids["hidden_id"] != ids["real_id"]]
    users = log.groupby("item")["user"].nunique()
    assert set(users.index[users < 5]) <= set(rare["real_id"]) <= set(users.index[users < 10])
    assert not rare["hidden_id"].isin(log["item"]).any()

    made = pandas.read_csv(tmp_path / "dataset/shard-00000.csv")
    real_share = users[rare["real_id"]].sum() / users.sum()
    assert made["item"].isin(rare["hidden_id"]).mean() == pytest.approx(real_share, abs=0.02)
    assert (tmp_path / "ids.csv").stat().st_mode & 0o007 == 0
    [line] = [line for line in result.stderr.splitlines() if line.startswith("Protected")]
    assert f"{len(rare)} of {len(ids)} items" in line and "--save-ids" in line
    assert line in (tmp_path / "dataset/README.md").read_text()


@pytest.mark.parametrize("method", ["paper", "latent"])
def test_the_ratings_and_seasons_of_rare_items_are_pooled(ratesynth, log, tmp_path, method):
    """A hundred items have one user each, who gave half of them the lowest rating."""
    lone = pandas.DataFrame([(user, f"lone{user}", 1 + 4 * (user % 2), START + 90_000 * user)
                             for user in range(100)], columns=log.columns)
    pandas.concat([log, lone]).to_csv(tmp_path / "log.csv", index=False)
    ratesynth("run", tmp_path / "log.csv", "--method", method, "--keep-ratings", "--keep-times",
              "--users", "30x", "--format", "csv", "--out", tmp_path / "dataset",
              "--save-ids", tmp_path / "ids.csv", "--save-model", tmp_path / "model.h5")
    made = pandas.read_csv(tmp_path / "dataset/shard-00000.csv")
    made["id"] = pandas.read_csv(tmp_path / "ids.csv")["real_id"].to_numpy()[made["item"]]
    means = made.groupby("id")["rating"].mean()
    assert abs(means.corr(lone.set_index("item")["rating"])) < 0.3
    rare = ratesynth.inspect(tmp_path / "model.h5")["rare_items"]
    with h5py.File(tmp_path / "model.h5") as model:
        seasons = model["model/tastes/order/timing/seasons"][:]
    assert len(set(seasons[-rare:])) == 1 < len(set(seasons[:-rare]))


def test_a_log_of_too_few_users_is_refused(ratesynth, log, tmp_path):
    log[log["user"].isin(range(19))].to_csv(tmp_path / "log.csv", index=False)
    fit = ("fit", tmp_path / "log.csv", "--method", "paper", "--out", tmp_path / "model.h5")
    assert "--min-users 1" in ratesynth(*fit, status=1).stderr
    assert not (tmp_path / "model.h5").exists()
    ratesynth(*fit, "--min-users", 1)


def test_leaving_out_much_is_never_quiet_and_shrinks_no_multiple(ratesynth, tmp_path):
    """Only 40 of the 400 users have an item in common."""
    (tmp_path / "log.csv").write_text("user,item\n" + "".join(
        f"{user},{user % 2 if user < 40 else user}\n" for user in range(400)))
    result = ratesynth("run", tmp_path / "log.csv", "--method", "paper", "--min-item-users", 10,
                       "--users", "10x", "--quiet", "--out", tmp_path / "dataset")
    assert "90% of the users" in result.stderr
    assert manifest_of(tmp_path / "dataset")["totals"]["users"] == 4000
