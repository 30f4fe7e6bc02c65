"""Rhythm, items' lives and other periods, on the log of a planted news site."""
import json

import h5py
import numpy as np
import pandas as pd
import pytest

from datasets import manifest_of

HOUR, DAY, WEEK = 3600, 86_400, 604_800
MONDAY = 1_600_041_600
USERS, STORIES, CLASSICS, RARE = 600, 250, 10, 150


@pytest.fixture(scope="module")
def log():
    """Ten weeks of workdays. Each user comes at about their own hour, and reads a few of the
    latest stories or a classic, some twice. The rare items have one reader each."""
    random, rows = np.random.default_rng(1), []
    workdays = [day for day in range(70) if day % 7 < 5]
    for user in range(USERS):
        hour = random.uniform(8, 17)
        for workday in random.choice(50, random.integers(2, 9), replace=False):
            time = MONDAY + workdays[workday] * DAY + int((hour + random.normal(0, 0.5)) * HOUR)
            stories = {max(0, 5 * workday + 5 - random.geometric(0.1)) for _ in range(3)}
            for item in [*stories, *[STORIES + random.integers(CLASSICS)] * int(workday % 3 == 0)]:
                for _ in range(1 + (random.random() < 0.4)):
                    time += random.integers(5, 100)
                    rows.append((user, item, time))
        if user < RARE:
            rows.append((user, STORIES + CLASSICS + user, time + 30))
    return pd.DataFrame(rows, columns=["user", "item", "timestamp"])


@pytest.fixture(scope="module")
def fit(ratesynth, log, tmp_path_factory):
    folder = tmp_path_factory.mktemp("traffic")
    log.to_csv(folder / "log.csv", index=False)

    def model_of(method):
        if not (folder / f"{method}.h5").exists():
            ratesynth("fit", folder / "log.csv", "--method", method, "--keep-times",
                      "--keep-repeats", "--out", folder / f"{method}.h5",
                      "--save-ids", folder / "ids.csv")
        return folder / f"{method}.h5"

    return model_of


@pytest.fixture
def make(ratesynth, fit, tmp_path):
    """Real items have their real ids, and new ones keep their numbers, which are higher."""
    def events(*flags, method="paper", users=3 * USERS):
        model = fit(method)
        ratesynth("generate", model, "--users", users, "--format", "csv", "--overwrite",
                  "--out", tmp_path, *flags)
        made = pd.concat(map(pd.read_csv, sorted(tmp_path.glob("shard-*"))), ignore_index=True)
        ids = pd.read_csv(model.with_name("ids.csv"))["real_id"]
        return made.assign(item=made["item"].map(ids).fillna(made["item"]).astype(int))

    return events


def week_distance(made, log):
    ours, theirs = (np.bincount(of["timestamp"] // HOUR % 168, minlength=168) / len(of)
                    for of in (made, log))
    return abs(ours - theirs).sum() / 2


def lives(events):
    times = events.groupby("item")["timestamp"]
    return (times.quantile(0.75) - times.quantile(0.25))[times.size() >= 10]


def gaps(events):
    return events.groupby("user")["timestamp"].diff().dropna()


def seconds(date):
    return pd.Timestamp(date).timestamp()


@pytest.mark.parametrize("method", ["paper", "latent", "links"])
def test_the_week_and_the_items_lives_are_kept(make, log, method):
    made = make(method=method)
    assert week_distance(made, log) < 0.1
    assert 0.5 < lives(made).median() / lives(log).median() < 2
    classics = lives(made).loc[STORIES:STORIES + CLASSICS - 1]
    assert classics.median() > 2 * WEEK and classics.min() > 1.5 * WEEK
    stories = made[made["item"] < STORIES]
    debuts = stories["item"].map(log.groupby("item")["timestamp"].min())
    assert (stories["timestamp"] < debuts - DAY).mean() < 0.03


def test_users_keep_their_hours_their_sessions_and_their_repeats(make, log):
    def figures(events):
        is_again = (events["item"].diff() == 0)[gaps(events).index]
        hours = (events["timestamp"] % DAY / HOUR).groupby(events["user"]).std()
        visits = events.groupby(["user", "item"]).size()
        return [hours.median() / 8, is_again.mean(), gaps(events)[is_again].median() / 300,
                (visits == 2).mean()]

    made = make(method="links")
    assert figures(made) == pytest.approx(figures(log), abs=0.07)
    # Repeats alone would give 0.3. Only items that are out together can share a session.
    assert (gaps(made) < 1800).mean() > 0.55


def test_a_rare_items_life_is_not_its_own(make, log):
    real, made = (events[events["item"] >= STORIES + CLASSICS].groupby("item")["timestamp"].median()
                  for events in (log, make(users=20 * USERS)))
    assert abs(real.corr(made)) < 0.25 and made.max() - made.min() > 8 * WEEK


def test_a_few_early_users_move_no_debut_and_fill_no_hour(ratesynth, log, tmp_path):
    sunday_night = MONDAY + 6 * DAY + 3 * HOUR
    early = pd.DataFrame([(user, 200, sunday_night + visit) for user in range(4)
                          for visit in range(10)], columns=log.columns)
    pd.concat([log, early]).to_csv(tmp_path / "log.csv", index=False)
    ratesynth("run", tmp_path / "log.csv", "--method", "paper", "--keep-times", "--keep-repeats",
              "--users", "20x", "--format", "csv", "--item-ids", "--out", tmp_path / "made")
    made = pd.read_csv(tmp_path / "made/shard-00000.csv", dtype={"item": str})
    times = made["timestamp"][made["item"] == "200"]
    assert abs(times.median() - MONDAY - 8 * WEEK) < WEEK
    assert (abs(times - sunday_night) < DAY).mean() < 0.02
    assert ((made["timestamp"] - sunday_night) % WEEK < HOUR).sum() < 20 * len(early) / 10


def test_new_items_come_out_all_through_the_span_and_fade(make, log):
    made = make("--items", 1500, users=100 * USERS)
    new = made[made["item"] >= STORIES + CLASSICS + RARE]
    debuts = new.groupby("item")["timestamp"].median()
    assert np.histogram(debuts, 5, (MONDAY, MONDAY + 10 * WEEK))[0].min() > len(debuts) / 20
    assert 1 / 3 < lives(new).median() / lives(log).median() < 3


@pytest.mark.parametrize("start, end", [("2020-10-05", "2020-10-19"), ("2031-01-01", "2031-01-15"),
                                        ("1960-02-01", "1960-02-15")])
def test_a_shorter_period_has_every_user_and_keeps_its_weekdays(make, log, start, end):
    made = make("--from", start, "--to", end)
    assert made["timestamp"].between(seconds(start), seconds(end), "left").all()
    assert made["user"].nunique() == 3 * USERS and gaps(made).min() >= 0
    assert week_distance(made, log) < 0.2
    # It is a fifth of the log, and not all of it squeezed.
    counts = made["item"].value_counts()
    assert counts.iloc[:(STORIES + RARE) // 4].sum() > 0.9 * len(made)


def test_a_longer_period_has_further_users_and_items(ratesynth, make, log, tmp_path):
    made = make("--from", "2020-07-06", "--to", "2021-02-01", users=9 * USERS)
    ratesynth("verify", tmp_path)
    by_week = ((made["timestamp"] - seconds("2020-07-06")) // WEEK).value_counts()
    assert len(by_week) == 30 and by_week.min() > by_week.mean() / 2
    assert week_distance(made, log) < 0.1
    assert 0.5 < lives(made).median() / lives(log).median() < 2
    assert made.groupby("user")["timestamp"].agg(np.ptp).max() < 10 * WEEK
    assert 2.5 < made["item"].nunique() / log["item"].nunique() < 3.5
    # The classics stay throughout, and nothing else does.
    lasting = set(lives(made).index[lives(made) > 10 * WEEK])
    assert set() < lasting <= set(range(STORIES, STORIES + CLASSICS))


def test_a_period_goes_with_new_items_splits_and_any_shards(ratesynth, fit, make, tmp_path):
    flags = ("--from", "2030-01-01", "--to", "2030-06-01", "--items", 5000)
    whole = make(*flags)
    assert manifest_of(tmp_path)["totals"]["items"] == 5000 > whole["item"].max() > 3000
    assert make(*flags, "--shard-users", 77).equals(whole)
    assert make(*flags, "--test-after", "2030-05-01").equals(
        whole[whole["timestamp"] <= seconds("2030-05-01")].reset_index(drop=True))
    command = ("generate", fit("paper"), "--users", 3 * USERS, *flags, "--out", tmp_path / "hdf5")
    forecast = json.loads(ratesynth(*command, "--dry-run", "--json").stdout)
    assert forecast["events"] == pytest.approx(len(whole), rel=0.05)
    ratesynth(*command, ranks=2)
    with h5py.File(tmp_path / "hdf5/shard-00000.h5") as shard:
        assert (shard["events/times"][:] == whole["timestamp"]).all()


def test_one_end_alone_moves_or_cuts_the_log(make, log):
    assert make("--from", "2020-11-01")["timestamp"].max() > log["timestamp"].max() - DAY
    moved = make("--from", "2031-01-06")["timestamp"] - seconds("2031-01-06")
    assert 0 <= moved.min() < WEEK and 8 * WEEK < moved.max() < 10 * WEEK


def test_periods_that_cannot_be_had_are_refused(ratesynth, fit, make, tmp_path):
    def refusal(*flags, status=1, model=fit("paper")):
        return ratesynth("generate", model, "--users", 3 * USERS, "--format", "csv", *flags,
                         "--out", tmp_path, status=status).stderr

    make("--to", "2020-10-01")
    assert "--to" in refusal("--to", "2020-10-02")
    assert "--from takes a time" in refusal("--from", "soon", status=2)
    assert "must end after" in refusal("--from", "2031-01-02", "--to", "2031-01-01", status=2)
    assert "too quiet" in refusal("--from", "2020-10-04T02:00Z", "--to", "2020-10-04T02:01Z")
    assert "--catalog-scale" in refusal("--to", "2022-01-01", "--catalog-scale", 2)
    assert "this period needs" in refusal("--to", "2022-01-01", "--items", 500)
    untimed = tmp_path.with_name("untimed.h5")
    ratesynth("fit", fit("paper").with_name("log.csv"), "--method", "paper", "--out", untimed)
    assert "--from needs a model with times" in refusal("--from", "2031-01-01", model=untimed)
