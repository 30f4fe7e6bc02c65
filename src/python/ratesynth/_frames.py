"""A dataset's arrays as pandas DataFrames. Only these import pandas."""

import re
from typing import TYPE_CHECKING, Any, Dict, List, Mapping, Optional

import numpy as np

if TYPE_CHECKING:
    import pandas

# As privacy/catalogue.cpp and the private fit make them.
ANONYMOUS_ID = re.compile(r"item-[0-9a-f]{6,16}-[0-9]+")
INTEGER_ID = re.compile(r"0|-?[1-9][0-9]{0,18}")
# It leaves room below the least id for every item.
LEAST_ID = 2**31 - 2**63


class IntegerIds:
    """Real ids as int64. An item without one gets a number below all of them, and below 0."""

    def __init__(self, ids: Mapping[int, int], items: int) -> None:
        self._first_made_up = min(0, *ids.values()) - 1
        self._ids = self._first_made_up - np.arange(items)
        self._ids[list(ids)] = list(ids.values())

    def of(self, items: np.ndarray) -> np.ndarray:
        known = self._ids.take(items, mode="clip")
        return np.where(items < len(self._ids), known, self._first_made_up - items.astype(np.int64))


def integer_ids(ids: List[str]) -> Optional[IntegerIds]:
    """None unless every real id is an integer as Python writes it, so "007" stays text."""
    real = {item: text for item, text in enumerate(ids) if not ANONYMOUS_ID.fullmatch(text)}
    if not real or not all(INTEGER_ID.fullmatch(text) and LEAST_ID <= int(text) < 2**63
                           for text in real.values()):
        return None
    return IntegerIds({item: int(text) for item, text in real.items()}, len(ids))


def frame_of(keys: Dict[str, np.ndarray], arrays: Mapping[str, np.ndarray],
             kinds: Mapping[str, str], labels: Mapping[str, List[str]]) -> "pandas.DataFrame":
    import pandas

    columns: Dict[str, Any] = dict(keys)
    for name, kind in kinds.items():
        values = arrays[name].view("datetime64[s]") if kind == "time" else arrays[name]
        heading = name
        # As in a CSV file.
        while heading in ("user", "item", *columns) or heading != name and heading in kinds:
            heading += "_"
        columns[heading] = (
            pandas.Categorical.from_codes(values, labels[name]) if name in labels else values)
    return pandas.DataFrame(columns, copy=False)
