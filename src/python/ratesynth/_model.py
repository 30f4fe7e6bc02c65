"""Fitting, saving and loading."""

import os
import tempfile
from typing import Any, Dict, List, Optional, Tuple

from scipy import sparse

from . import _native, _options, _tables
from ._dataset import Dataset, PathLike
from ._errors import OptionError

PATHS = (str, bytes, os.PathLike)


class Model:
    """What `fit` learns and `load` reads. `users`, `items` and `interactions` count the real ones.

    It never changes, so threads may share it. Its pickle holds the whole model.
    """

    method: str
    users: int
    items: int
    interactions: int
    has_ratings: bool
    has_order: bool
    has_times: bool
    has_repeats: bool
    columns: Dict[str, str]
    privacy: Optional[Dict[str, Any]]

    def __init__(self, native: _native.Model) -> None:
        self._native = native
        vars(self).update(native.facts())

    def __repr__(self) -> str:
        return f"<ratesynth.Model: {self.method}, of {self.users:,} users and {self.items:,} items>"

    def item_ids(self) -> List[str]:
        """The reference's own ids, by item number."""
        return self._native.item_ids()

    def save(self, path: PathLike, overwrite: bool = False) -> None:
        """Writes what `ratesynth fit` would. Only `overwrite` replaces a different file."""
        self._native.save(os.fsencode(path), overwrite)

    @_options.listing(_native.dataset_options)
    def dataset(self, users: Any = None, **options: Any) -> Dataset:
        """The users that `ratesynth generate` would write, drawn as they are read.

        Its flags are the options: `--test-fraction 0.2` is `test_fraction=0.2`.
        """
        texts = _options.encoded("dataset", {"users": users, **options}, _native.dataset_options)
        return _draw(self, texts)

    def __reduce__(self) -> Tuple[Any, ...]:
        with tempfile.TemporaryDirectory() as folder:
            self.save(os.path.join(folder, "model.h5"))
            with open(os.path.join(folder, "model.h5"), "rb") as file:
                return _unpickle, (file.read(),)


def _draw(model: Model, options: Dict[str, bytes]) -> Dataset:
    return Dataset._drawn(model._native.source(options), (_draw, (model, options)))


def _unpickle(contents: bytes) -> Model:
    with tempfile.NamedTemporaryFile() as file:
        file.write(contents)
        file.flush()
        return Model(_native.load(os.fsencode(file.name), False))


def load(path: PathLike) -> Model:
    """Reads and checks a file of `Model.save` or of `ratesynth fit`."""
    os.stat(path)
    return Model(_native.load(os.fsencode(path), True))


@_options.listing(_native.fit_options)
def fit(ratings: Any, **options: Any) -> Model:
    """Learns the model that `ratesynth fit` would, on one core.

    `ratings` is a path or a list of paths, a pandas DataFrame with a row for each rating, or a
    SciPy sparse matrix of users by items. The command's flags are the options: `--keep-ratings` is
    `keep_ratings=True`.
    """
    texts = _options.encoded("fit", options, _native.fit_options)
    if sparse.issparse(ratings):
        for name in ("keep_order", "keep_repeats", "keep_times"):
            if options.get(name):
                raise OptionError(f"{name} needs events, and a matrix has none: pass a DataFrame")
        return Model(_native.fit([b"the matrix"], _tables.of_matrix(ratings), texts))
    if hasattr(ratings, "reset_index") and hasattr(ratings, "columns"):
        is_pivot = options.get("layout") == "matrix" and texts.pop("layout")
        columns = _tables.of_pivot(ratings) if is_pivot else _tables.of_frame(ratings)
        return Model(_native.fit([b"the DataFrame"], columns, texts))

    paths = list(ratings) if isinstance(ratings, (list, tuple)) else [ratings]
    if not paths or not all(isinstance(path, PATHS) for path in paths):
        raise TypeError("ratings must be a path, a list of paths, a pandas DataFrame or a SciPy "
                        f"sparse matrix, not this {type(ratings).__name__}")
    for path in paths:
        os.stat(path)
    return Model(_native.fit([os.fsencode(path) for path in paths], None, texts))
