"""Audit papers with known truth, and print how often the audit is right. Exit 1 if a rate falls short."""

import argparse
import json
import shutil
from concurrent.futures import ProcessPoolExecutor
from dataclasses import asdict
from functools import partial
from pathlib import Path

from benchmarks.calibration.authors import AUTHORS, FAMILIES, HABITS
from benchmarks.calibration.checks import TOPICS
from benchmarks.calibration.conventions import COMMON
from benchmarks.calibration.errors import ERRORS, FALSE_STATEMENT, FAR_OFF, INFLATED_RMSE
from benchmarks.calibration.fitters import FITTERS
from benchmarks.calibration.rates import Judgement, all_limits_are_met, breakdowns, rate_tables
from benchmarks.calibration.runner import examine
from benchmarks.calibration.study import KINDS

FILTERS = {
    "author": AUTHORS,
    "family": FAMILIES,
    "kind": list(KINDS),
    "topic": list(TOPICS),
    "flaw": [
        *HABITS,
        *(convention.name for convention in COMMON),
        *ERRORS,
        FALSE_STATEMENT,
        FAR_OFF,
        INFLATED_RMSE,
    ],
}
FEATURES = ["topic", "kind", "flaw", "digits", "species"]
ENOUGH_SEEDS = 1800  # for 5,000 honest claims, with both fitters


def seed_range(text: str) -> range:
    first, _, end = text.partition(":")
    seeds = range(int(first), int(end or int(first) + 1))
    if not seeds or seeds.start < 0:
        raise ValueError(text)
    return seeds


def parser() -> argparse.ArgumentParser:
    options = argparse.ArgumentParser(prog="python -m benchmarks.calibration", description=__doc__)
    add = options.add_argument
    add("--seeds", type=seed_range, default=range(ENOUGH_SEEDS), help="FIRST:END, without END; or one seed")
    add("--processes", type=int, default=1)
    for name, choices in FILTERS.items():
        add(f"--{name}", nargs="+", choices=choices, help="judge only these")
    add("--fitter", nargs="+", choices=FITTERS, default=["scipy"], help="what market papers are fitted with")
    add("--by", nargs="*", choices=FEATURES, default=[], help="also count the verdicts by these")
    add(
        "--keep",
        type=Path,
        metavar="FOLDER",
        help="write each paper with a misjudged or undecided claim here",
    )
    add("--json", type=Path, metavar="FILE", help="write each claim's truth and verdict here, one a line")
    add("--audit-seed", type=int, default=0, help="the audit's own seed")
    return options


def judge(options: argparse.Namespace) -> list[Judgement]:
    filters = {name: getattr(options, name) for name in [*FILTERS, "fitter"]}
    work = partial(examine, filters=filters, folder=options.keep, audit_seed=options.audit_seed)
    if options.processes <= 1:
        return [judgement for seed in options.seeds for judgement in work(seed)]
    with ProcessPoolExecutor(options.processes) as pool:
        return [judgement for paper in pool.map(work, options.seeds) for judgement in paper]


def main(arguments: list[str] | None = None) -> int:
    options = parser().parse_args(arguments)
    if "r" in options.fitter and not shutil.which("Rscript"):
        parser().error("--fitter r needs Rscript, with the package jsonlite")
    judgements = judge(options)
    if not judgements:
        parser().error("no claim of these seeds passes the filters")
    print(*breakdowns(judgements, options.by), *rate_tables(judgements), sep="\n")
    print(
        f"The audit took {sum(judgement.seconds for judgement in judgements):.0f} seconds of processor time."
    )
    if options.json:
        lines = [json.dumps(asdict(one) | {"shortfall": one.shortfall}) + "\n" for one in judgements]
        options.json.write_text("".join(lines), "utf-8")
    return 0 if all_limits_are_met(judgements) else 1


if __name__ == "__main__":
    raise SystemExit(main())
