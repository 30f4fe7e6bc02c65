"""Artificial logs in shapes that the real datasets lack. None comes from a model of ours."""
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_matrix


@dataclass
class Shape:
    """Items lie in small topics, and topics in fields. A user has a field and a few topics."""

    users: int
    items: int
    least_degree: int
    mean_degree: float
    topic_items: int
    field_topics: int
    # A user takes about this many items from each of their topics.
    run_items: float
    # The shares of a user's items that come from their topics and from the rest of their field.
    from_topics: float
    from_field: float
    # The deviation of the items' log popularity.
    skew: float


SHAPES = {
    "specialists": Shape(5_500, 17_000, 10, 37, 30, 15, 8, 0.7, 0.2, 1.1),
    "shop": Shape(66_000, 28_000, 5, 8.3, 6, 90, 2, 0.22, 0.35, 1.3),
}


def artificial_rows(shape: Shape, seed: int = 0) -> csr_matrix:
    random = np.random.default_rng(seed)
    topics = shape.items // shape.topic_items
    topic_of = np.sort(random.choice(topics, shape.items, p=random.dirichlet(np.full(topics, 3))))
    field_of = topic_of // shape.field_topics
    # Published logs leave out their rarest items.
    weights = 1 + random.lognormal(0, shape.skew, shape.items)
    passed = np.append(0, np.cumsum(weights))

    def draw_near(anchors: np.ndarray, group_of: np.ndarray) -> np.ndarray:
        """For each anchor, an item of its group, by popularity."""
        low, high = (passed[np.searchsorted(group_of, group_of[anchors], side)]
                     for side in ("left", "right"))
        return np.searchsorted(passed, random.uniform(low, high), "right") - 1

    catalogue = np.zeros(shape.items, int)
    rows = []
    extra = random.lognormal(np.log(shape.mean_degree - shape.least_degree) - 0.5, 1, shape.users)
    for degree in (shape.least_degree + extra + random.random(shape.users)).astype(int):
        # More than enough, since repeats are dropped.
        draws = 8 * degree
        home = np.repeat(draw_near(np.zeros(1, int), catalogue), draws)
        in_field, anywhere = draw_near(home, field_of), draw_near(home, catalogue)
        interests = 1 + random.poisson(degree * shape.from_topics / shape.run_items)
        anchors = draw_near(home[:interests], field_of)
        strays = random.random(interests) < 0.2
        anchors[strays] = draw_near(home[:strays.sum()], catalogue)
        in_topics = draw_near(
            random.choice(anchors, draws, p=random.dirichlet(np.ones(interests))), topic_of)
        source = random.random(draws)
        drawn = np.select([source < shape.from_topics,
                           source < shape.from_topics + shape.from_field],
                          [in_topics, in_field], anywhere)
        rows.append(np.sort(drawn[np.sort(np.unique(drawn, return_index=True)[1])][:degree]))
    ends = np.cumsum([0, *map(len, rows)])
    return csr_matrix((np.ones(ends[-1], np.float32), np.concatenate(rows), ends),
                      (shape.users, shape.items))
