"""jobs/submit.sh where there is no Slurm: dry runs, mistakes, and the single-machine site."""

import shlex

import pytest

from harness import BINARY, ENVIRONMENT, run
from job_support import FIT, JOBS, SITES, contents, manifest, write_guilds, write_site

AWKWARD = "it's $(touch hacked) *; é.csv"
ONE_MACHINE = ["--site", SITES / "single-machine.conf"]
SLURM = ["--site", SITES / "slurm.conf"]


def submit(folder, *arguments, status=0, **variables):
    return run(JOBS / "submit.sh", *arguments, status=status, cwd=folder,
               env={**ENVIRONMENT, "RANKS": "2", **variables})


@pytest.mark.parametrize("site", ["slurm.conf", "slurm-lustre.conf"])
def test_a_dry_run_prints_the_chain_and_makes_nothing(tmp_path, site):
    (tmp_path / AWKWARD).symlink_to(FIT[0])
    printed = submit(tmp_path, "--site", SITES / site, "--out", "a b", "--parts", "4",
                     "--fit", AWKWARD, "--keep-ratings", "--generate", "--users", "2B",
                     "--leave-one-out", "--train", "--epochs", "2", "--dry-run").stdout
    fit, generate, verify, train = map(shlex.split, printed.splitlines())

    assert fit[0] == "sbatch"
    assert fit[-4:] == ["--out", f"{tmp_path}/a b/model.h5", AWKWARD, "--keep-ratings"]
    assert any(word.startswith("--array=0-3") for word in generate)
    assert generate[-3:] == ["--users", "2B", "--leave-one-out"]
    assert train[-2:] == ["--epochs", "2"]
    for command, before in [(generate, "FIT"), (verify, "GENERATE"), (train, "VERIFY")]:
        assert f"--dependency=afterok:{before}_JOB" in command
    assert list(tmp_path.iterdir()) == [tmp_path / AWKWARD]


@pytest.mark.parametrize("name, size, resources, memory", [
    ("log.csv", 10**8, "--nodes=1", []),
    ("log.csv", 20 * 10**9, "--nodes=4", ["--mem=17000M"]),
    ("log.csv.GZ", 10**9, "--ntasks=8", ["--mem=17000M"]),
    ("log.csv", 20 * 10**9, "--mem-per-cpu=1G", ["--mem-per-cpu=1G"])])
def test_a_fit_asks_for_the_memory_to_read_its_log(tmp_path, name, size, resources, memory):
    with open(tmp_path / name, "wb") as file:
        file.truncate(size)
    write_site(tmp_path / "site.conf", "slurm.conf", FIT_RESOURCES=resources)
    printed = submit(tmp_path, "--site", "site.conf", "--out", "run", "--dry-run", "--fit", name)
    assert [word for word in shlex.split(printed.stdout) if word.startswith("--mem")] == memory


@pytest.mark.parametrize("arguments, message", [
    (["--name", "x", "--fit", "r.csv"], "--site is required"),
    ([*SLURM, "--fit", "r.csv"], "one of --name and --out"),
    ([*SLURM, "--name", "--fit", "r.csv"], "--name needs a value"),
    ([*SLURM, "--name", "x"], "at least one of"),
    ([*SLURM, "--name", "x", "--users", "5"], "unknown option --users"),
    ([*SLURM, "--name", "x", "--parts", "0", "--fit", "r.csv"], "--parts must be"),
    ([*SLURM, "--name", "x", "--fit", "r.csv", "--parts", "2"], "before the first stage"),
    ([*SLURM, "--name", "x", "--fit", "r.csv", "--out", "m.h5"], "sets --out"),
    ([*SLURM, "--name", "x", "--fit", "r.csv", "--treshold", "3"], "treshold"),
    ([*SLURM, "--name", "x", "--fit", "r.csv", "--method", "magic"], "magic"),
    ([*SLURM, "--name", "x", "--fit", "r.csv", "--threshold", "high"], "high"),
    ([*SLURM, "--name", "x", "--fit", "r.csv", "--train", "--epocs", "2"], "no flag --epocs"),
    ([*SLURM, "--name", "x", "--parts", "4", "--fit", "r.csv", "--generate", "--users", "1.5M",
      "--shard-users=500K"], "more than the 3 shards"),
    ([*SLURM, "--name", "x", "--fit"], "needs a ratings file"),
    ([*SLURM, "--name", "x", "--fit", "r.csv", "--generate", "--users", "lots"], "lots"),
    ([*SLURM, "--name", "x", "--fit", "r.csv", "--generate", "--users", "5", "--train"],
     "held-out"),
    ([*SLURM, "--name", "x", "--fit", "r.csv", "--train", "--model", "sasrec"], "needs order"),
    ([*SLURM, "--name", "x", "--fit", "r.csv", "--generate", "--users", "5", "--leave-one-out",
      "--sort", "time", "--train"], "by user"),
    ([*SLURM, "--name", "x", "--train", "--model=m.h5"], "before the first stage"),
    ([*SLURM, "--out", "x", "--generate", "--users", "5"], "no model"),
    ([*SLURM, "--out", "x", "--train"], "no dataset"),
    ([*SLURM, "--out", "x", "--fit", "r.csv", "--train"], "give it --users"),
    ([*SLURM, "--out", "x", "--fit", "r.csv", "--scaling"], "number of users"),
    ([*ONE_MACHINE, "--name", "x", "--parts", "2", "--fit", "r.csv"], "needs a Slurm site"),
])
def test_a_mistake_is_named_before_anything_is_submitted(tmp_path, arguments, message):
    result = submit(tmp_path, "--dry-run", *arguments, status=2)
    assert message in result.stderr
    assert not result.stdout


def test_tables_are_sought_at_once_and_the_flags_of_a_whole_log_are_passed_on(tmp_path):
    fit = [*write_guilds(tmp_path), "--keep-columns", "type"]
    generate = ["--users", "5", "--sort", "time", "--from", "2030-01-01", "--to", "2031-01-01"]
    command = ["--dry-run", *SLURM, "--out", "x", "--fit", *fit, "--generate", *generate]
    lines = [shlex.split(line) for line in submit(tmp_path, *command).stdout.splitlines()]
    assert lines[0][-len(fit):] == fit and lines[1][-len(generate):] == generate
    for name in ("items.csv", "my users.csv"):
        (tmp_path / name).unlink()
        assert name in submit(tmp_path, *command, status=1).stderr


def test_a_dry_run_holds_the_parts_against_the_models_shards(sample_model, tmp_path):
    for parts, status in ((2, 0), (1000, 2)):
        result = submit(tmp_path, *SLURM, "--name", "x", "--model", sample_model, "--parts", parts,
                        "--generate", "--users", "10M", "--dry-run", status=status)
    assert "--parts 1000 is more than the" in result.stderr


def test_a_dry_run_needs_no_module_command_and_still_checks_its_input(tmp_path):
    site = write_site(tmp_path / "site.conf", "slurm.conf", MODULES="gcc")
    site.write_text(site.read_text() + "unset -f module\n")
    command = ("--site", site, "--out", "x", "--dry-run", "--fit")
    assert "sbatch" in submit(tmp_path, *command, *FIT).stdout
    assert "absent.csv" in submit(tmp_path, *command, *FIT, "absent.csv", status=1).stderr
    assert "treshold" in submit(tmp_path, *command, *FIT, "--treshold", 3, status=2).stderr


def test_a_site_file_with_windows_line_ends_is_explained(tmp_path):
    (tmp_path / "site.conf").write_text((SITES / "slurm.conf").read_text().replace("\n", "\r\n"))
    result = submit(tmp_path, "--site", "site.conf", "--name", "x", "--fit", "r.csv", status=1)
    assert "Windows line ends" in result.stderr


def test_flags_reach_the_binary_and_a_second_submission_changes_nothing(tmp_path):
    (tmp_path / AWKWARD).symlink_to(FIT[0])
    fit = [AWKWARD, "--method", "latent", "--keep-ratings", "--seed", "5"]
    generate = ["--users", "3000", "--shard-users", "1000", "--catalog-scale", "3", "--format=csv",
                "--compress"]
    run(BINARY, "fit", *fit, "--out", "model.h5", cwd=tmp_path)
    run(BINARY, "generate", "model.h5", *generate, "--out", "direct", cwd=tmp_path)

    for _ in range(2):
        submit(tmp_path, *ONE_MACHINE, "--name", "my run", "--fit", *fit, "--generate", *generate)
        assert contents(tmp_path / "runs/my run/dataset") == contents(tmp_path / "direct")
    assert manifest(tmp_path / "direct")["method"] == "latent"
    assert not (tmp_path / "hacked").exists()


def test_a_failed_stage_ends_a_run_on_one_machine(tmp_path):
    result = submit(tmp_path, *ONE_MACHINE, "--out", "run", "--fit", "absent.csv",
                    "--generate", "--users", "10", status=1)
    assert "absent.csv" in result.stderr
    assert "model.h5" not in result.stderr


def test_the_sites_modules_and_folder_hook_are_used(sample_model, tmp_path):
    site = write_site(tmp_path / "site.conf", "single-machine.conf", MODULES="gcc/12  hdf5",
                      LAUNCHER="env")
    site.write_text(site.read_text() + 'module() { echo "$*" >>modules; }\n'
                    'prepare_run_folder() { ls -A "$1" >before; }\n')
    submit(tmp_path, "--site", site, "--out", "run", "--model", sample_model,
           "--generate", "--users", "10")
    assert set((tmp_path / "modules").read_text().splitlines()) == {"load gcc/12 hdf5"}
    assert (tmp_path / "before").read_text() == ""
