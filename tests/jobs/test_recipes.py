"""Runs the code blocks of docs/consumers.md as they are printed."""

import ast
import json
import os
import re
import socket
import sys

import pandas
import pytest

from harness import BINARY, CHECKOUT, ENVIRONMENT, run
from job_support import JOBS, manifest

PAGE = (CHECKOUT / "docs/consumers.md").read_text()


def blocks(language, text=PAGE):
    found = re.findall(rf"^```{language}\n(.*?)^```", text, flags=re.MULTILINE | re.DOTALL)
    assert found
    return found


@pytest.fixture(scope="module")
def folder(ratesynth, sample_model, timed_model, shop_model, tmp_path_factory):
    folder = tmp_path_factory.mktemp("recipes")
    (folder / "model.h5").symlink_to(sample_model)
    (folder / "events.h5").symlink_to(timed_model)
    (folder / "shop.h5").symlink_to(shop_model)
    (folder / "jobs").symlink_to(JOBS)
    has_parquet = "parquet" in ratesynth.formats()
    commands = [block for block in blocks("sh") if has_parquet or "parquet" not in block]
    run("bash", "-e", "-c", "".join(commands), cwd=folder,
        env={**ENVIRONMENT, "PATH": f"{BINARY.parent}:{ENVIRONMENT['PATH']}"})
    return folder


@pytest.mark.parametrize("heading, module",
                         [("SciPy", "scipy"), ("anndata", "anndata"), ("PyTorch", "torch")])
def test_a_python_recipe_runs(folder, heading, module):
    pytest.importorskip(module)
    section = PAGE.split(f"\n## {heading}\n")[1].split("\n## ")[0]
    for code in blocks("python", section):
        # Workers that import the script anew, as from Python 3.14 on.
        spawning = "import multiprocessing\nmultiprocessing.set_start_method('spawn', force=True)\n"
        (folder / "recipe.py").write_text(spawning + code)
        assert run(sys.executable, "-B", "recipe.py", cwd=folder,
                   env={**ENVIRONMENT, "PYTHONPATH": str(JOBS)}).stdout


@pytest.mark.parametrize("heading, module",
                         [("pandas and DuckDB", "duckdb"), ("Spark ALS", "pyspark")])
def test_a_parquet_recipe_counts_the_training_rows(parquet, folder, heading, module):
    pytest.importorskip(module)
    totals = manifest(folder / "parquet")["totals"]
    for code in blocks("python", PAGE.split(f"\n## {heading}\n")[1].split("\n## ")[0]):
        output = run(sys.executable, "-c", code, cwd=folder,
                     env={**ENVIRONMENT, "SPARK_LOCAL_IP": "127.0.0.1"}).stdout
        assert int(output.split()[0]) == totals["interactions"] - totals["test_interactions"]


def test_the_recbole_files_have_one_header_and_every_row_and_join(folder):
    events, users, items = (pandas.read_table(folder / f"data/synthetic/synthetic.{ending}")
                            for ending in ("inter", "user", "item"))
    assert list(events)[:4] == ["user_id:token", "item_id:token", "timestamp:float", "type:token"]
    assert "age:float" in users and "tags:token_seq" in items and len(users) == 10_000
    joined = events.merge(users, validate="m:1").merge(items, validate="m:1")
    assert len(joined) == manifest(folder / "recbole")["totals"]["events"]


def test_the_lightgcn_files_have_no_line_that_crashes_it(folder):
    train, test = ((folder / "data/synthetic" / name).read_text().splitlines()
                   for name in ("train.txt", "test.txt"))
    assert all(re.fullmatch(r"\d+( \d+)+", line) for line in train + test)
    assert [int(line.split()[0]) for line in train] == list(range(10_000))
    [batch] = re.findall(r"--testbatch (\d+)`", PAGE)
    assert len(test) % int(batch) != 0
    entries = sum(line.count(" ") for line in train + test)
    assert entries == manifest(folder / "adjacency")["totals"]["interactions"]


@pytest.mark.parametrize("command", blocks("console")[0].splitlines())
def test_the_trainer_starts_as_written(folder, command):
    # Before 2.0, torchrun itself fails under Python 3.11.
    pytest.importorskip("torch", minversion="2" if "torchrun" in command else None)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    output = run("bash", "-c", command.removeprefix("$ "), cwd=folder, env={
        **ENVIRONMENT, "PATH": f"{os.path.dirname(sys.executable)}:{ENVIRONMENT['PATH']}",
        "GLOO_SOCKET_IFNAME": "lo", "OMP_NUM_THREADS": "1", "PYTHONDONTWRITEBYTECODE": "1",
        "PET_MASTER_PORT": str(port)}).stdout
    metrics = json.loads(output[output.index("{"):])
    assert (metrics["ranks"], metrics["steps"]) == (2 if " 2 " in command else 1, 5)
    assert not list(folder.rglob(".rank*"))


def test_the_hstu_files_follow_its_readers_rules(folder):
    """It evaluates each cell as Python, and trains on the event before a user's last."""
    whole = pandas.read_csv(folder / "hstu.csv")
    assert list(whole.user_id) == list(range(2000))
    for cells in zip(whole.sequence_item_ids, whole.sequence_ratings, whole.sequence_timestamps):
        [length] = {len(ast.literal_eval(cell)) for cell in cells}
        assert length >= 2
    counts = pandas.read_csv(folder / "hstu_users.csv", header=None)[1]
    parts = [pandas.read_csv(folder / f"hstu_{part}.csv", names=list(whole)) for part in (0, 1)]
    assert list(counts) == list(map(len, parts))
    assert pandas.concat(parts, ignore_index=True).equals(whole)
