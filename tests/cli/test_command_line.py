"""Flags, config files, help and what goes to which stream."""
import os
import re

import pytest

from harness import CHECKOUT, PUBLISHED

COMMANDS = ["fit", "generate", "run", "inspect", "verify", "evaluate"]


@pytest.mark.parametrize("flags, cause", [
    (("--user", 5), "did you mean --users?"),
    (("--users", 5, "--colour"), "no flag --colour"),
    (("--users", 5, "-x"), "no flag -x"),
    (("--users", 5, "--users", 6), "given twice"),
    (("--users", "--compress"), "--users"),
    ((), "--users is required"),
    (("--users", 0), "at least 1"),
    (("--users", "-5"), "whole number"),
    (("--users", "1.2345K"), "whole number"),
    (("--users", "99999999999999T"), "past the limit"),
    (("--users", 5, "extra"), "unexpected 'extra'"),
    (("--users", 5, "--part", "4/4"), "counts from 0"),
    (("--users", 5, "--test-fraction", 1), "less than 1"),
    (("--users", 5, "--test-fraction", "nan"), "takes a number"),
    (("--users", 5, "--format", "xml"), "hdf5, csv, recbole, adjacency"),
])
def test_wrong_usage_exits_with_2(ratesynth, sample_model, tmp_path, flags, cause):
    result = ratesynth("generate", sample_model, "--out", tmp_path / "d", *flags, status=2)
    assert cause in result.stderr and result.stdout == ""
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("text, users", [("2B", "2,000,000,000"), ("1.5m", "1,500,000")])
def test_counts_take_suffixes(ratesynth, sample_model, tmp_path, text, users):
    result = ratesynth("generate", sample_model, "--users", text, "--out", tmp_path, "--dry-run")
    assert result.stdout.split()[:2] == ["users", users]


def test_the_command_line_wins_over_a_config_saved_on_windows(ratesynth, sample_model, tmp_path):
    config = tmp_path / "run.conf"
    config.write_bytes(
        f'\ufeffusers = 1K  # a comment\r\n\r\nseed=4\r\nout = "{tmp_path}/a b"\r\n'
        'compress = True\r\nleave-one-out = no\r\n'.encode())
    ratesynth("generate", sample_model, "--config", config, "--users", 30)
    facts = ratesynth.inspect(tmp_path / "a b")
    assert (facts["users"], facts["seed"]) == (30, 4)
    assert (facts["options"]["compress"], facts["options"]["leave_one_out"]) == (True, False)

    config.write_text("user = 5\n")
    result = ratesynth("generate", sample_model, "--config", config, status=2)
    assert "run.conf: generate has no flag --user" in result.stderr


def test_messages_come_once_and_only_results_go_to_stdout(ratesynth, sample, tmp_path):
    result = ratesynth("run", sample, *PUBLISHED, "--users", 100, "--out", tmp_path, ranks=3)
    assert len(result.stdout.splitlines()) == 1 and "100 users" in result.stdout
    assert result.stderr.count("k-means iteration 1:") == 1
    assert re.search(r"\n  generate +[\d.]+ s  \d+ collectives", result.stderr)


def test_one_user_clusters_are_warned_of_with_both_remedies(ratesynth, sample, tmp_path):
    fit = ("fit", sample, *PUBLISHED, "--clusters", 600,
           "--quiet", "--overwrite", "--out", tmp_path / "m.h5")
    warning = ratesynth(*fit).stderr
    assert warning.startswith(
        f"warning: {ratesynth.inspect(tmp_path / 'm.h5')['single_user_clusters']} of 600 clusters")
    assert "--min-users" in warning and "--min-cluster-size" in warning
    assert ratesynth(*fit, "--min-cluster-size", 5).stderr == ""
    assert ratesynth.inspect(tmp_path / "m.h5")["smallest_cluster"] >= 5


def test_a_model_is_never_saved_among_the_published_files(ratesynth, sample, tmp_path):
    result = ratesynth("run", sample, *PUBLISHED, "--users", 5, "--out", tmp_path / "d",
                       "--save-model", tmp_path / "d/model.h5", status=2)
    assert "outside --out" in result.stderr


def test_it_runs_alone_in_an_empty_environment(ratesynth, sample_model):
    binary = str(ratesynth.binary)
    assert os.spawnve(os.P_WAIT, binary, [binary, "inspect", str(sample_model)], {}) == 0


@pytest.mark.parametrize("command", COMMANDS)
def test_help_has_examples_and_every_flag_is_documented(ratesynth, command):
    assert f"  {command} " in ratesynth("--help").stdout
    text = ratesynth(command, "--help").stdout
    assert f"ratesynth {command}" in text.split("Examples:")[1]
    manual = "".join(page.read_text() for page in (CHECKOUT / "docs").glob("*.md"))
    assert [flag for flag in re.findall(r"^  (--[a-z-]+)", text, re.M) if flag not in manual] == []


@pytest.mark.parametrize("name, threshold, counts", [
    ("ml-100k/u.data", 3, (942, 1447, 55375)),
    ("ml-1m/ratings.tsv", 3, (6038, 3533, 575281)),
    ("lastfm/user_artists.dat", 0, (1892, 17632, 92834)),
])
def test_inspect_gives_the_known_counts(ratesynth, real_data, tmp_path, name, threshold, counts):
    ratesynth("fit", real_data / name, *PUBLISHED, "--threshold", threshold,
              "--out", tmp_path / "m.h5")
    facts = ratesynth.inspect(tmp_path / "m.h5")
    assert (facts["users"], facts["items"], facts["interactions"]) == counts
    assert facts["clusters"] == 200 and facts["iterations"] > 1
    assert 0 < facts["inertia"] < facts["interactions"]
