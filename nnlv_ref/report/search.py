"""A search's result as files, and as a summary for the terminal."""

import numpy as np

from nnlv_ref.report import fit_words as words
from nnlv_ref.report.fit import forecast_csv
from nnlv_ref.report.fit_figures import colour, forecast_figure, history_figure, logarithmic, values
from nnlv_ref.report.fit_words import Result, number
from nnlv_ref.report.pages import render
from nnlv_ref.support.files import to_json

FLAT = 0.05  # of the data's range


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


def _verdict(result: Result) -> list[str]:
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
    outcome = (
        "diverges" if np.isinf(best) else f"{'beats' if best < baseline else 'loses to'} assuming no change"
    )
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
    page = render(
        "search.html",
        result=result,
        words=words,
        colour=colour,
        logarithmic=logarithmic(result),
        top=_top_ten(result),
        verdict=_verdict(result),
        histories={"": history_figure(result, forecast=result)},
        panels={k: forecast_figure(result, k) for k in range(len(result["names"]))},
    )
    return {"search.json": to_json(result), "search.html": page, "forecast.csv": forecast_csv(result)}


def search_summary(result: Result) -> str:
    """How the file was read, the ten best candidates, what their errors mean, and the winner's forecast."""
    reading = [words.overview(result), *(f"  {note}" for note in result["notes"])]
    ranking = [words.columns(_top_ten(result)), *_verdict(result)]
    forecast = [
        "The best candidate's forecast.",
        words.forecast_table(result),
        *words.assumptions(result),
        *words.warnings(result),
    ]
    return "\n\n".join("\n".join(lines) for lines in (reading, ranking, forecast))
