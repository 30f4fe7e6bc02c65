"""What the tests of the built program share."""
import os
import shutil
from pathlib import Path

import pytest

from harness import CHECKOUT, PUBLISHED, Program, run


@pytest.fixture(scope="session")
def ratesynth():
    return Program()


@pytest.fixture(scope="session")
def sample():
    return CHECKOUT / "jobs/sample-ratings.csv"


@pytest.fixture(scope="session")
def sample_model(ratesynth, sample, tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "model.h5"
    ratesynth("fit", sample, "--threshold", 3, *PUBLISHED, "--clusters", 16, "--out", path)
    return path


@pytest.fixture(scope="session")
def parquet(ratesynth):
    """pyarrow.parquet, for tests that need a build with Parquet."""
    if "parquet" not in ratesynth.formats():
        pytest.skip("this build has no Parquet; tests/run.sh --conda makes one that has")
    return pytest.importorskip("pyarrow.parquet")


@pytest.fixture(scope="session")
def real_data():
    if not os.environ.get("RATESYNTH_DATA"):
        pytest.skip("RATESYNTH_DATA is not set, so the real datasets are not at hand")
    return Path(os.environ["RATESYNTH_DATA"])


@pytest.fixture(scope="session")
def tracer():
    """The start of an strace command. The leak checker cannot run under it."""
    if not shutil.which("strace") or run("strace", "true", status=None).returncode:
        pytest.skip("this test needs strace, and leave to trace")
    return ("strace", "-E", "LSAN_OPTIONS=detect_leaks=0")


@pytest.fixture(scope="session")
def timed_sample(sample, tmp_path_factory):
    """The first users of the sample, with text ids, times and some repeats."""
    import numpy as np
    import pandas

    table = pandas.read_csv(sample, names=["user", "item", "rating"], header=0)
    table = table[table["user"].isin(table["user"].unique()[:300])]
    table = pandas.concat([table, table[::9]])
    table["item"] = "é, " + table["item"].astype(str)
    table["timestamp"] = np.random.default_rng(1).integers(16 * 10**8, 17 * 10**8, len(table))
    path = tmp_path_factory.mktemp("events") / "events.csv"
    table.to_csv(path, index=False)
    return path


@pytest.fixture(scope="session")
def shop_model(ratesynth, tmp_path_factory):
    """It has kept columns and attributes, and lies beside its log.csv, users.csv and items.csv."""
    from cli.shop import make_shop

    folder = tmp_path_factory.mktemp("shop")
    make_shop(folder)
    ratesynth("fit", "log.csv", "--method", "paper", "--clusters", 8, "--keep-times",
              "--keep-columns", "type,dwell,units", "--user-table", "users.csv", "--item-table",
              "items.csv", "--out", "model.h5", cwd=folder)
    return folder / "model.h5"


@pytest.fixture(scope="session")
def timed_model(ratesynth, timed_sample):
    path = timed_sample.with_name("model.h5")
    ratesynth("fit", timed_sample, "--method", "links", "--keep-times", "--keep-repeats",
              "--keep-ratings", "--out", path)
    return path
