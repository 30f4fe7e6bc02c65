"""Recommenders and audits for sparse catalogues, in NumPy. docs/performance.md defines them.

They share no code with ratesynth, so they also check it.
"""
from typing import Callable, Iterator

import numpy as np
import scipy.sparse.linalg
from scipy.sparse import csr_matrix, diags

LIST_LENGTH = 20
NEIGHBOURS = 80
FACTORS = 64
BLOCK_USERS = 128

# From the items that some users have, to a score for each user and item.
Scorer = Callable[[csr_matrix], np.ndarray]


def degrees(rows: csr_matrix) -> np.ndarray:
    return np.diff(rows.indptr)


def counts(rows: csr_matrix) -> np.ndarray:
    return np.bincount(rows.indices, minlength=rows.shape[1])


def inverse(values: np.ndarray, power: float) -> csr_matrix:
    return diags(np.maximum(values, 1.0) ** -power, dtype=np.float32, format="csr")


def blocks(users: int) -> Iterator[slice]:
    return (slice(first, first + BLOCK_USERS) for first in range(0, users, BLOCK_USERS))


def highest(scores: np.ndarray, count: int) -> np.ndarray:
    """Their columns. They lie in the strips with the highest maxima, which are quick to find."""
    users, columns = scores.shape
    strips = max(columns // 16, count)
    depth = columns // strips
    maxima = scores[:, :depth * strips].reshape(users, depth, strips).max(axis=1)
    best = np.argpartition(-maxima, count - 1)[:, :count]
    candidates = np.hstack([*(best + layer * strips for layer in range(depth)),
                            np.tile(np.arange(depth * strips, columns), (users, 1))])
    order = np.argpartition(-np.take_along_axis(scores, candidates, 1), count - 1)[:, :count]
    return np.take_along_axis(candidates, order, 1)


def popular(training: csr_matrix, _: bool) -> Scorer:
    scores = counts(training).astype(np.float32)
    return lambda known: np.tile(scores, (known.shape[0], 1))


def item_knn(training: csr_matrix, _: bool) -> Scorer:
    scaled = training @ inverse(counts(training), 0.5)
    similarities = scaled.T.tocsr() @ (inverse(degrees(training), 1) @ scaled)
    return lambda known: (known @ similarities).toarray()


def user_knn(training: csr_matrix, includes_them: bool) -> Scorer:
    others = (inverse(degrees(training), 0.5) @ training).T.tocsr()

    def score(known: csr_matrix) -> np.ndarray:
        cosines = (known @ others).toarray()
        # A user who is their own neighbour adds only to items that are left out.
        nearest = highest(cosines, NEIGHBOURS + includes_them)
        weights = csr_matrix((np.take_along_axis(cosines, nearest, 1).ravel(), nearest.ravel(),
                              np.arange(0, nearest.size + 1, nearest.shape[1])), cosines.shape)
        return (weights @ training).toarray()
    return score


def svd(training: csr_matrix, _: bool) -> Scorer:
    vectors = scipy.sparse.linalg.svds(inverse(degrees(training), 0.5) @ training, FACTORS,
                                       tol=0.1, random_state=0, return_singular_vectors="vh")[2]
    columns = np.ascontiguousarray(vectors.T)
    return lambda known: (known @ columns) @ columns.T


# Each takes the training users, and whether the users to be scored are among them.
RECOMMENDERS = {"Popular": popular, "Item KNN": item_knn, "User KNN": user_knn, "SVD-64": svd}


def split(rows: csr_matrix, seed: int = 0) -> tuple[csr_matrix, csr_matrix]:
    """Four fifths and one fifth of the interactions."""
    hidden = rows.copy()
    hidden.data[np.random.default_rng(seed).random(rows.nnz) >= 0.2] = 0
    hidden.eliminate_zeros()
    return rows - hidden, hidden


def recall(score: Scorer, known: csr_matrix, hidden: csr_matrix, most_users: int) -> float:
    tested = np.flatnonzero(degrees(hidden))[:most_users]
    total = 0.0
    for block in blocks(len(tested)):
        given, wanted = known[tested[block]], hidden[tested[block]]
        scores = score(given)
        scores[given.nonzero()] = -np.inf
        offered = highest(scores, LIST_LENGTH)
        hits = wanted[np.arange(len(offered))[:, None], offered].sum(axis=1).A1
        total += (hits / degrees(wanted)).sum()
    return total / len(tested)


def recalls_within(rows: csr_matrix, tests: int) -> np.ndarray:
    """Few users are split several times, since one split of theirs is mostly noise."""
    splits = [split(rows, seed) for seed in range(max(1, tests // rows.shape[0]))]
    return np.mean([[recall(train(known, True), known, hidden, tests)
                     for train in RECOMMENDERS.values()] for known, hidden in splits], axis=0)


def recalls_for(outsiders: csr_matrix, training: csr_matrix, most_users: int) -> np.ndarray:
    return np.array([recall(train(training, False), *split(outsiders), most_users)
                     for train in RECOMMENDERS.values()])


def best_jaccard(users: csr_matrix, others: csr_matrix) -> np.ndarray:
    """For each user. If `others` is `users`, nobody is compared with themselves."""
    columns, best = others.T.tocsr(), []
    for block in blocks(users.shape[0]):
        shared = users[block] @ columns
        own = np.repeat(np.arange(shared.shape[0]), degrees(shared)) + block.start
        shared.data /= degrees(users)[own] + degrees(others)[shared.indices] - shared.data
        if others is users:
            shared.data[own == shared.indices] = 0
        best.append(np.maximum.reduceat(np.append(shared.data, 0), shared.indptr[:-1])
                    * (degrees(shared) > 0))
    return np.concatenate(best)
