"""--method links and --method auto, on references in which items come in pairs."""
import h5py
import numpy
import pytest
import scipy.sparse

from datasets import matrix_of, same_matrix

USERS = 1500
# A small catalogue gives each user a vector of their own, and a large one only each cluster.
PAIRS = {"user": 150, "cluster": 1500}


def write_reference(path, rows):
    path.write_text("user,item,rating\n" + "".join(
        f"{user},{item},{1 + item % 5}\n" for user, row in enumerate(rows) for item in row))
    return path


def paired_rows(pairs):
    """Items 2p and 2p + 1 always come together."""
    random = numpy.random.default_rng(1)
    return [[2 * pair + side for pair in {user % pairs, *random.choice(pairs, 5)}
             for side in (0, 1)] for user in range(USERS)]


def share_with_partner(rows):
    return rows[:, ::2].sign().multiply(rows[:, 1::2].sign()).sum() * 2 / rows.nnz


def links_of(model):
    with h5py.File(model) as file:
        offsets, targets = (file["model/tastes/links"][name][:] for name in ("offsets", "targets"))
    return numpy.repeat(numpy.arange(len(offsets) - 1), numpy.diff(offsets)), targets


@pytest.fixture(scope="module", params=PAIRS)
def fitted(request, ratesynth, tmp_path_factory):
    folder = tmp_path_factory.mktemp("links")
    reference = write_reference(folder / "ratings.csv", paired_rows(PAIRS[request.param]))
    result = ratesynth("fit", reference, "--min-users", 1, "--keep-ratings",
                       "--out", folder / "model.h5")
    assert f"factors for each {request.param}" in result.stderr
    assert "chose links" in result.stderr
    return reference, folder / "model.h5"


def test_items_that_go_together_come_together(ratesynth, fitted, tmp_path):
    assert ratesynth.inspect(fitted[1])["method"] == "links"
    ratesynth("generate", fitted[1], "--users", "10x", "--out", tmp_path)
    rows = matrix_of(tmp_path)
    assert rows.has_canonical_format
    assert share_with_partner(rows) > 0.6
    assert numpy.corrcoef(rows.indices % 5, rows.data)[0, 1] > 0.8


def test_the_model_is_the_same_on_other_ranks_and_vector_paths(ratesynth, fitted, tmp_path):
    path = ratesynth("--version").stdout.split("paths here:")[1].splitlines()[0].split()[:2][-1]
    ratesynth("fit", fitted[0], "--method", "links", "--min-users", 1, "--keep-ratings",
              "--out", tmp_path / "m.h5", ranks=3, environment={"RATESYNTH_VECTOR_PATH": path})
    assert (tmp_path / "m.h5").read_bytes() == fitted[1].read_bytes()


def test_a_user_does_not_depend_on_those_who_walk_beside_them(ratesynth, fitted, tmp_path):
    command = ("generate", fitted[1], "--catalog-scale", 3, "--test-fraction", 0.2)
    ratesynth(*command, "--users", 900, "--out", tmp_path / "all")
    ratesynth(*command, "--users", 100, "--first-user", 800, "--shard-users", 7,
              "--out", tmp_path / "last", ranks=2)
    for group in ("X", "layers/test"):
        assert same_matrix(matrix_of(tmp_path / "last", group),
                           matrix_of(tmp_path / "all", group)[800:])


@pytest.mark.parametrize("flags, support", [
    ((), 5), (("--min-users", 1), 2), (("--min-support", 7), 7)])
def test_every_link_has_its_support(ratesynth, tmp_path, flags, support):
    """One user has more items than are counted at once."""
    rows = [*paired_rows(PAIRS["cluster"]), range(2 * PAIRS["cluster"])]
    ratesynth("fit", write_reference(tmp_path / "ratings.csv", rows), "--method", "links", *flags,
              "--save-ids", tmp_path / "ids.csv", "--out", tmp_path / "model.h5")
    real = scipy.sparse.csr_matrix((numpy.ones(sum(map(len, rows))), numpy.concatenate(rows),
                                    numpy.cumsum([0, *map(len, rows)])))
    real = real[:, numpy.loadtxt(tmp_path / "ids.csv", int, delimiter=",", skiprows=1, usecols=2)]
    # The floor thins that user, who then backs fewer links.
    least = (real.T @ real).tocsr()[links_of(tmp_path / "model.h5")].min()
    assert support <= least <= support + ("--min-users" not in flags)


def test_links_are_left_out_where_they_tell_nothing(ratesynth, tmp_path):
    random = numpy.random.default_rng(2)
    chances = 1 / numpy.arange(2, 162)
    reference = write_reference(tmp_path / "ratings.csv", [
        random.choice(160, 5 + user % 15, False, chances / chances.sum()) for user in range(600)])
    for method, words in (("auto", "chose latent"), ("links", "no links are kept")):
        assert words in ratesynth("fit", reference, "--method", method,
                                  "--out", tmp_path / f"{method}.h5").stderr
    assert ratesynth.inspect(tmp_path / "auto.h5")["method"] == "latent"
    assert len(links_of(tmp_path / "links.h5")[1]) == 0


def test_min_support_is_refused_by_methods_without_links(ratesynth, sample, tmp_path):
    assert "stores no links" in ratesynth("fit", sample, "--method", "latent", "--min-support", 3,
                                          "--out", tmp_path / "model.h5", status=2).stderr
