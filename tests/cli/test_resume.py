"""A long fit saves its phases, and the same command goes on from them."""
import os
import signal
import stat
import time

import numpy
import pytest

from harness import ENVIRONMENT, finish, start

ALWAYS_SAVE = {"RATESYNTH_SAVE_AFTER": "0"}
PHASES = ["factorize", "fit ratings", "cluster", "calibrate vectors", "count links",
          "calibrate links"]


def write_pairs(path, first_item=0, users=400):
    """Items 2p and 2p + 1 come together, which needs links if the users are too few for vectors."""
    random = numpy.random.default_rng(1)
    path.write_text("user,item,rating\n" + f"0,{first_item},1\n" + "".join(
        f"{user},{2 * pair + side},{1 + pair % 5}\n" for user in range(1, users)
        for pair in set(random.choice(100, 4)) for side in (0, 1)))
    return path


def kill_in(ratesynth, command, model, phase, saved_before):
    """The phase's file is a pipe, at which the fit stops until it is killed."""
    folder = model.with_name(f".{model.name}.phases")
    folder.mkdir(exist_ok=True)
    os.mkfifo(folder / phase)
    job = start(*ratesynth.command(*command, "--out", model), env=ENVIRONMENT | ALWAYS_SAVE)
    while not all((folder / name).is_file() for name in saved_before):
        assert job.poll() is None, finish(job, status=None).stderr
        time.sleep(0.01)
    job.kill()
    finish(job, status=-signal.SIGKILL)
    (folder / phase).unlink()
    return folder


def fail_at_the_end(ratesynth, command, model, **options):
    """Another model is in its place, which the fit finds only when it saves its own."""
    errors = ratesynth(*command, "--out", model, environment=ALWAYS_SAVE, status=1,
                       **options).stderr
    assert "holds a different model" in errors
    return errors


def test_a_fit_that_is_killed_in_each_phase_resumes_to_the_same_model(ratesynth, tmp_path):
    command = ("fit", write_pairs(tmp_path / "ratings.csv"), "--keep-ratings", "--min-users", 1)
    whole, model = tmp_path / "whole.h5", tmp_path / "model.h5"
    assert "saved '" not in ratesynth(*command, "--out", whole).stderr
    # The links are counted within their calibration, so its file is looked for first.
    for done, phase in enumerate(PHASES[1:5], 1):
        folder = kill_in(ratesynth, command, model, phase, PHASES[:done])
        assert stat.S_IMODE(folder.stat().st_mode) == 0o700 and not model.exists()
    errors = ratesynth(*command, "--out", model, ranks=3, environment=ALWAYS_SAVE).stderr
    assert [phase for phase in PHASES if f"resumed '{phase}'" in errors] == PHASES[:4]
    assert model.read_bytes() == whole.read_bytes()
    assert sorted(os.listdir(tmp_path)) == ["model.h5", "ratings.csv", "whole.h5"]


@pytest.mark.parametrize("lost, users", [("calibrate links", 150), (None, 150), (None, 400)])
def test_the_links_resume_on_other_ranks(ratesynth, sample_model, tmp_path, lost, users):
    ratings = write_pairs(tmp_path / "ratings.csv", users=users)
    command = ("fit", ratings, "--method", "links", "--min-users", 1)
    model = tmp_path / "model.h5"
    model.write_bytes(sample_model.read_bytes())
    fail_at_the_end(ratesynth, command, model, ranks=2)
    if lost:
        (tmp_path / ".model.h5.phases" / lost).unlink()
    errors = ratesynth(*command, "--out", model, "--overwrite").stderr
    assert f"resumed '{'count links' if lost else 'calibrate links'}'" in errors
    ratesynth(*command, "--out", tmp_path / "whole.h5")
    assert model.read_bytes() == (tmp_path / "whole.h5").read_bytes()


def test_phases_serve_only_the_same_input_and_options(ratesynth, sample_model, tmp_path):
    command = ("fit", write_pairs(tmp_path / "ratings.csv"), "--method", "paper")
    model = tmp_path / "model.h5"
    model.write_bytes(sample_model.read_bytes())
    for flags in [("--seed", 2), ("--clusters", 3), ("--min-users", 2), ("--keep-ratings",)]:
        assert "resumed" not in fail_at_the_end(ratesynth, command, model)
        assert "resumed" not in fail_at_the_end(ratesynth, (*command, *flags), model)
    assert "resumed 'cluster'" in fail_at_the_end(ratesynth, (*command, *flags), model)
    write_pairs(tmp_path / "ratings.csv", first_item=50)
    assert "resumed" not in fail_at_the_end(ratesynth, (*command, *flags), model)


def test_a_private_fit_saves_nothing_but_its_model(ratesynth, sample, tmp_path):
    errors = ratesynth("fit", sample, "--epsilon", 1, "--out", tmp_path / "model.h5",
                       environment=ALWAYS_SAVE).stderr
    assert "saved '" not in errors and os.listdir(tmp_path) == ["model.h5"]
