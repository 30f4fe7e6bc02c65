#!/usr/bin/env python3
"""Trains a recommender on a ratesynth dataset or model with DistributedDataParallel, and reports
its recall and NDCG on the held-out items beside those of Most Popular.

The autoencoder learns from each user's set of items, SASRec from their order, and the two towers
also from attributes and kept columns. None grows with the number of users. Start one process, or
several with srun, mpirun or torchrun.

A model's users are drawn as they are needed. It takes --users and the other flags of `ratesynth
generate`, with --data-seed for its --seed, and by default holds out one item of each user.
"""

import argparse
import itertools
import json
import os
import socket
import sys
import time
from pathlib import Path
from typing import Any, Dict, Optional, Tuple

import torch
import torch.distributed as distributed
from torch.nn.parallel import DistributedDataParallel

from ratesynth_torch import Rows, UserBatches, keyed_number
from train_checkpoint import Checkpoint
from train_models import Autoencoder, SasRec
from train_sources import Shuffled, generate_options, is_model, open_users
from train_towers import MOST_CLASSES, TwoTower

# The rank and the number of ranks: torchrun, Open MPI, MPICH, srun.
LAUNCHER_VARIABLES = (
    ("RANK", "WORLD_SIZE"),
    ("OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"),
    ("PMI_RANK", "PMI_SIZE"),
    ("SLURM_PROCID", "SLURM_STEP_NUM_TASKS"),
)
# What tells one of Open MPI's jobs from another, in versions 5 and 4.
JOB_VARIABLES = ("PMIX_NAMESPACE", "OMPI_MCA_ess_base_jobid")
MAX_SCORES_AT_ONCE = 1 << 24
SECONDS_BETWEEN_REPORTS = 30
SECONDS_TO_MEET = 300


def positive(text: str) -> int:
    """A count, which may end in K, M, B or T like those of ratesynth."""
    power = "KMBT".find(text[-1:].upper()) + 1
    value = round(float(text[:-1]) * 1000**power) if power else int(text)
    if value < 1:
        raise ValueError(text)
    return value


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__,
        formatter_class=argparse.ArgumentDefaultsHelpFormatter,
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("dataset", type=Path,
        help="a dataset folder with held-out items, a model, or for sasrec a CSV of real events")
    add("--model", choices=["autoencoder", "sasrec", "two-tower"], default="autoencoder",
        help="what to train")
    add("--history", type=positive, default=20, help="the latest events that a model looks at")
    add("--shuffle", action="store_true", help="take each user's order away from sasrec")
    add("--ids-only", action="store_const", const=True,
        help="take attributes and kept columns away from two-tower")
    add("--out", type=Path, help="a folder for metrics.json and model.pt")
    add("--users", type=positive, help="train on only the first so many users")
    add("--epochs", type=positive, default=1, help="passes over the users")
    add("--steps", type=positive, help="stop after so many steps in all")
    add("--checkpoint-steps", type=positive,
        help="save to --out after every so many steps, and go on from what is saved there")
    add("--shuffle-batches", action="store_true", help="take other batches in each epoch")
    add("--data-seed", help="the seed of a model's users; by default that of ratesynth generate")
    add("--batch-users", type=positive, default=256, help="users a step on each rank")
    add("--factors", type=positive, default=64, help="the length of an item's vectors")
    add("--learning-rate", type=float, default=0.01, help="for Adam")
    add("--test-users", type=positive, default=10000, help="users on whom the scores are measured")
    add("--top", type=positive, default=argparse.SUPPRESS,
        help="the length of a list of recommendations (default: 20, or 10 for sasrec)")
    add("--workers", type=int, default=0, help="DataLoader processes for each rank")
    add("--seed", type=int, default=1, help="for the weights, dropout, negatives and batches")
    add("--rendezvous", help="PyTorch's init_method, such as file:///SHARED/NEW; by default "
        "MASTER_ADDR, or under Open MPI a file in --out or else the current folder")
    arguments, others = parser.parse_known_args()
    from_model = is_model(arguments.dataset)
    if arguments.data_seed:
        others.append(f"--seed={arguments.data_seed}")
    if others and not from_model:
        parser.error(f"unrecognized arguments, which need a model: {' '.join(others)}")
    try:
        arguments.generating = generate_options(others)
    except ValueError as error:
        parser.error(str(error))
    if arguments.checkpoint_steps and not arguments.out:
        parser.error("--checkpoint-steps needs --out")
    sequential = arguments.model == "sasrec"
    if not sequential and (arguments.shuffle or arguments.dataset.is_file() and not from_model):
        parser.error("--shuffle and a file of real events need --model sasrec")
    if arguments.ids_only and arguments.model != "two-tower":
        parser.error("--ids-only needs --model two-tower")
    arguments.top = getattr(arguments, "top", 10 if sequential else 20)
    arguments.sequence_length = arguments.history + 1 if sequential else None
    return arguments


def open_source(arguments: argparse.Namespace) -> Any:
    source = open_users(arguments.dataset, arguments.users, arguments.generating)
    if not source.has_split:
        raise ValueError("make the dataset with --leave-one-out, --test-fraction or --test-after")
    if arguments.sequence_length and not source.has_order:
        raise ValueError("--model sasrec needs a model fitted with --keep-times or --keep-order")
    if arguments.model == "two-tower" and source.has_order:
        arguments.sequence_length = arguments.history
    return Shuffled(source, arguments.seed) if arguments.shuffle else source


def claim_device(store: distributed.Store) -> torch.device:
    """Ranks count themselves on each node, since not every launcher numbers them there, and the
    batch script's own SLURM_LOCALID of 0 reaches all that mpirun starts."""
    if not torch.cuda.is_available():
        return torch.device("cpu")
    arrival = store.add(f"ranks on {socket.gethostname()}", 1) - 1
    return torch.device("cuda", arrival % torch.cuda.device_count())


def meet_through(folder: Path, rank: int, ranks: int) -> distributed.Store:
    """mpirun does not say where rank 0 is, so that rank leaves its address in a shared folder."""
    jobs = [os.environ[name] for name in JOB_VARIABLES if name in os.environ]
    if not jobs:
        sys.exit("error: the ranks cannot find each other; set MASTER_ADDR and MASTER_PORT to "
                 "rank 0's host and a free port, or give --rendezvous")
    note = folder / f".rank-0-of-{keyed_number(*os.fsencode(jobs[0])):x}"
    if rank == 0:
        store = distributed.TCPStore(socket.gethostname(), 0, ranks, True, wait_for_workers=False)
        note.with_suffix(".part").write_text(f"{socket.gethostname()} {store.port}")
        note.with_suffix(".part").replace(note)
        store.wait([f"rank {other} has come" for other in range(1, ranks)])
        note.unlink()
        return store
    deadline = time.monotonic() + SECONDS_TO_MEET
    while not note.exists():
        if time.monotonic() > deadline:
            sys.exit(f"error: rank 0 left no address in {folder.resolve()}; do all nodes share it?")
        time.sleep(0.1)
    host, port = note.read_text().split()
    store = distributed.TCPStore(host, int(port), ranks)
    store.set(f"rank {rank} has come", "")
    return store


def join_ranks(rendezvous: Optional[str], folder: Path) -> torch.device:
    rank, ranks = 0, 1
    for rank_name, ranks_name in LAUNCHER_VARIABLES:
        if rank_name in os.environ and ranks_name in os.environ:
            rank, ranks = int(os.environ[rank_name]), int(os.environ[ranks_name])
            break

    store: distributed.Store = distributed.HashStore()
    if ranks > 1 and (rendezvous or "MASTER_ADDR" in os.environ):
        store, _, _ = next(distributed.rendezvous(rendezvous or "env://", rank, ranks))
    elif ranks > 1:
        store = meet_through(folder, rank, ranks)
    device = claim_device(store)
    if device.type == "cuda":
        torch.cuda.set_device(device)
    backend = "nccl" if device.type == "cuda" else "gloo"
    distributed.init_process_group(backend, store=store, rank=rank, world_size=ranks)
    return device


def on_device(part: Any, device: torch.device) -> Any:
    """A batch, or a part of one."""
    if isinstance(part, tuple):
        return type(part)(*(on_device(field, device) for field in part))
    if isinstance(part, dict):
        return {name: on_device(field, device) for name, field in part.items()}
    return None if part is None else part.to(device)


def report(message: str) -> None:
    if distributed.get_rank() == 0:
        print(message, file=sys.stderr, flush=True)


def train(
    model: torch.nn.Module, batches: UserBatches, arguments: argparse.Namespace
) -> Tuple[torch.Tensor, int]:
    """Collective. Returns how often each item was seen, which is all Most Popular needs, and the
    number of steps."""
    device = next(model.parameters()).device
    optimizer = torch.optim.Adam(model.parameters(), lr=arguments.learning_rate)
    counts = torch.zeros(batches.dataset.items, dtype=torch.int64, device=device)
    checkpoint = Checkpoint(arguments, counts, model=model, optimizer=optimizer, batches=batches)
    done = checkpoint.resume() if arguments.checkpoint_steps else 0
    if done:
        report(f"resuming after step {done}")
    steps = min(arguments.epochs * len(batches), arguments.steps or sys.maxsize)
    replica = DistributedDataParallel(
        model, device_ids=[device] if device.type == "cuda" else None, broadcast_buffers=False
    )
    last_report = time.monotonic()
    while done < steps:
        epoch, taken = divmod(done, len(batches))
        batches.set_epoch(epoch)
        loader = itertools.islice(batches.loader(num_workers=arguments.workers), steps - done)
        for step, batch in enumerate(loader, taken + 1):
            # A run that was resumed then draws what an unbroken one does.
            torch.manual_seed(keyed_number(arguments.seed, distributed.get_rank(), done) % 2**63)
            batch = on_device(batch, device)
            items = model.seen(batch.train).items
            counts.index_add_(0, items, torch.ones_like(items))
            optimizer.zero_grad()
            loss = replica(batch)
            loss.backward()
            optimizer.step()
            done += 1
            if checkpoint.is_due(done, steps):
                checkpoint.save(done)
            is_last = step == len(batches) or done == steps
            if is_last or time.monotonic() - last_report > SECONDS_BETWEEN_REPORTS:
                report(f"epoch {epoch + 1}, step {step} of {len(batches)}: loss {loss.item():.3f}")
                last_report = time.monotonic()
    distributed.all_reduce(counts)
    return counts, done


def score_sums(
    scores: torch.Tensor, seen: Optional[Rows], wanted: Rows, top: int
) -> torch.Tensor:
    """The recall and the NDCG of each user's best `top` items but those `seen`, summed."""
    if seen is not None:
        scores[seen.owners(), seen.items] = -torch.inf
    best = scores.topk(min(top, scores.shape[1])).indices
    owners = wanted.owners()
    hits = best[owners] == wanted.items[:, None]
    counts = wanted.offsets.diff()[owners]
    gains = 1 / torch.arange(2.0, best.shape[1] + 2, device=scores.device).log2()
    ideal = gains.cumsum(dim=0)[counts.clamp(max=len(gains)) - 1]
    recall, ndcg = hits.sum(dim=1) / counts, (hits * gains).sum(dim=1) / ideal
    return torch.stack([recall.sum(), ndcg.sum()])


def measure(
    model: torch.nn.Module, counts: torch.Tensor, source: Any, arguments: argparse.Namespace
) -> Tuple[Dict[str, Any], int]:
    """Collective. The scores of the model and of Most Popular, and how many users they are over."""
    model.eval()
    batch_users = max(1, min(1024, MAX_SCORES_AT_ONCE // source.items))
    length = arguments.sequence_length
    sums = torch.zeros(5, dtype=torch.float64, device=counts.device)
    tasks = getattr(model, "tasks", [])
    task_counts = counts.new_zeros(len(tasks), 1 + MOST_CLASSES)
    for batch in UserBatches(
        source, batch_users, arguments.test_users, with_test=True, sequence_length=length
    ):
        batch = on_device(batch, sums.device)
        wanted = model.wanted(batch.test)
        # Where users return to items, the next event may be one of those.
        seen = None if length and source.has_repeats else model.seen(batch.train)
        popularity = counts.float().repeat(len(batch.users), 1)
        with torch.no_grad():
            sums[0:2] += score_sums(model.scores(batch), seen, wanted, arguments.top)
            if tasks:
                task_counts += model.task_counts(batch)
        sums[2:4] += score_sums(popularity, seen, wanted, arguments.top)
        sums[4] += (wanted.offsets.diff() > 0).sum()
    distributed.all_reduce(sums)
    *totals, users = sums.tolist()
    names = ["recall", "ndcg", "popular_recall", "popular_ndcg"]
    scores: Dict[str, Any] = {name: total / max(users, 1) for name, total in zip(names, totals)}
    if tasks:
        distributed.all_reduce(task_counts)
        scores["tasks"] = {
            name: {"accuracy": right / max(sum(classes), 1),
                   "commonest_share": max(classes) / max(sum(classes), 1)}
            for name, (right, *classes) in zip(tasks, task_counts.tolist())
        }
    return scores, int(users)


def save(model: torch.nn.Module, metrics: str, folder: Path) -> None:
    """A job that is killed meanwhile leaves the earlier files whole."""
    torch.save(model.state_dict(), folder / "model.pt.part")
    (folder / "metrics.json.part").write_text(metrics + "\n")
    for name in ("model.pt", "metrics.json"):
        (folder / f"{name}.part").replace(folder / name)


def main() -> None:
    arguments = parse_arguments()
    try:
        source = open_source(arguments)
        if arguments.out:
            arguments.out.mkdir(parents=True, exist_ok=True)
    except (OSError, EOFError, ValueError, RuntimeError, ImportError) as error:
        sys.exit(f"error: {error}")

    device = join_ranks(arguments.rendezvous, arguments.out or Path())
    # DistributedDataParallel gives every rank the weights of rank 0.
    torch.manual_seed(arguments.seed + distributed.get_rank())
    if arguments.model == "two-tower":
        model = TwoTower(source, arguments.factors, arguments.ids_only).to(device)
    elif arguments.model == "sasrec":
        model = SasRec(source.items, arguments.factors, arguments.history).to(device)
    else:
        model = Autoencoder(source.items, arguments.factors).to(device)
    batches = UserBatches(
        source, arguments.batch_users, arguments.users, sequence_length=arguments.sequence_length,
        shuffle=arguments.shuffle_batches, seed=arguments.seed
    )
    start = time.monotonic()
    counts, steps = train(model, batches, arguments)
    seconds = time.monotonic() - start
    scores, test_users = measure(model, counts, source, arguments)

    if distributed.get_rank() == 0:
        facts = {
            "model": arguments.model,
            "ranks": distributed.get_world_size(),
            "users": batches.users,
            "steps": steps,
            "seconds": round(seconds, 2),
            "test_users": test_users,
            "top": arguments.top,
        }
        metrics = json.dumps({**facts, **scores}, indent=2)
        print(metrics, flush=True)
        if arguments.out:
            save(model, metrics, arguments.out)
    # Under SLURM_WAIT, the first task to end starts the clock for killing the one that saves.
    distributed.barrier(device_ids=[device.index] if device.type == "cuda" else None)
    distributed.destroy_process_group()


if __name__ == "__main__":
    main()
