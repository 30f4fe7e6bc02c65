"""What lets a stopped run of train.py go on."""

import argparse
import sys
from typing import Any

import torch
import torch.distributed as distributed

# Every other flag decides what is learnt.
FREE_FLAGS = {"dataset", "out", "epochs", "steps", "checkpoint_steps", "workers", "rendezvous",
              "test_users", "top"}


class Checkpoint:
    """`counts` is this rank's share of a sum. Each of `parts` has a `state_dict`, equal on all."""

    def __init__(self, arguments: argparse.Namespace, counts: torch.Tensor, **parts: Any) -> None:
        self._arguments, self._counts, self._parts = arguments, counts, parts
        self._settings = {f"--{name.replace('_', '-')}": value
                          for name, value in vars(arguments).items() if name not in FREE_FLAGS}
        self._settings["other flags"] = self._settings.pop("--generating")
        self._settings["the source"] = str(arguments.dataset.resolve())
        self._settings["ranks"] = distributed.get_world_size()

    def is_due(self, done: int, steps: int) -> bool:
        every = self._arguments.checkpoint_steps
        return every is not None and (done % every == 0 or done == steps)

    def save(self, done: int) -> None:
        """Collective. A job that is killed meanwhile leaves the earlier file whole."""
        counts = self._counts.clone()
        distributed.all_reduce(counts)
        if distributed.get_rank() == 0:
            states = {name: part.state_dict() for name, part in self._parts.items()}
            pending = self._arguments.out / "checkpoint.pt.part"
            torch.save({"done": done, "counts": counts, "settings": self._settings, **states},
                       pending)
            pending.replace(pending.with_suffix(""))

    def resume(self) -> int:
        """Returns the number of steps that were done."""
        path = self._arguments.out / "checkpoint.pt"
        if not path.exists():
            return 0
        saved = torch.load(path, map_location="cpu")
        for name, value in self._settings.items():
            if saved["settings"].get(name) != value:
                sys.exit(f"error: {path} was saved with {name} {saved['settings'].get(name)}, "
                         f"not {value}; remove it, or give another --out")
        for name, part in self._parts.items():
            part.load_state_dict(saved[name])
        if distributed.get_rank() == 0:
            self._counts.copy_(saved["counts"])
        return saved["done"]
