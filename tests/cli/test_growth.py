"""--items, --users 10x, --size, and what a dry run says of them."""
import json

import h5py
import numpy
import pytest

from datasets import manifest_of, matrix_of, same_matrix
from harness import PUBLISHED

REAL_USERS = 400


def counts_of(folder):
    return numpy.unique(matrix_of(folder).indices, return_counts=True)


@pytest.fixture(scope="module")
def events():
    """Ten times the real users, over a catalogue that they are far from exhausting."""
    random = numpy.random.default_rng(5)
    return [(user, item) for user in range(10 * REAL_USERS)
            for item in numpy.unique(random.zipf(1.15, 2 + user % 50) + 20) if item < 10**5]


@pytest.fixture(scope="module")
def reference(events, tmp_path_factory):
    path = tmp_path_factory.mktemp("growth") / "ratings.csv"
    path.write_text("user,item,rating,timestamp\n" + "".join(
        f"{user},new-{item},{1 + item % 5},{10**9 + 1000 * user + item % 97}\n"
        for user, item in events if user < REAL_USERS))
    return path


@pytest.fixture(scope="module")
def model(ratesynth, reference):
    path = reference.with_name("model.h5")
    ratesynth("fit", reference, *PUBLISHED, "--keep-ratings", "--clusters", 4, "--out", path)
    return path


@pytest.mark.parametrize("method", ["paper", "latent", "links"])
def test_a_tenth_grows_into_the_whole_catalogue(ratesynth, events, reference, tmp_path, method):
    result = ratesynth("run", reference, "--method", method, "--clusters", 4, "--users", "10x",
                       "--items", "auto", "--out", tmp_path)
    assert "looks filtered" not in result.stderr
    real = numpy.unique([item for _, item in events], return_counts=True)[1]
    made = counts_of(tmp_path)[1]
    totals = manifest_of(tmp_path)["totals"]
    assert totals["users"] == 10 * len({user for user, _ in events if user < REAL_USERS})
    assert numpy.allclose([totals["items"], len(made)], len(real), rtol=0.3)
    top = [numpy.sort(counts)[-100:].sum() / counts.sum() for counts in (made, real)]
    assert numpy.isclose(*top, rtol=0.1)


def test_new_items_take_the_places_of_rare_ones(ratesynth, reference, tmp_path):
    model = tmp_path / "model.h5"
    ratesynth("fit", reference, "--method", "links", "--keep-times", "--keep-ratings",
              "--out", model)
    real_items, arrays = ratesynth.inspect(model)["items"], []
    for items in (real_items, 2**31 - 1):
        folder = tmp_path / str(items)
        ratesynth("generate", model, "--users", 2000, "--items", items, "--leave-one-out",
                  "--out", folder)
        ratesynth("verify", folder)
        with h5py.File(folder / "shard-00000.h5") as file:
            arrays.append({name: array[:] for name, array in file["events"].items()})
    plain, grown = arrays
    for name in ("indptr", "times", "ratings"):
        assert numpy.array_equal(plain[name], grown[name])
    is_new = grown["items"] >= real_items
    assert 0.05 < is_new.mean() < 0.5
    assert numpy.array_equal(plain["items"][~is_new], grown["items"][~is_new])
    assert numpy.bincount(plain["items"])[plain["items"][is_new]].max() < 100
    pairs = set(zip(grown["items"][is_new], plain["items"][is_new]))
    assert len(pairs) == len({child for child, _ in pairs}), "a new item has one parent"


def test_ratings_move_with_their_items(ratesynth, model, tmp_path):
    """In the reference an item has one rating, so a new item has its parent's."""
    ratesynth("generate", model, "--users", "20x", "--items", "5K", "--out", tmp_path)
    rows = matrix_of(tmp_path)
    assert rows.has_canonical_format and rows.indices.max() > 4900
    assert len(set(zip(rows.indices, rows.data))) == len(set(rows.indices))


def test_a_dataset_is_extended_with_its_number_of_items(ratesynth, model, tmp_path):
    ratesynth("generate", model, "--users", 3000, "--items", "auto", "--out", tmp_path / "whole")
    items = manifest_of(tmp_path / "whole")["options"]["items"]
    later = ("generate", model, "--users", 1000, "--first-user", 2000, "--shard-users", 300)
    ratesynth(*later, "--items", items, "--out", tmp_path / "later", ranks=2)
    assert same_matrix(matrix_of(tmp_path / "later"), matrix_of(tmp_path / "whole")[2000:])
    assert "To extend a dataset" in ratesynth(*later, "--items", "auto", "--dry-run",
                                              "--out", tmp_path / "other").stderr
    assert "--items" in ratesynth(*later, "--items", items + 1, "--out", tmp_path / "later",
                                  status=1).stderr


def test_new_items_have_names_of_their_own(ratesynth, model, reference, tmp_path):
    folder = tmp_path / "named"
    ratesynth("generate", model, "--users", 500, "--items", "1B", "--format", "csv", "--item-ids",
              "--out", folder)
    ratesynth("verify", folder)
    names = {line.split(",")[1] for line in (folder / "shard-00000.csv").read_text().split()[1:]}
    real = {line.split(",")[1] for line in reference.read_text().split()[1:]}
    assert {name.rstrip("0123456789") for name in names - real} == {"new-new-"}
    ratesynth("fit", folder, *PUBLISHED, "--clusters", 2, "--out", tmp_path / "again.h5")
    assert ratesynth.inspect(tmp_path / "again.h5")["items"] == len(names)


def test_new_items_take_the_share_of_those_left_out(ratesynth, events, reference, tmp_path):
    real = numpy.unique([item for user, item in events if user < REAL_USERS],
                        return_counts=True)[1]
    ratesynth("run", reference, *PUBLISHED, "--min-item-users", 3, "--clusters", 4, "--users", "1x",
              "--items", "auto", "--out", tmp_path)
    items, counts = counts_of(tmp_path)
    assert manifest_of(tmp_path)["totals"]["items"] == len(real)
    assert numpy.isclose(counts[items >= (real >= 3).sum()].sum() / counts.sum(),
                         real[real < 3].sum() / real.sum(), rtol=0.15)


def test_a_filtered_reference_is_pointed_out(ratesynth, sample_model, tmp_path):
    assert "looks filtered" in ratesynth("generate", sample_model, "--users", "2.5x", "--items",
                                         "auto", "--dry-run", "--out", tmp_path).stderr


@pytest.mark.parametrize("flags", [(), ("--items", "auto"), ("--items", "1B"),
                                   ("--catalog-scale", 50)])
def test_a_dry_run_foretells_how_items_are_used(ratesynth, model, tmp_path, flags):
    command = ("generate", model, "--users", "20K", *flags, "--out", tmp_path)
    plan = json.loads(ratesynth(*command, "--dry-run", "--json").stdout)
    ratesynth(*command)
    counts = numpy.sort(counts_of(tmp_path)[1])[::-1]
    assert numpy.isclose(plan["items_used"], len(counts), rtol=0.05)
    for name, share in plan["top_shares"].items():
        top = round(len(counts) * float(name[:-1]) / 100)
        assert numpy.isclose(share, counts[:top].sum() / counts.sum(), rtol=0.2)
    assert plan["seconds_on_one_rank"] > 0


@pytest.mark.parametrize("flags", [
    ("hdf5",), ("hdf5", "--compress", "--items", "auto"), ("csv", "--item-ids"),
    ("csv", "--compress"), ("recbole", "--test-fraction", 0.2), ("adjacency", "--items", "1B"),
    ("parquet",)])
def test_a_size_is_met(ratesynth, model, tmp_path, flags):
    if flags[0] not in ratesynth.formats():
        pytest.skip("this build has no Parquet")
    ratesynth("generate", model, "--size", "2MB", "--format", *flags, "--out", tmp_path)
    assert numpy.isclose(sum(path.stat().st_size for path in tmp_path.iterdir()), 2e6, rtol=0.03)


@pytest.mark.parametrize("flags, status, words", [
    (("--users", 5, "--size", "1GB"), 2, "not both"),
    (("--users", 5, "--items", "1M", "--catalog-scale", 2), 2, "not both"),
    (("--users", 5, "--items", "3B"), 2, "past the limit"),
    (("--users", 5, "--items", 5), 1, "too few"),
    (("--users", "0x"), 2, "--users takes"),
    (("--users", "9" * 30 + "x"), 1, "more users than the limit"),
    (("--size", "2 apples"), 2, "--size takes bytes"),
    (("--size", "1.2.3GB"), 2, "--size takes bytes"),
    (("--size", "1KiB"), 1, "too small"),
])
def test_sizes_that_cannot_be_are_refused(ratesynth, model, tmp_path, flags, status, words):
    assert words in ratesynth("generate", model, *flags, "--out", tmp_path, status=status).stderr
    assert not list(tmp_path.iterdir())


def test_evaluate_tests_growth_and_judges_a_grown_dataset(ratesynth, model, reference, tmp_path):
    command = ("evaluate", reference, "--repeats", 1, "--audit-users", 1, "--out", tmp_path)
    ratesynth(*command, "--one-method")
    growth = json.loads((tmp_path / "report.json").read_text())["growth"]
    assert growth["tenth"]["items"] < 0.3 * growth["reference"]["items"]
    assert numpy.isclose(growth["grown"]["items"], growth["reference"]["items"], rtol=0.4)
    assert "Rank against frequency" in (tmp_path / "report.html").read_text()

    folder = tmp_path / "grown"
    ratesynth("generate", model, "--users", "1x", "--items", "1B", "--out", folder)
    ratesynth(*command, "--synthetic", folder)
    judged = json.loads((tmp_path / "report.json").read_text())["datasets"]["generated"]
    assert numpy.isclose(judged["items"], len(counts_of(folder)[0]), rtol=0.01)
