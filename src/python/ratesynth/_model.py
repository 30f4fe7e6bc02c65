"""Fitting, saving, loading, generating and evaluating."""

import json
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
    user_columns: Dict[str, str]
    item_columns: Dict[str, str]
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

    @_options.listing(_native.generate_options)
    def generate(self, out: PathLike, users: Any = None, **options: Any) -> Any:
        """Writes or resumes the folder that `ratesynth generate` would, on one core.

        It returns that `Dataset`, or None while other parts are missing. With `dry_run` it writes
        nothing, and returns the forecast as a dict.
        """
        options.update(out=out, users=users)
        texts = _options.encoded("generate", options, _native.generate_options)
        if texts.get("dry_run") in (b"yes", b"true"):
            return json.loads(self._native.generate(texts, True))
        return Dataset(out) if self._native.generate(texts, False) else None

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


def _inputs(
    caller: str, ratings: Any, options: Dict[str, Any], known: Dict[str, str]
) -> Tuple[_native.Inputs, Dict[str, bytes]]:
    """Tables in memory go in place of files, whose names then serve only in messages."""
    tables = {}
    if sparse.issparse(ratings):
        for name in ("keep_order", "keep_repeats", "keep_times", "keep_columns"):
            if options.get(name):
                raise OptionError(f"{name} needs events, and a matrix has none: pass a DataFrame")
        paths, tables["ratings"] = ["the matrix"], _tables.of_matrix(ratings)
    elif _tables.is_frame(ratings):
        is_pivot = options.get("layout") == "matrix" and options.pop("layout")
        tables["ratings"] = _tables.of_pivot(ratings) if is_pivot else _tables.of_frame(ratings)
        paths = ["the DataFrame"]
    else:
        paths = list(ratings) if isinstance(ratings, (list, tuple)) else [ratings]
        if not paths or not all(isinstance(path, PATHS) for path in paths):
            raise TypeError("ratings must be a path, a list of paths, a pandas DataFrame or a "
                            f"SciPy sparse matrix, not this {type(ratings).__name__}")
        for path in paths:
            os.stat(path)
    for name in ("user_table", "item_table"):
        if _tables.is_frame(options.get(name)):
            tables[name], options[name] = _tables.of_frame(options[name]), f"the {name} DataFrame"
        elif options.get(name) is not None:
            os.stat(options[name])
    texts = _options.encoded(caller, options, known)
    return _native.Inputs([os.fsencode(path) for path in paths], tables), texts


@_options.listing(_native.fit_options)
def fit(ratings: Any, **options: Any) -> Model:
    """Learns the model that `ratesynth fit` would, on one core.

    `ratings` is a path or a list of paths, a pandas DataFrame with a row for each rating, or a
    SciPy sparse matrix of users by items. The command's flags are the options: `--keep-ratings` is
    `keep_ratings=True`. `user_table` and `item_table` may be DataFrames too.
    """
    return Model(_native.fit(*_inputs("fit", ratings, options, _native.fit_options)))


@_options.listing(_native.evaluate_options)
def evaluate(ratings: Any, out: Optional[PathLike] = None, **options: Any) -> Dict[str, Any]:
    """The report.json of `ratesynth evaluate`, on one core. It takes what `fit` takes.

    With `out`, the report is also kept in that folder, with its page.
    """
    with tempfile.TemporaryDirectory() as scratch:
        options["out"] = folder = scratch if out is None else out
        _native.evaluate(*_inputs("evaluate", ratings, options, _native.evaluate_options))
        with open(os.path.join(folder, "report.json"), encoding="utf-8") as file:
            return dict(json.load(file))
