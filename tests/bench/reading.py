"""The speed and growth of reading a ratings file."""
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

import baselines
from workbench import LINEAR_GROWTH, Run, Workbench


def column_text(numbers: NDArray[np.int64], ending: str) -> NDArray[np.uint8]:
    """A row of bytes for each positive number, padded at the front with zero bytes."""
    width = len(str(numbers.max()))
    text = np.full((len(numbers), width + 1), ord(ending), np.uint8)
    rest = numbers.astype(np.uint32)
    for place in reversed(range(width)):
        text[:, place] = np.where(rest > 0, rest % 10 + ord("0"), 0)
        rest //= 10
    return text


def write_ratings(path: Path, rows: int) -> None:
    """Rows in random order: 100 for each user, and half as many items, of skewed popularity."""
    random = np.random.default_rng(1)
    with path.open("wb") as file:
        file.write(b"user,item,rating\n")
        for done in range(0, rows, 250_000):
            count = min(250_000, rows - done)
            items = 1 + (random.random(count) ** 2 * rows / 200).astype(np.int64)
            text = np.hstack([column_text(random.integers(1, rows // 100 + 2, count), ","),
                              column_text(items, ","),
                              column_text(random.integers(1, 6, count), "\n")])
            file.write(text[text != 0].tobytes())


def speed(bench: Workbench) -> None:
    """Against pandas, which is charged for its calls alone, stands all of `fit --clusters 1`."""
    small, large = bench.tmpfs / "small.csv", bench.tmpfs / "large.csv"
    write_ratings(small, 5_000_000)
    write_ratings(large, 50_000_000)

    def read(path: Path) -> Run:
        bench.touch_memory(path.stat().st_size)
        return bench.ratesynth("fit", path, "--clusters", 1, "--overwrite",
                               "--out", bench.tmpfs / "fit.h5")

    seconds = bench.medians({"small": lambda: read(small).seconds_of("read"),
                             "large": lambda: read(large).seconds_of("read"),
                             "whole": lambda: read(large).seconds,
                             "pandas": lambda: baselines.pandas_read_seconds(large)})
    bench.report("read 50M rows, pandas / ours", seconds["pandas"], seconds["whole"], "s", 2)
    bench.report("reading phase, 50M rows / 5M", seconds["large"], seconds["small"], "s",
                 at_most=LINEAR_GROWTH)
    bench.report("peak memory, 50M rows / 5M", read(large).peak_megabytes,
                 read(small).peak_megabytes, "MB", at_most=LINEAR_GROWTH)
    small.unlink()
    large.unlink()


def parquet(bench: Workbench) -> None:
    """The same rows as our CSV, in pyarrow's default Parquet. Loading Arrow is part of the time."""
    if "parquet" not in bench.ratesynth("--version").stdout:
        print("reading Parquet: skipped, since this build has no Parquet")
        return
    import pyarrow.csv
    import pyarrow.parquet
    text, table = bench.tmpfs / "rows.csv", bench.tmpfs / "rows.parquet"
    write_ratings(text, 20_000_000)

    def read(path: Path) -> float:
        bench.touch_memory(text.stat().st_size)
        return bench.ratesynth("fit", path, "--clusters", 1, "--overwrite",
                               "--out", bench.tmpfs / "fit.h5").seconds_of("read")

    for ids in ("numbers", "text"):
        rows = pyarrow.csv.read_csv(text)
        if ids == "text":
            for place, name in enumerate(["user", "item"]):
                names = rows[name].combine_chunks().dictionary_encode()
                words = pyarrow.array([f"{name}-{id}" for id in names.dictionary.to_pylist()])
                rows = rows.set_column(place, name, words.take(names.indices))
            pyarrow.csv.write_csv(rows, text, pyarrow.csv.WriteOptions(quoting_style="none"))
        pyarrow.parquet.write_table(rows, table)
        seconds = bench.medians({"csv": lambda: read(text), "parquet": lambda: read(table)})
        bench.report(f"read 20M rows, {ids} as ids, our CSV / Parquet", seconds["csv"],
                     seconds["parquet"], "s", 1)
    text.unlink()
    table.unlink()
