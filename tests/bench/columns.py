#!/usr/bin/python3
"""How real the kept columns and the users' attributes are, and what they cost.

They are measured here with pandas and scikit-learn, apart from `ratesynth evaluate`. Exits with 1
if a target is missed.
"""
import hashlib
import subprocess
import tempfile
import time
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.sparse import csr_matrix
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from realism import Trial, run_trials
from workbench import Workbench

DESKDROP = "deskdrop/interactions.csv.gz"
DESKDROP_FLAGS = ("--columns", "personId,contentId", "--keep-times", "--keep-repeats")
TIMED_USERS = 400_000


def joined(folder: Path, stem: str) -> pd.DataFrame:
    return pd.concat(map(pd.read_csv, sorted(folder.glob(f"{stem}-*.csv"))), ignore_index=True)


def in_first_half(users: pd.Series, seed: int) -> pd.Series:
    everyone = np.random.default_rng(seed).permutation(np.unique(users))
    return users.isin(everyone[:len(everyone) // 2])


def total_variation(one: pd.Series, other: pd.Series) -> float:
    shares = [values.astype(str).value_counts(normalize=True) for values in (one, other)]
    return float(shares[0].sub(shares[1], fill_value=0).abs().sum() / 2)


def steps(log: pd.DataFrame) -> pd.Series:
    """Each event's type, that of the user's next, and whether that is of the same item."""
    following = log.shift(-1, fill_value=-1)
    named = (log["eventType"] + ">" + following["eventType"].astype(str)
             + (following["item"] == log["item"]).astype(str))
    return named[following["user"] == log["user"]]


def also_viewed(log: pd.DataFrame, kind: str) -> float:
    has = pd.get_dummies(log["eventType"]).groupby([log["user"], log["item"]]).max()
    return float(has["VIEW"][has[kind] > 0].mean()) if kind in has else 0


def judge_types(trial: Trial) -> None:
    """At five times the users."""
    path = trial.bench.data / DESKDROP
    real = pd.read_csv(path).rename(columns={"personId": "user", "contentId": "item"})
    real = real.sort_values(["user", "timestamp"], kind="stable")
    made = joined(trial.run(path, *DESKDROP_FLAGS, "--keep-columns", "eventType", "--users", "5x",
                            "--format", "csv"), "shard")
    chosen = in_first_half(real["user"], trial.seed)
    halves = real[chosen], real[~chosen]
    for name, values, most in (("types", lambda log: log["eventType"], 0.02),
                               ("steps", steps, 0.08)):
        trial.report(f"variation of {name}, halves {total_variation(*map(values, halves)):.3f}",
                     total_variation(values(real), values(made)), most=most)
    for kind, share in real["eventType"].value_counts(normalize=True).drop("VIEW").items():
        wanted, margin = also_viewed(real, kind), 0.08 if share >= 0.02 else np.inf
        trial.report(f"{kind} also viewed, less the real {wanted:.3f}",
                     also_viewed(made, kind) - wanted, -margin, margin)
    for name in ("user", "item"):
        def spread(log: pd.DataFrame) -> float:
            rates = (log["eventType"] != "VIEW").groupby(log[name]).agg(["mean", "size"])
            return float(rates["mean"][rates["size"] >= 30].std())

        first = made[made["user"] < real["user"].nunique()]
        trial.report(f"spread of {name}s' rates, to the real", spread(first) / spread(real))


def judge_attributes(trial: Trial, threshold: int) -> None:
    """A half of ML-100K at ten times the users. As many again are drawn, to test on."""
    folder = trial.bench.data / "ml-100k"
    log = pd.read_csv(folder / "u.data", sep="\t", names=["user", "item", "rating", "timestamp"])
    log = log[log["rating"] > threshold][["user", "item"]]
    people = pd.read_csv(folder / "ml-100k.user", sep="\t", index_col=0)
    people = people.rename(columns=lambda name: name.partition(":")[0])
    chosen = in_first_half(log["user"], trial.seed)
    reference = trial.bench.disk / "half.csv"
    log[chosen].to_csv(reference, index=False)
    count = log["user"][chosen].nunique()
    dataset = trial.run(reference, "--user-table", folder / "ml-100k.user", "--users", 20 * count,
                        "--format", "csv")
    made, made_people = joined(dataset, "shard"), joined(dataset, "users").set_index("user")
    made["item"] = trial.real_ids()[made["item"]]

    def examples(pairs: pd.DataFrame, table: pd.DataFrame) -> tuple[csr_matrix, pd.Series]:
        rows, users = pd.factorize(pairs["user"])
        shape = (len(users), log["item"].max() + 1)
        return (csr_matrix((np.ones(len(rows)), (rows, pairs["item"])), shape),
                table["gender"][users] == "F")

    def auc(training: tuple[csr_matrix, pd.Series], test: tuple[csr_matrix, pd.Series]) -> float:
        model = LogisticRegression(C=0.05, max_iter=1000).fit(*training)
        return float(roc_auc_score(test[1], model.decision_function(test[0])))

    outsiders = examples(log[~chosen], people)
    fresh = examples(made[made["user"] >= 10 * count], made_people)
    real_auc = auc(examples(log[chosen], people), outsiders)
    print(f"  the real AUC is {real_auc:.3f}")
    for scale, least, margin in ((10, 0.85, 0.06), (1, -np.inf, np.inf)):
        training = examples(made[made["user"] < scale * count], made_people)
        trial.report(f"trained on {scale}x: margin kept on real users",
                     (auc(training, outsiders) - 0.5) / (real_auc - 0.5), least)
        trial.report(f"trained on {scale}x: AUC on synthetic, less the real",
                     auc(training, fresh) - real_auc, -margin, margin)

    tables = [people.loc[log["user"][chosen].unique()], made_people.iloc[:10 * count]]
    tables = [table.assign(age=pd.to_numeric(table["age"], errors="coerce").astype(float))
              for table in tables]
    tables = [table.assign(decade=table["age"] // 10) for table in tables]
    for name, most in (("gender", 0.05), ("occupation", 0.05), ("decade", 0.05), ("age", np.inf)):
        trial.report(f"variation of {name}", total_variation(*(table[name] for table in tables)),
                     most=most)
    real_ages, made_ages = (table.groupby("occupation")["age"].mean() for table in tables)
    trial.report("correlation of occupations' mean ages", real_ages.corr(made_ages))
    trial.report("postcodes published", int("zip_code" in made_people), 0, 0)


def write_people(users: np.ndarray, path: Path, seed: int) -> None:
    """Five made-up attributes, since Deskdrop has none."""
    draw, count = np.random.default_rng(seed), len(users)
    pd.DataFrame({"user": users, "gender": draw.choice(list("FM"), count),
                  "office": draw.choice(list("ABCDEFGH"), count),
                  "team": draw.choice([f"team {number}" for number in range(30)], count),
                  "age": draw.integers(20, 65, count),
                  "score": draw.lognormal(size=count).round(2)}).to_csv(path, index=False)


def digest(folder: Path) -> list[bytes]:
    return [hashlib.sha256(path.read_bytes()).digest() for path in sorted(folder.glob("*.csv"))]


def judge_bytes(trial: Trial, bench: Workbench, model: Path) -> None:
    command = ["generate", str(model), "--users", "100K", "--shard-users", "5K", "--format", "csv"]
    alone, three, killed = (bench.tmpfs / name for name in ("alone", "three", "killed"))
    bench.ratesynth(*command, "--out", alone)
    bench.ratesynth(*command, "--out", three, ranks=3)
    with subprocess.Popen([bench.binary, *command, "--quiet", "--out", killed]) as job:
        while job.poll() is None and not (killed / "shard-00002.csv").exists():
            time.sleep(0.001)
        job.kill()
    trial.report("finished before the kill", (killed / "manifest.json").exists(), 0, 0)
    bench.ratesynth(*command, "--out", killed)
    for name, folder in (("on 3 ranks", three), ("after a kill", killed)):
        trial.report(f"the same bytes {name}", digest(folder) == digest(alone), 1, 1)


def judge_cost(trial: Trial) -> None:
    """Of one column of types and five attributes, on Deskdrop."""
    path, people = trial.bench.data / DESKDROP, trial.bench.disk / "people.csv"
    write_people(pd.read_csv(path)["personId"].unique(), people, trial.seed)
    models = {name: trial.bench.disk / f"{name}.h5" for name in ("whole", "plain")}
    for name, flags in (("whole", ("--keep-columns", "eventType", "--user-table", people)),
                        ("plain", ())):
        trial.bench.ratesynth("fit", path, *DESKDROP_FLAGS, *flags, *trial.flags, "--overwrite",
                              "--out", models[name])
    with tempfile.TemporaryDirectory(dir="/dev/shm") as tmpfs:
        bench = replace(trial.bench, tmpfs=Path(tmpfs), repeats=5, warm=True)

        def rate(model: Path, *flags: str) -> float:
            run, totals = bench.generate(model, TIMED_USERS, *flags)
            return totals["events"] / run.seconds / 1e6

        for form in ("hdf5", "csv"):
            rates = bench.medians({name: partial(rate, model, "--format", form)
                                   for name, model in models.items()})
            trial.report(f"{form} speed, to {rates['plain']:.1f} M/s without them",
                         rates["whole"] / rates["plain"], 0.7)
        small, large = (bench.generate(models["whole"], users)[0].peak_megabytes
                        for users in (TIMED_USERS // 2, 5 * TIMED_USERS))
        trial.report(f"memory at ten times the users, to {small:.0f} MB", large / small, most=1.1)
        judge_bytes(trial, bench, models["whole"])


if __name__ == "__main__":
    raise SystemExit(run_trials(__doc__, {
        "deskdrop": judge_types, "ml-100k": partial(judge_attributes, threshold=0),
        "ml-100k-liked": partial(judge_attributes, threshold=3), "cost": judge_cost}))
