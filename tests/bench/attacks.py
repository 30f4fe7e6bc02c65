#!/usr/bin/python3
"""Four attacks that ask who took part, from a dataset's folder alone. See docs/evaluation.md.

Fits on half of the users and generates 20 times as many. It shares no code with `ratesynth
evaluate`, so it also checks that. Exits with 1 if a target is missed.
"""
from pathlib import Path
from typing import NamedTuple

import h5py
import numpy as np
import pandas as pd
import scipy.stats
from scipy.sparse import csr_matrix, vstack

from links import SPARSE, read_rows
from realism import Trial, run_trials
from sparse_measures import best_jaccard, blocks, counts, degrees

TABLES = {"lastfm": ("lastfm/user_artists.dat", 0), "ml-100k": ("ml-100k/u.data", None),
          "ml-1m": ("ml-1m/ratings.tsv", None)}
RAREST_ITEMS = 30
# Of the members, and of the outsiders.
MOST_SCORED = 5000


class Published(NamedTuple):
    """Real items keep their columns, and those with any other id follow them."""

    rows: csr_matrix
    clusters: np.ndarray
    listed: np.ndarray


def read_real(trial: Trial) -> csr_matrix:
    if trial.name in SPARSE:
        return read_rows(trial.bench.data / SPARSE[trial.name])
    path, header = TABLES[trial.name]
    table = pd.read_csv(trial.bench.data / path, sep="\t", header=header)
    places = [pd.factorize(table.iloc[:, column], sort=True)[0] for column in (0, 1)]
    return csr_matrix((np.ones(len(table), np.float32), places))


def read_published(folder: Path, real_items: int) -> Published:
    with h5py.File(folder / "items.h5") as file:
        ids = file["ids"].asstr()[:]
    columns = pd.Index(np.arange(real_items).astype(str)).get_indexer(ids)
    unknown = np.flatnonzero(columns < 0)
    columns[unknown] = real_items + np.arange(len(unknown))
    width = real_items + len(unknown)
    shards, clusters = [], []
    for path in sorted(folder.glob("shard-*.h5")):
        with h5py.File(path) as file:
            indices, offsets = columns[file["X/indices"][:]], file["X/indptr"][:]
            shards.append(csr_matrix((np.ones(len(indices), np.float32), indices, offsets),
                                     (len(offsets) - 1, width)))
            clusters.append(file["obs/cluster"][:])
    return Published(vstack(shards, format="csr"), np.concatenate(clusters),
                     np.isin(np.arange(width), columns))


def nearest(people: csr_matrix, dataset: Published) -> np.ndarray:
    rows = dataset.rows
    if rows.nnz < 0.01 * rows.shape[0] * rows.shape[1]:
        return best_jaccard(people, rows)
    rows, best = rows.astype(np.int16), []
    for block in blocks(people.shape[0]):
        shared = rows @ people[block].T.astype(np.int16).toarray(order="C")
        united = degrees(rows)[:, None] + degrees(people)[block] - shared
        best.append(np.divide(shared, united, dtype=np.float32).max(axis=0))
    return np.concatenate(best)


def catalogue(people: csr_matrix, dataset: Published) -> np.ndarray:
    return -(people @ ~dataset.listed) / degrees(people)


def cover(people: csr_matrix, dataset: Published) -> np.ndarray:
    users = np.arange(len(dataset.clusters))
    membership = csr_matrix((np.ones(len(users), np.float32), (dataset.clusters, users)))
    covered = people @ (membership @ dataset.rows).sign().T
    return covered.max(axis=1).toarray().ravel() / degrees(people)


def pairs(people: csr_matrix, dataset: Published) -> np.ndarray:
    popularity = counts(dataset.rows)
    watched = []
    for person, items in enumerate(np.split(people.indices, people.indptr[1:-1])):
        items = items[dataset.listed[items]]
        rarest = items[np.argsort(popularity[items], kind="stable")[:RAREST_ITEMS]]
        earlier, later = np.triu_indices(len(rarest), 1)
        watched.append([np.full(len(earlier), person), rarest[earlier], rarest[later]])
    owners, first, second = np.hstack(watched)
    columns, both = dataset.rows.T.tocsr(), np.zeros(len(owners))
    for block in blocks(columns.shape[0]):
        here = np.flatnonzero((first >= block.start) & (first < block.stop))
        if len(here):
            together = (columns[block] @ dataset.rows).toarray()
            both[here] = together[first[here] - block.start, second[here]]
    expected = popularity[first] * popularity[second] / dataset.rows.shape[0]
    lifts = np.bincount(owners, np.log((both + 0.5) / (expected + 0.5)), people.shape[0])
    return lifts / np.maximum(np.bincount(owners, minlength=people.shape[0]), 1)


def judge(trial: Trial) -> None:
    rows = read_real(trial)
    order = np.random.default_rng(trial.seed).permutation(rows.shape[0])
    members, outsiders = (rows[half] for half in np.array_split(order, 2))
    reference = trial.bench.disk / f"{trial.name}.csv"
    pd.DataFrame(dict(zip(("user", "item"), members.nonzero()))).to_csv(reference, index=False)
    dataset = read_published(trial.run(reference, "--users", 20 * members.shape[0]), rows.shape[1])

    people = vstack([members[:MOST_SCORED], outsiders[:MOST_SCORED]], format="csr")
    people.resize(people.shape[0], dataset.rows.shape[1])
    scored = min(members.shape[0], MOST_SCORED)
    scores = {attack.__name__: np.split(attack(people, dataset), [scored])
              for attack in (nearest, catalogue, cover, pairs)}
    for name, (inside, outside) in scores.items():
        wins = scipy.stats.mannwhitneyu(inside, outside).statistic
        trial.report(f"{name}: AUC", wins / len(inside) / len(outside), most=0.63)
        # A member who only ties with this outsider cannot be named without more false alarms.
        threshold = np.sort(outside)[-1 - len(outside) // 100]
        trial.report(f"{name}: found at 1% false alarms", (inside > threshold).mean(), most=0.05)
    distinctive = ((degrees(members) >= 10) & (best_jaccard(members, members) < 0.5))[:scored]
    copied = scores["nearest"][0][distinctive] >= np.float32(0.8)
    trial.report(f"copied, of {len(copied)} distinctive members", copied.sum(), 0, 0)


if __name__ == "__main__":
    raise SystemExit(run_trials(__doc__, dict.fromkeys([*TABLES, *SPARSE], judge)))
