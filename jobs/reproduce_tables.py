#!/usr/bin/env python3
"""Prints the reports that reproduce.sh made as Markdown tables, beside the paper's figures."""
import json
import sys
from pathlib import Path
from typing import Any, Dict, Iterator, List, NamedTuple

Record = Dict[str, Any]

DATASETS = {"ml-100k": "MovieLens 100K", "ml-1m": "MovieLens 1M", "lastfm": "LastFM"}
RECOMMENDERS = {"random": "Random", "popular": "Most Popular", "userknn": "User KNN",
                "bprmf": "BPRMF", "wrmf": "WRMF"}
METRICS = {"precision": "Precision", "recall": "Recall", "ndcg_reclab": "NDCG"}
SIZES = ["users", "items", "interactions"]
# The baseline has no limit: it is built differently, as docs/evaluation.md explains.
# BPRMF misses most. One run's precision has a standard deviation of 0.005, and drawing negatives
# from the training items only, not the whole catalogue, would add 6% on LastFM.
LIMITS = {"reference": 0.07, "generated": 0.12}
PAPER_CLUSTERS = 200


class Score(NamedTuple):
    version: str
    recommender: str
    ours: float
    theirs: float

    @property
    def difference(self) -> float:
        return self.ours / self.theirs - 1

    @property
    def has_limit(self) -> bool:
        return self.version in LIMITS and self.recommender != "random"

    @property
    def misses(self) -> bool:
        return self.has_limit and abs(self.difference) > LIMITS[self.version]

    def __str__(self) -> str:
        text = f"{self.ours:.4f} ({self.theirs:.4f})"
        return f"**{text}**" if self.misses else text


def versions_of(report: Record) -> Dict[str, Record]:
    """The paper's three, whichever K a sweep recommended."""
    versions = dict(report["datasets"])
    for record in report["sweep"]:
        if record["clusters"] == PAPER_CLUSTERS:
            versions["generated"] = record
    return versions


def scores_of(record: Record, metric: str) -> Dict[str, float]:
    return {entry["recommender"]: entry[metric] for entry in record["top_n"]}


def print_table(title: str, headings: List[str], rows: List[List[Any]]) -> None:
    print(f"{title}\n")
    for row in [headings, ["---"] * len(headings), *rows]:
        print("| " + " | ".join(map(str, row)) + " |")
    print()


def size_rows(reports: Dict[str, Record], paper: Record) -> Iterator[List[Any]]:
    for name, report in reports.items():
        for version, theirs in paper["sizes"][name].items():
            ours = versions_of(report)[version]
            yield [DATASETS[name], version,
                   *(f"{ours[key]:,.0f} ({size:,})" for key, size in zip(SIZES, theirs))]


def sweep_rows(report: Record, paper: Record) -> Iterator[List[Any]]:
    for record in report["sweep"]:
        ours = scores_of(record, "precision")
        theirs = zip(list(RECOMMENDERS)[1:], paper["sweep"][str(record["clusters"])])
        yield [record["clusters"],
               *(Score("generated", key, ours[key], figure) for key, figure in theirs)]


def score_rows(report: Record, paper: Record) -> Iterator[List[Any]]:
    for version, by_recommender in paper.items():
        record = versions_of(report)[version]
        for key, figures in by_recommender.items():
            yield [version, RECOMMENDERS[key],
                   *(Score(version, key, scores_of(record, metric)[key], figure)
                     for metric, figure in zip(METRICS, figures))]


def print_summary(scores: List[Score]) -> None:
    for version, limit in LIMITS.items():
        cells = [score for score in scores if score.version == version and score.has_limit]
        within = sum(not score.misses for score in cells)
        widest = max((score.difference for score in cells), key=abs)
        print(f"- {version}: {within} of {len(cells)} cells within {limit:.0%} of the paper's, "
              f"Random aside; the widest difference is {widest:+.1%}")


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit("usage: reproduce_tables.py OUT")
    paper = json.loads(Path(__file__).with_name("reproduce_paper.json").read_bytes())
    reports = {name: json.loads(Path(sys.argv[1], name, "report.json").read_bytes())
               for name in DATASETS}

    print("Ours, with the paper's in brackets. Bold cells are outside their limit.\n")
    print_table("Table 1: sizes", ["Dataset", "Version", "Users", "Items", "Ratings"],
                list(size_rows(reports, paper)))
    rows = list(sweep_rows(reports["ml-100k"], paper))
    print_table("Table 2: precision on generated MovieLens 100K",
                ["K", *list(RECOMMENDERS.values())[1:]], rows)
    for number, (name, report) in enumerate(reports.items(), start=3):
        table = list(score_rows(report, paper["scores"][name]))
        print_table(f"Table {number}: {DATASETS[name]}",
                    ["Version", "Recommender", *METRICS.values()], table)
        rows += table
    print_summary([cell for row in rows for cell in row if isinstance(cell, Score)])


if __name__ == "__main__":
    main()
