"""Synthetic rating datasets of any size, learnt from a real one.

    model = ratesynth.fit(ratings, method="auto", threshold=3)
    data = model.dataset(users=10**9)      # nothing is written
    data.read(5_000_000, 5_001_000)        # a csr_matrix of those users

`Dataset(folder)` reads what `ratesynth generate` wrote in the same way, and `ratesynth.torch` feeds
either to PyTorch.
"""

import importlib
from types import ModuleType

from ._dataset import Cursor, Dataset, Events
from ._errors import Error, OptionError
from ._model import Model, evaluate, fit, load
from ._native import version as __version__

__all__ = [
    "Cursor", "Dataset", "Error", "Events", "Model", "OptionError", "__version__", "evaluate",
    "fit", "load"
]


def __getattr__(name: str) -> ModuleType:
    # PyTorch is imported only by those who use it.
    if name == "torch":
        return importlib.import_module(".torch", __name__)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
