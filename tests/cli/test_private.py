"""--epsilon: what a private model holds and says, and that no command fits it twice."""
import os

import h5py
import numpy as np
import pandas as pd
import pytest

from harness import CHECKOUT, ENVIRONMENT, run

USERS = 1500
LISTED = [f"film {item}" for item in range(90)]


@pytest.fixture(scope="module")
def log(tmp_path_factory):
    """Three circles of users who have 60 listed items, and one user with ids of their own."""
    random = np.random.default_rng(1)
    rows = [(user, f"film {item}", 2 + item % 3 + random.integers(2)) for user in range(USERS)
            for item in user % 3 + 3 * random.choice(20, 8, replace=False)]
    rows += [("loner", f"secret {item}", 1e9) for item in range(500)] + [("loner", "film 0", 1e9)]
    path = tmp_path_factory.mktemp("private") / "log.csv"
    pd.DataFrame(rows, columns=["user", "item", "rating"]).to_csv(path, index=False)
    return path


@pytest.fixture(scope="module")
def budget(log):
    catalogue = log.with_name("catalogue.txt")
    catalogue.write_text("\n".join(reversed(LISTED)) + "\n")
    return ("--epsilon", 4, "--public-items", catalogue)


def item_ids(folder):
    with h5py.File(folder / "items.h5") as file:
        return list(file["ids"].asstr()[:])


def test_a_run_keeps_to_the_catalogue_and_states_its_guarantee(ratesynth, log, budget, tmp_path):
    folder = tmp_path / "public"
    result = ratesynth("run", log, *budget, "--keep-ratings", "--rating-scale", "1:5", "--users",
                       3000, "--format", "csv", "--out", folder, ranks=2)
    assert "guarantee does not cover" in result.stderr
    assert item_ids(folder) == LISTED

    model = tmp_path / "public.model.h5"
    facts = ratesynth.inspect(model)
    privacy = facts["privacy"]
    assert (privacy["epsilon"], privacy["delta"], privacy["unit"]) == (4, 1e-6, "user")
    # The Gaussian mechanism is (4, 1e-6)-private up to this mu.
    assert 0.83 < np.hypot.reduce([step["mu"] for step in privacy["ledger"]]) <= 0.83786
    assert abs(facts["users"] - USERS) < 100 and facts["highest_rating"] == 5
    assert ratesynth.inspect(folder)["privacy"] == privacy
    for text in ((folder / "README.md").read_text(), ratesynth("inspect", model).stdout):
        assert "one user with all their rows" in text and "popularity" in text
        assert "None of this is differential privacy" not in text

    made = pd.read_csv(folder / "shard-00000.csv")
    used = made[made["item"] < 60]
    assert len(used) > 0.95 * len(made)
    assert np.allclose(used.groupby(used["item"] % 3)["rating"].mean(), [2.5, 3.5, 4.5], atol=0.5)
    assert (used["item"] % 3).groupby(used["user"]).nunique().mean() < 2


def test_no_seed_repeats_the_noise_and_no_total_is_exact(ratesynth, log, budget, tmp_path):
    flooded = tmp_path / "flooded.csv"
    flooded.write_text(log.read_text() + "bot,film 1,5\n" * 1_000_000)
    facts = []
    for source in (log, log, flooded):
        ratesynth("fit", source, *budget, "--seed", 1, "--overwrite", "--out", tmp_path / "m.h5")
        facts.append(ratesynth.inspect(tmp_path / "m.h5"))
    assert len({fit["model_hash"] for fit in facts}) == 3
    assert len({(fit["users"], fit["interactions"]) for fit in facts}) > 1
    assert all(abs(fit["interactions"] - 8 * USERS) < 2000 for fit in facts)


def test_without_a_catalogue_only_popular_items_are_named(ratesynth, log, tmp_path):
    result = ratesynth("run", log, "--epsilon", 4, "--users", 100, "--out", tmp_path / "out")
    assert "--public-items would name them all" in result.stderr
    ids = item_ids(tmp_path / "out")
    assert ids[:60] == LISTED[:60] and all(name.startswith("item-") for name in ids[60:])
    assert b"secret" not in (tmp_path / "out.model.h5").read_bytes()
    assert "--items N" in ratesynth("generate", tmp_path / "out.model.h5", "--users", 100,
                                    "--items", "auto", "--out", tmp_path / "more", status=2).stderr


def test_a_small_budget_gives_popularity_and_says_so(ratesynth, log, budget, tmp_path):
    result = ratesynth("fit", log, "--epsilon", 0.2, *budget[2:], "--out", tmp_path / "m.h5")
    assert "by popularity alone" in result.stderr


def test_a_repeated_run_reuses_its_model(ratesynth, log, budget, tmp_path):
    source, model = tmp_path / "log.csv", tmp_path / "out.model.h5"
    source.write_bytes(log.read_bytes())
    command = ("run", source, *budget, "--users", 200, "--shard-users", 100,
               "--out", tmp_path / "out")
    ratesynth(*command, "--part", "0/2")
    saved = model.read_bytes()
    assert "reusing" in ratesynth(*command, "--dry-run").stderr
    assert "reusing" in ratesynth(*command, "--overwrite").stderr
    assert "reusing" in ratesynth(*command, ranks=2).stderr
    ratesynth("verify", tmp_path / "out")

    assert "other options" in ratesynth(*command, "--delta", 1e-7, status=1).stderr
    os.utime(source, (model.stat().st_mtime + 5,) * 2)
    assert "older than" in ratesynth(*command, status=1).stderr
    assert model.read_bytes() == saved
    assert "its model is not at" in ratesynth(*command, "--save-model", tmp_path / "other.h5",
                                              status=1).stderr
    ratesynth(*command, "--overwrite")
    assert model.read_bytes() != saved


def test_a_chain_fits_once_even_if_requeued(log, budget, tmp_path):
    site = CHECKOUT / "cluster-configs/single-machine.conf"
    chain = (CHECKOUT / "jobs/submit.sh", "--site", site, "--out", tmp_path, "--fit", log, *budget)
    environment = {**ENVIRONMENT, "RANKS": "1"}
    run(*chain, env=environment)
    saved = (tmp_path / "model.h5").read_bytes()
    run(*chain, "--generate", "--users", 100, env=environment)
    run(*chain, "--overwrite", env={**environment, "SLURM_RESTART_COUNT": "1"})
    assert (tmp_path / "model.h5").read_bytes() == saved


@pytest.mark.parametrize("flags, named", [
    (["--method", "paper"], "--method paper"),
    (["--clusters", 5], "--clusters"),
    (["--min-users", 9], "--min-users"),
    (["--min-item-users", 2], "--min-item-users"),
    (["--hide-ids"], "--hide-ids"),
    (["--save-ids", "ids.csv"], "--save-ids"),
    (["--keep-times"], "--keep-times"),
    (["--keep-ratings"], "--rating-scale"),
    (["--keep-ratings", "--rating-scale", "1,5"], "LOW:HIGH"),
    (["--keep-ratings", "--rating-scale", "1:5:3"], "whole steps"),
    (["--keep-ratings", "--rating-scale", "1:5", "--threshold", 5], "no level above"),
    (["--delta", 0.5], "--delta"),
    (["--part", "0/2", "--format", "csv"], "--save-model"),
])
def test_what_it_cannot_honour_is_refused_by_name(ratesynth, log, flags, named):
    result = ratesynth("run", log, "--epsilon", 1, *flags, "--users", 9, "--out", "-", status=2)
    assert named in result.stderr


def test_a_wrong_budget_or_catalogue_is_refused(ratesynth, log, tmp_path):
    command = ("fit", log, "--out", tmp_path / "m.h5")
    assert "needs --epsilon" in ratesynth(*command, "--delta", 1e-6, status=2).stderr
    assert "--epsilon must be" in ratesynth(*command, "--epsilon", 0, status=2).stderr
    command += ("--epsilon", 1, "--public-items")
    assert "the log itself" in ratesynth(*command, log, status=2).stderr
    (tmp_path / "numbers.txt").write_text("1\n2\n3\n")
    assert "none of the log" in ratesynth(*command, tmp_path / "numbers.txt", status=1).stderr
    assert not (tmp_path / "m.h5").exists()


@pytest.mark.parametrize("changed", ["day/part-0.csv", "day"])
def test_a_saved_model_is_refused_once_a_part_changes(ratesynth, log, budget, tmp_path, changed):
    folder, model = tmp_path / "log", tmp_path / "model.h5"
    (folder / "day").mkdir(parents=True)
    (folder / "day/part-0.csv").write_bytes(log.read_bytes())
    command = ("fit", folder, *budget, "--out", model)
    ratesynth(*command)
    assert "reusing" in ratesynth(*command).stderr
    os.utime(folder / changed, (model.stat().st_mtime + 5,) * 2)
    assert f"older than {folder / changed}" in ratesynth(*command, status=1).stderr


def test_evaluate_says_that_it_is_not_covered(ratesynth, log, budget, tmp_path):
    ratesynth("evaluate", log, *budget, "--repeats", 1, "--sample-users", 300, "--audit-users", 300,
              "--out", tmp_path)
    assert "covers neither this report" in (tmp_path / "report.json").read_text()
