"""The result of a fit or of a search as files, and as a summary for the terminal."""

import csv
import io
from collections.abc import Sequence
from typing import Any

import numpy as np

from nnlv_ref.report import fit_figures as figures
from nnlv_ref.report import fit_findings as findings
from nnlv_ref.report import fit_words as words
from nnlv_ref.report.fit_words import Result, number, values
from nnlv_ref.report.pages import render
from nnlv_ref.support.files import to_json
from nnlv_ref.support.messages import visible

PANELS = 24  # series that get a figure of their own, and that the page's tables of coefficients hold
DRAWN_SUBJECTS = 12
PRINTED_SERIES = 9  # up to which the terminal shows the interactions
FLAT = 0.05  # of the data's range: a search's winner that moves less has learnt nothing


def fit_files(result: Result) -> dict[str, str]:
    """fit.json, fit.html and forecast.csv."""
    largest = np.argsort(-values(result["start"]), kind="stable")[:PANELS]
    phases = figures.phase_figures(result) if findings.supported(result) else []
    return _files("fit", result, sorted(largest.tolist()), findings=findings, phases=phases)


def _files(command: str, result: Result, shown: Sequence[int], **context: Any) -> dict[str, str]:
    """A command's JSON, its forecast.csv, and its page with a panel for each series that is `shown`."""
    page = render(
        f"{command}.html",
        result=result,
        words=words,
        colour=figures.colour,
        logarithmic=figures.logarithmic(result),
        shown=shown,
        histories=_histories(result),
        panels={k: figures.forecast_figure(result, k) for k in shown},
        **context,
    )
    files = {f"{command}.json": to_json(result), f"{command}.html": page}
    return files | {"forecast.csv": _forecast_csv(result)}


def _histories(result: Result) -> dict[str, str]:
    subjects = result["subjects"]
    if len(subjects) < 2:
        return {"": figures.history_figure(result, 0, result)}
    forecasts = {one["subject"]: one for one in result["by_subject"]}
    drawn = sorted(set(result["observed"]["subject"]))[:DRAWN_SUBJECTS]
    return {subjects[k]: figures.history_figure(result, k, forecasts.get(subjects[k])) for k in drawn}


def _forecast_csv(result: Result) -> str:
    """A row a step, with a first column of subjects if there are several."""
    names = [_as_text(name) for name in result["names"]]
    several = len(result["subjects"]) > 1
    bounds = [f"{name} {end}" for name in names for end in ("lower", "upper")]
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow([*(["subject"] if several else []), "time", *names, *bounds])
    for one in result["by_subject"] if several else [result]:
        whose = [_as_text(one["subject"])] if several else []
        for time, row, *ends in zip(*(one[key] for key in ("forecast_times", "forecast", "lower", "upper"))):
            cells = [*row, *(value for pair in zip(*ends) for value in pair)]
            writer.writerow([*whose, time, *("diverged" if x is None else f"{x:.12g}" for x in cells)])
    # Excel reads other scripts as UTF-8 only after a byte-order mark.
    return ("" if text.getvalue().isascii() else "\ufeff") + text.getvalue()


def _as_text(name: str) -> str:
    """A spreadsheet would run a name that starts like a formula."""
    return visible(f"'{name}" if name.startswith(("=", "+", "-", "@")) else name)


def fit_summary(result: Result) -> str:
    """How the file was read, the model, the end of the forecast, and how far to trust each."""
    model = [
        f"Model (method {result['method']}: {result['description']}).",
        _coefficients(result),
        findings.caveat(result),
        findings.quality(result)[1],
        findings.interactions(result),
        findings.pooling(result),
        findings.determined(result),
        findings.capacities(result),
        findings.destination(result),
    ]
    others = " (forecast.csv has every subject)" if result["subjects"][1:] else ""
    return _summary(result, model, f"Forecast{words.whose(result)}{others}.", words.verdict(result)[1])


def _summary(result: Result, model: list[str], title: str, verdict: str = "") -> str:
    """Three paragraphs: how the file was read, the `model`, and the forecast under its `title`."""
    reading = [words.overview(result), *(f"  {note}" for note in result["notes"])]
    forecast = [
        title,
        words.forecast_table(result),
        *words.assumptions(result),
        *words.warnings(result),
        verdict,
    ]
    return "\n\n".join("\n".join(filter(None, lines)) for lines in (reading, model, forecast))


def _coefficients(result: Result) -> str:
    names = result["names"]
    if len(names) > PRINTED_SERIES:
        return "The interaction matrix is in fit.html and fit.json."
    if result["whole"] and result["method"] == "default":
        title = f"Growth {result['rate_unit']} of each series, while small, in a market held by the column."
        header = names
        matrix = np.array(result["advantages"]["M"])
        bounds = result["advantages"]["bounds"]
    else:
        title = f"Growth {result['rate_unit']}: r, and the effect A of one unit of the column on the row."
        header = ["r", *names]
        matrix = np.column_stack([result["r"], result["A"]])
        bounds = None if result["whole"] or result["undetermined"] else result["bounds"]
    matrix = np.hstack([matrix, result["B"]])
    marks = np.full(matrix.shape, "")
    bounds = findings.supported(result) and bounds
    if bounds:
        title += "\nA star marks an interval that excludes zero."
        marks = np.where(findings.signs(np.concatenate([bounds, result["B_bounds"]], axis=-1)), "*", " ")
    rows = [
        [name, *(number(value) + mark for value, mark in zip(row, its_marks))]
        for name, row, its_marks in zip(names, matrix, marks)
    ]
    heads = [head + " " * bool(bounds) for head in (*header, *result["input_names"])]
    return f"{title}\n{words.columns([['', *heads], *rows])}"


def _mean(errors: list[float | None]) -> float:
    return float(np.nan_to_num(values(errors), nan=np.inf).mean())


def _top_ten(result: Result) -> list[list[str]]:
    test = "test RMSE (held out)" if result["held_out"] else "test RMSE (not held out)"
    rows = [
        [
            f"{rank}",
            "-".join(map(str, one["hidden"])),
            f"{one['rate']:g}",
            f"{one['epochs']}",
            *(number(_mean(one[key])) for key in ("train_rmse", "test_rmse")),
        ]
        for rank, one in enumerate(result["candidates"][:10], 1)
    ]
    baseline = ["no change", "", "", "", "", number(_mean(result["no_change_test_rmse"]))]
    return [["rank", "hidden layers", "rate", "epochs", "training RMSE", test], *rows, baseline]


def _search_verdict(result: Result) -> list[str]:
    best = _mean(result["candidates"][0]["test_rmse"])
    baseline = _mean(result["no_change_test_rmse"])
    tested = result["n_observations"] - result["training_rows"]
    last = result["last_training"]
    if result["held_out"]:
        ranking = f"Candidates are ranked on rows up to {last}, and the last {tested:,} are held out."
    else:
        ranking = (
            f"Candidates are ranked on the last {tested:,} rows, so these are not held out: the best test "
            "error is the luckiest of many, and says little about a forecast."
        )
    comparison = "beats" if best < baseline else "loses to"
    outcome = "diverges" if np.isinf(best) else f"{comparison} assuming no change"
    diverged = [one["diverged"] for one in result["candidates"]]
    movement = np.ptp(values(result["curves"][0]["u"]), axis=0).sum()
    if movement < FLAT * np.nansum(np.ptp(values(result["observed"]["u"]), axis=0)):
        ranking += " The best is nearly a flat line, so it has learnt no dynamics; --normalise may help."
    return [
        ranking,
        f"On those rows the best candidate {outcome} (RMSE: {number(best)}; no change: {number(baseline)}).",
        f"{sum(diverged)} of {len(diverged)} candidates diverge ({result['diverged_share']:.0%}).",
    ]


def search_files(result: Result) -> dict[str, str]:
    """search.json, search.html and forecast.csv."""
    shown = range(len(result["names"]))
    return _files("search", result, shown, top=_top_ten(result), verdict=_search_verdict(result))


def search_summary(result: Result) -> str:
    """How the file was read, the ten best candidates, what their errors mean, and the winner's forecast."""
    ranking = [words.columns(_top_ten(result)), *_search_verdict(result)]
    return _summary(result, ranking, "The best candidate's forecast.")
