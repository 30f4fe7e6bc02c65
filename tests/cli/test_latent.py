"""`--method latent`, as a user runs it."""
import json

import h5py
import numpy as np
import pytest

LATENT = ["--method", "latent"]


@pytest.fixture(scope="module")
def rated_model(ratesynth, sample, tmp_path_factory):
    path = tmp_path_factory.mktemp("latent") / "model.h5"
    ratesynth("fit", sample, *LATENT, "--keep-ratings", "--out", path)
    return path


def entries(folder, name):
    parts = []
    for shard in sorted(folder.glob("shard-*.h5")):
        with h5py.File(shard) as file:
            parts.append(file["X"][name][:])
    return np.concatenate(parts)


def test_the_launch_changes_neither_the_model_nor_the_users(ratesynth, sample, rated_model,
                                                            tmp_path):
    ratesynth("generate", rated_model, "--users", 3000, "--out", tmp_path / "one")
    ratesynth("run", sample, *LATENT, "--keep-ratings", "--users", 3000, "--shard-users", 701,
              "--out", tmp_path / "three", "--save-model", tmp_path / "model.h5", ranks=3)
    assert (tmp_path / "model.h5").read_bytes() == rated_model.read_bytes()
    for name in ["indices", "data"]:
        assert np.array_equal(entries(tmp_path / "one", name), entries(tmp_path / "three", name))
    assert set(entries(tmp_path / "one", "data")) == {1, 2, 3, 4, 5}


def test_works_with_a_split_and_a_larger_catalogue(ratesynth, rated_model, tmp_path):
    ratesynth("generate", rated_model, "--users", 1000, "--test-fraction", 0.2,
              "--catalog-scale", 4, "--out", tmp_path / "data")
    ratesynth("verify", tmp_path / "data")
    items = ratesynth.inspect(rated_model)["items"]
    assert 3 * items <= entries(tmp_path / "data", "indices").max() < 4 * items


def test_three_users_fit_with_a_warning(ratesynth, tmp_path):
    (tmp_path / "few.csv").write_text("user,item\na,x\na,y\nb,y\nc,z\n")
    result = ratesynth("run", tmp_path / "few.csv", *LATENT, "--min-users", 1, "--users", 50,
                       "--out", tmp_path / "data")
    assert "only 3 users" in result.stderr
    assert set(entries(tmp_path / "data", "indices")) == {0, 1, 2}


def test_movielens_100k_is_as_learnable_as_the_real_one_and_shows_no_copy(ratesynth, real_data,
                                                                          tmp_path):
    ratesynth("evaluate", real_data / "ml-100k/u.data", "--threshold", 3, *LATENT, "--one-method",
              "--out", tmp_path)
    report = json.loads((tmp_path / "report.json").read_text())
    precision = {(entry["dataset"], entry["recommender"]): entry["precision"]
                 for entry in report["top_n"]}
    for recommender in ["popular", "userknn", "bprmf", "wrmf"]:
        assert precision["generated", recommender] == pytest.approx(
            precision["reference", recommender], rel=0.1)
    generated = report["datasets"]["generated"]
    assert generated["copied_at_scale"] <= 0.001
    assert generated["highest_auc"] <= 0.63
    assert generated["transfer"] >= 0.92
