"""`ratesynth evaluate`, as a user runs it."""
import json
import random
import re
import shlex
from html.parser import HTMLParser
from pathlib import Path

import pytest

from harness import ENVIRONMENT, PUBLISHED, run

JOBS = Path(__file__).resolve().parents[2] / "jobs"
RECOMMENDERS = ["random", "popular", "userknn", "bprmf", "wrmf"]
QUICK = ["--repeats", 1, "--one-method"]


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.text = set(), set(), []
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.attributes.update(name for name, _ in attrs)

    def handle_data(self, data):
        self.text.append(data)


@pytest.fixture
def evaluate(ratesynth, tmp_path):
    """Returns report.json, with the page and the terminal's output under further keys."""
    def run(*arguments, **options):
        result = ratesynth("evaluate", *arguments, "--out", tmp_path / "report", **options)
        html = (tmp_path / "report/report.html").read_text(errors="replace")
        assert not re.search(r"\b(nan|inf)\b", html + result.stdout)
        report = json.loads((tmp_path / "report/report.json").read_bytes())
        assert [(entry["dataset"], entry["recommender"]) for entry in report["top_n"]] == [
            (dataset, recommender) for dataset in ["reference", "generated", "baseline"]
            for recommender in RECOMMENDERS]
        assert all(0 <= entry[metric] <= 1
                   for entry in report["top_n"] for metric in ["precision", "recall", "ndcg"])
        return {**report, "page": Page(html), "stdout": result.stdout}
    return run


def write_ratings(path, users=240, item_name=str):
    """Four taste groups, who rate their own items higher."""
    draw = random.Random(1)
    rows = []
    for user in range(users):
        own = draw.sample(range(user % 4, 240, 4), draw.randint(8, 24))
        for item in {*own, *draw.sample(range(240), 2)}:
            rating = 1 + item % 3 + (item in own) + draw.randint(0, 1)
            rows.append(f"{user}\t{item_name(item)}\t{rating}\n")
    path.write_text("user\titem\trating\n" + "".join(rows))
    return path


@pytest.fixture(scope="module")
def ratings(tmp_path_factory):
    return write_ratings(tmp_path_factory.mktemp("evaluate") / "ratings.tsv")


def precision(record, recommender):
    return record["top_n"][RECOMMENDERS.index(recommender)]["precision"]


def test_shows_every_method_and_is_the_same_on_any_ranks(evaluate, ratings):
    report = evaluate(ratings, *PUBLISHED, "--clusters", 4, "--repeats", 2)
    datasets = report["datasets"]
    generated, baseline = datasets["generated"], datasets["baseline"]
    assert (generated["method"], datasets["other_method"]["method"]) == ("paper", "latent")
    assert precision(generated, "userknn") > 1.5 * precision(baseline, "userknn")
    assert baseline["transfer"] < 0.6 < generated["transfer"]
    assert report["top_n"][7]["precision_spread"] > 0
    assert report["verdict"]["headline"] in report["page"].text
    assert "Verdict (paper, K=4)" in report["stdout"] and "Verdict (latent" in report["stdout"]
    assert {"Degree", "Rank against frequency", "Cluster sizes"} <= set(report["page"].text)
    assert list(datasets) == ["reference", "generated", "other_method", "baseline"]
    assert list(report["methods"]) == ["paper", "latent", "links"]
    assert report["methods"]["paper"] == generated and generated["pairs"] == 10
    for record in [datasets["reference"], *report["methods"].values()]:
        [item_knn] = record["further_top_n"]
        assert item_knn["recommender"] == "itemknn"
        assert item_knn["precision"] > 1.5 * baseline["further_top_n"][0]["precision"]
        assert [entry["factors"] for entry in record["wrmf_sweep"]] == [8, 16, 32, 64, 128]
        assert record["best_factors"] <= 16

    on_three = evaluate(ratings, *PUBLISHED, "--clusters", 4, "--repeats", 2, ranks=3)
    assert on_three["datasets"] == datasets
    assert on_three["stdout"] == report["stdout"]


def test_generated_is_the_chosen_method(evaluate, ratings):
    datasets = evaluate(ratings, "--method", "latent", *QUICK)["datasets"]
    assert datasets["generated"]["method"] == "latent"
    assert "other_method" not in datasets


def test_auto_is_judged_as_the_method_that_it_chooses(ratesynth, evaluate, ratings, tmp_path):
    ratesynth("fit", ratings, "--out", tmp_path / "model.h5")
    chosen = ratesynth.inspect(tmp_path / "model.h5")["method"]
    report = evaluate(ratings, "--repeats", 1, ranks=2)
    assert report["datasets"]["generated"]["method"] == chosen
    assert sorted(report["methods"]) == ["latent", "links", "paper"]


def test_opens_with_a_command_that_runs_as_printed(ratesynth, evaluate, tmp_path):
    path = write_ratings(tmp_path / "it's <b>my $(data) & more.tsv")
    flags = ["--threshold", "1", "--separator", "\t", "--keep-ratings", "--min-users", "1",
             "--seed", "7"]
    report = evaluate(path, *flags, "--method", "paper", "--clusters", 240, "--min-support", 3,
                      "--repeats", 1)
    command, method = (report["recommendation"][key] for key in ["command", "method"])
    assert report["stdout"].startswith(f"Recommended: {command}\n")
    assert command in report["page"].text and method != "paper"
    assert shlex.split(command) == [
        "ratesynth", "fit", str(path), *flags, "--method", method,
        *(["--min-support", "3"] if method == "links" else []), "--out", "model.h5"]
    run("sh", "-c", command, cwd=tmp_path,
        env={**ENVIRONMENT, "PATH": f"{ratesynth.binary.parent}:{ENVIRONMENT['PATH']}"})
    assert ratesynth.inspect(tmp_path / "model.h5")["method"] == method


def test_a_sweep_rejects_both_too_few_clusters_and_copies(evaluate, ratings):
    report = evaluate(ratings, *PUBLISHED, "--clusters", "240, 1,4", *QUICK)
    assert [record["clusters"] for record in report["sweep"]] == [1, 4, 240]
    assert report["recommended_clusters"] == report["datasets"]["generated"]["clusters"] == 4
    assert report["top_n"][5:10] == report["sweep"][1]["top_n"]
    copy = report["sweep"][2]
    assert copy["copied_at_scale"] == 1 and copy["membership_auc"] > 0.75
    assert copy["cover_auc"] > 0.95 and copy["membership_found"] > 0.9
    assert copy["attacked_users"] == 20 * 120
    assert "Cover: members found" in report["stdout"]
    assert "Pairs: AUC" in report["page"].text
    assert copy["verdict"]["privacy"]["grade"] == "poor"
    assert "--clusters 4 " in report["recommendation"]["command"]
    assert "Choosing K" in report["page"].text


def test_says_that_it_fitted_on_a_sample(evaluate, ratings):
    report = evaluate(ratings, *PUBLISHED, "--sample-users", 50, *QUICK, ranks=2)
    assert (report["input"]["users"], report["input"]["sampled_users"]) == (240, 50)
    assert report["datasets"]["generated"]["users"] == 50
    assert "fitted on the sample of 50 users" in report["notes"][0]
    assert "raise --sample-users" in report["notes"][1]


def test_judges_ratings_side_by_side(evaluate, ratings):
    report = evaluate(ratings, *PUBLISHED, "--keep-ratings", "--clusters", 4, *QUICK)
    real, generated = (report["datasets"][key]["ratings"] for key in ["reference", "generated"])
    assert [entry["rating"] for entry in generated["histogram"]] == [1, 2, 3, 4, 5]
    assert 0 < generated["total_variation"] < 0.04
    assert len(real["prediction"]) == len(generated["prediction"]) == 11 * 4
    errors = {entry["predictor"]: entry["mae"] for entry in real["prediction"][:11]}
    assert errors["item_mean"] < errors["user_mean"]
    assert "UIS2" in report["stdout"] and "UIS2" in report["page"].text


@pytest.mark.parametrize("flags", [
    [], ["--format", "csv", "--test-fraction", 0.2, "--first-user", 77], ["--catalog-scale", 5]])
def test_finds_the_copies_in_an_existing_dataset(ratesynth, evaluate, ratings, tmp_path, flags):
    ratesynth("run", ratings, *PUBLISHED, "--clusters", 240, "--users", 5000,
              "--out", tmp_path / "set", *flags)
    report = evaluate(ratings, "--synthetic", tmp_path / "set", "--repeats", 1)
    generated = report["datasets"]["generated"]
    assert (generated["users"], generated["audited_users"]) == (240, 5000)
    assert 0.5 < generated["copied"] < 0.8 and generated["copied_at_scale"] == 1
    assert generated["membership_auc"] is None
    assert not any("another reference" in note for note in report["notes"])
    assert any("5 variants" in note for note in report["notes"]) == ("--catalog-scale" in flags)


def test_an_existing_dataset_is_judged_as_it_is(ratesynth, evaluate, ratings, tmp_path):
    def judged(scale):
        ratesynth("run", ratings, "--method", "latent", "--users", 480, "--catalog-scale", scale,
                  "--out", tmp_path / f"set{scale}")
        return evaluate(ratings, "--synthetic", tmp_path / f"set{scale}", "--repeats", 1)

    plain, scaled = judged(1), judged(40)
    assert plain["datasets"]["generated"]["copied_at_scale"] == 0
    assert plain["verdict"]["privacy"]["grade"] == "unknown"
    assert plain["recommendation"]["command"].startswith(f"ratesynth evaluate {ratings} --out")

    plain_knn, scaled_knn = (precision(report["datasets"]["generated"], "userknn")
                             for report in (plain, scaled))
    assert scaled_knn < plain_knn / 2
    assert scaled["verdict"]["recommenders"]["grade"] in ["fair", "poor"]
    assert "variants, among 480 users" in scaled["verdict"]["recommenders"]["detail"]


def test_a_small_dataset_from_another_reference(ratesynth, evaluate, ratings, tmp_path):
    other = write_ratings(tmp_path / "other.tsv", item_name="x{}".format)
    ratesynth("run", other, *PUBLISHED, "--clusters", 4, "--users", 100, "--out", tmp_path / "set")
    report = evaluate(ratings, "--synthetic", tmp_path / "set", "--keep-ratings", "--repeats", 1)
    assert report["datasets"]["reference"]["users"] == 100
    assert report["datasets"]["generated"]["coverage"] == 0
    assert "another reference" in report["notes"][0]
    for topic in ["tastes", "privacy", "ratings"]:
        assert report["verdict"][topic]["grade"] == "unknown"


@pytest.fixture(scope="module")
def with_own_items(tmp_path_factory):
    """Each user also has three items that nobody else has."""
    path = write_ratings(tmp_path_factory.mktemp("evaluate") / "own.tsv")
    with path.open("a") as file:
        file.writelines(f"{item // 3}\town{item}\t3\n" for item in range(720))
    return path


def test_attacks_see_only_the_ids_that_would_be_published(evaluate, with_own_items):
    bare, protected = (
        evaluate(with_own_items, "--method", "paper", "--clusters", 4, *QUICK, *flags)
        for flags in (["--min-users", 1], []))
    assert bare["datasets"]["generated"]["catalogue_auc"] == 1
    assert bare["verdict"]["privacy"]["grade"] == "poor"
    assert "--min-users" in bare["verdict"]["privacy"]["detail"]
    generated = protected["datasets"]["generated"]
    assert generated["catalogue_auc"] < 0.75 and generated["cover_auc"] < 0.75
    # Realism is judged on the real items behind the anonymous ids.
    assert generated["coverage"] > 0.6 and generated["transfer"] > 0.6


def test_an_existing_dataset_may_have_anonymous_ids(ratesynth, evaluate, with_own_items, tmp_path):
    folder = tmp_path / "set"
    ratesynth("run", with_own_items, "--method", "paper", "--users", "1x", "--out", folder)
    same, other = (evaluate(with_own_items, "--synthetic", folder, "--repeats", 1, *flags)
                   for flags in ([], ["--min-users", 1]))
    assert other["datasets"]["generated"]["coverage"] <= 0.25
    assert same["datasets"]["generated"]["coverage"] > 0.6
    assert "other options" in other["notes"][0] and "other options" not in same["notes"][0]


def test_the_page_stands_alone_and_keeps_names_as_text(evaluate, tmp_path):
    name = "<img src=x onerror=alert(1)>&amp;\udcff.tsv"
    path = write_ratings(tmp_path / name, users=20, item_name="<script>{}</script>".format)
    page = evaluate(path, *PUBLISHED, *QUICK)["page"]
    assert not page.tags & {"script", "img", "link"} and not page.attributes & {"src", "href"}
    assert any(text.startswith("<script>") for text in page.text)
    assert any("<img src=x onerror=alert(1)>&amp;" in text for text in page.text)


@pytest.mark.parametrize("pairs", [
    [(1, 1), (2, 2)],
    [(user, user) for user in range(50)],
    [(user, 1) for user in range(50)],
    [(user, item) for user in range(7) for item in range(12)],
], ids=["two users", "nothing shared", "one item", "all alike"])
def test_a_degenerate_reference_gets_no_false_assurance(evaluate, tmp_path, pairs):
    path = tmp_path / "tiny.csv"
    path.write_text("user,item,rating\n" + "".join(f"{user},{item},3\n" for user, item in pairs))
    report = evaluate(path, *PUBLISHED, "--keep-ratings", "--repeats", 2)
    assert report["verdict"]["recommenders"]["grade"] == "unknown"
    assert report["verdict"]["privacy"]["grade"] != "good"
    assert "other_method" in report["datasets"]


def test_replaces_only_its_own_reports_and_keeps_them_from_others(ratesynth, ratings, tmp_path):
    command = ("evaluate", ratings, *PUBLISHED, *QUICK, "--sample-users", 40, "--out", tmp_path)
    for _ in range(2):
        ratesynth(*command)
    for path in [tmp_path / "report.json", tmp_path / "report.html"]:
        assert path.stat().st_mode & 0o007 == 0
        own = path.read_bytes()
        assert "its own input" in ratesynth(*command, path, status=2).stderr
        path.write_text("{}")
        assert f"{path.name} is not marked" in ratesynth(*command, "absent.csv", status=1).stderr
        assert path.read_text() == "{}"
        path.write_bytes(own)


@pytest.mark.parametrize("flags, status, message", [
    (["--clusters", "5,,10"], 2, "--clusters"),
    (["--clusters", "1,000"], 2, "commas separate"),
    (["--repeats", 0], 2, "--repeats"),
    (["--similarity-threshold", 1], 2, "below 1"),
    (["--clusters", "5,241"], 1, "the reference has only 240 users"),
    (["--clusters", 100, "--sample-users", 50], 1, "raise --sample-users"),
    (["--min-users", 31], 1, "needs 248 users for --min-users 31"),
    (["--synthetic", "absent"], 1, "absent"),
])
def test_refuses_with_the_cause(ratesynth, ratings, tmp_path, flags, status, message):
    result = ratesynth("evaluate", ratings, "--out", tmp_path, *flags, status=status)
    assert message in result.stderr
    assert not list(tmp_path.iterdir())


def test_refuses_a_single_user(ratesynth, tmp_path):
    (tmp_path / "one.csv").write_text("user,item\n1,1\n1,2\n")
    result = ratesynth("evaluate", tmp_path / "one.csv", "--out", tmp_path, status=1, ranks=2)
    assert result.stderr.count("at least 2 users") == 1


def test_movielens_100k_scores_as_in_the_paper(evaluate, real_data):
    report = evaluate(real_data / "ml-100k/u.data", "--threshold", 3, *PUBLISHED, "--one-method",
                      "--audit-users", 1, "--repeats", 5)
    paper = json.loads((JOBS / "reproduce_paper.json").read_bytes())["scores"]["ml-100k"]
    for version, limit in [("reference", 0.07), ("generated", 0.12)]:
        for recommender in RECOMMENDERS[1:]:
            assert precision(report["datasets"][version], recommender) == pytest.approx(
                paper[version][recommender][0], rel=limit)


def test_the_reproduction_script_marks_cells_that_miss(tmp_path):
    for name in ["ml-100k/u.data", "ml-1m/ratings.dat", "lastfm/user_artists.dat"]:
        (tmp_path / name).parent.mkdir()
        write_ratings(tmp_path / name, users=210)
    run(JOBS / "reproduce.sh", tmp_path, tmp_path / "out",
        env={**ENVIRONMENT, "REPEATS": "1", "RANKS": "1"})
    tables = (tmp_path / "out/tables.md").read_text()
    assert re.findall(r"^Table (\d)", tables, re.MULTILINE) == list("12345")
    assert "| LastFM | reference | 210 (1,892) |" in tables
    assert re.search(r"\| reference \| WRMF \| \*\*0\.\d+ \(0\.2216\)\*\*", tables)
