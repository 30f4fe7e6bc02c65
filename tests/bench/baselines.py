"""What a user would write instead. Imports are not timed, which favours the baselines."""
import os
import time
from pathlib import Path

import h5py
import numpy
import pandas
import scipy.sparse
from sklearn.cluster import KMeans
from threadpoolctl import threadpool_limits


def histogram_rows(group: h5py.Group) -> list[tuple[numpy.ndarray, numpy.ndarray]]:
    """The keys and their probabilities, for each cluster."""
    ends = group["offsets"][1:-1]
    return [(keys, counts / counts.sum()) for keys, counts in
            zip(numpy.split(group["keys"][:], ends), numpy.split(group["counts"][:], ends))]


def numpy_loop_rate(model_path: Path, users: int = 20_000) -> float:
    """Interactions a second of the paper's Algorithm 2, without writing anything."""
    with h5py.File(model_path) as file:
        sizes = file["model/cluster_sizes"][:]
        degrees = histogram_rows(file["model/degrees"])
        items = histogram_rows(file["model/tastes/items"])
    random = numpy.random.default_rng(0)
    interactions = 0
    start = time.perf_counter()
    for cluster in random.choice(len(sizes), size=users, p=sizes / sizes.sum()):
        degree = random.choice(degrees[cluster][0], p=degrees[cluster][1])
        support, chances = items[cluster]
        interactions += len(random.choice(support, size=degree, replace=False, p=chances))
    return interactions / (time.perf_counter() - start)


def plain_write_rate(path: Path, size: int) -> float:
    """Bytes a second of write(2) from one buffer that stays in cache."""
    piece = os.urandom(1 << 18)
    start = time.perf_counter()
    with open(path, "wb", buffering=0) as file:
        written = sum(file.write(piece) for _ in range(size // len(piece)))
    seconds = time.perf_counter() - start
    path.unlink()
    return written / seconds


def pandas_csv_rate(path: Path, rows: int = 3_000_000) -> float:
    """Rows a second of `to_csv` on two integer columns like ours."""
    table = pandas.DataFrame({"user": numpy.arange(rows) // 95 + 100_000,
                              "item": numpy.random.default_rng(0).integers(3533, size=rows)})
    start = time.perf_counter()
    table.to_csv(path, index=False)
    seconds = time.perf_counter() - start
    path.unlink()
    return rows / seconds


def pyarrow_write_rate(dataset: Path, path: Path, compression: str) -> float:
    """Rows a second of `write_table` on the rows of a Parquet dataset, already in memory."""
    import pyarrow.parquet
    table = pyarrow.parquet.read_table(sorted(dataset.glob("shard-*.parquet"))).combine_chunks()
    start = time.perf_counter()
    pyarrow.parquet.write_table(table, path, compression=compression)
    seconds = time.perf_counter() - start
    path.unlink()
    return len(table) / seconds


def pandas_read_seconds(path: Path) -> float:
    start = time.perf_counter()
    table = pandas.read_csv(path)
    for column in ("user", "item"):
        pandas.factorize(table[column])
    return time.perf_counter() - start


def scikit_fit(path: Path, seed: int) -> tuple[float, float]:
    """Seconds and inertia at K = 200, from ML-1M's likes or from one of our CSV files."""
    with threadpool_limits(1):
        start = time.perf_counter()
        if path.suffix == ".tsv":
            table = pandas.read_csv(path, sep="\t", names=["user", "item", "rating"])
            table = table[table["rating"] > 3]
        else:
            table = pandas.read_csv(path)
        places = (pandas.factorize(table["user"])[0], pandas.factorize(table["item"])[0])
        rows = scipy.sparse.csr_matrix((numpy.ones(len(table), numpy.float32), places))
        kmeans = KMeans(200, n_init=1, random_state=seed).fit(rows)
        return time.perf_counter() - start, kmeans.inertia_
