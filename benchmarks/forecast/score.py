"""The figures of docs/forecasts.md: errors beside AutoETS's, and the coverage and score of intervals.

python benchmarks/forecast/score.py FOLDER/held-out.json      # as prepare.py saved it
python benchmarks/forecast/score.py FOLDER/development.json --ablations
"""

import argparse
import json
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
from scipy.stats import gmean, wilcoxon

import nnlv_ref
from nnlv_ref.forecast.prediction import LEVEL, MODEL, combination
from nnlv_ref.forecast.prediction.history import history

UNITS = {"Y": "year", "Q": "quarter", "M": "month", "W": "week", "D": "day"}


def default(table, cut):
    """Through the public function, which is told no more than the dates."""
    periods = pd.period_range(table["start"], periods=cut, freq=table["frequency"])
    found = nnlv_ref.fit(pd.DataFrame(table["u"][:cut], periods), horizon=table["steps"])
    table["model's weight"] = found.details.predictions[0].weights["interactions"]
    table["model's backtest"] = found.backtest["relative"].get(MODEL)
    return np.array([found.forecast, found.lower, found.upper])


def without_the_model(table, cut):
    past = history(np.arange(float(cut)), np.array(table["u"][:cut]), 1.0 if table["shares"] else None)
    return combination.combined_forecast(past, table["steps"], UNITS[table["frequency"]]).ends


def auto_ets(table, cut):
    return np.array(table["AutoETS"][table["cuts"].index(cut)])


def no_change(table, cut):
    return np.tile(table["u"][cut - 1], (3, table["steps"], 1))


def scores(table, method):
    """Means over the origins. The interval score is Winkler's: width, and a penalty for values outside."""
    u = np.array(table["u"])
    scale = 1 if table["shares"] else u.max(axis=0)
    found = []
    for cut in table["cuts"]:
        later = u[cut : cut + table["steps"]] / scale
        forecast, lower, upper = method(table, cut) / scale
        outside = np.abs(later - later.clip(lower, upper))
        found.append(
            {
                "error": np.sqrt(np.mean((forecast - later) ** 2)),
                "coverage": np.mean(outside == 0),
                "interval score": np.mean(upper - lower + 2 / (1 - LEVEL) * outside),
            }
        )
    return pd.DataFrame(found).mean()


def score_all(tables, method):
    return pd.DataFrame([scores(table, method) for table in tables])


def compare(ours, peer, baseline):
    """Ratios are geometric means over the tables. The p-value is Wilcoxon's, two-sided, on their logs."""
    ratios = ours["error"] / peer["error"]
    return {
        "tables": len(ratios),
        "over no change": gmean(ours["error"] / baseline["error"]),
        "AutoETS over no change": gmean(peer["error"] / baseline["error"]),
        "over AutoETS": gmean(ratios),
        "better in": np.mean(ratios < 1),
        "p": wilcoxon(np.log(ratios)).pvalue,
        "worst": ratios.max(),
        "coverage": ours["coverage"].mean(),
        "AutoETS's coverage": peer["coverage"].mean(),
        "interval score over AutoETS": gmean(ours["interval score"] / peer["interval score"]),
    }


def ablations():
    """Changes to the statistical forecast, each of which takes one part out."""
    for model in combination.MODELS:
        yield (
            f"no {model.__name__}",
            {"MODELS": [other for other in combination.MODELS if other is not model]},
        )
    yield "no model dropped", {"_not_clearly_worse": lambda squares: np.ones(len(squares), bool)}
    yield "best model alone", {"SIGNIFICANCE": 0.4999}
    yield "no season", {"find_season": lambda y, *_: (None, np.zeros(y.shape[1], bool))}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("file", type=Path)
    parser.add_argument("--ablations", action="store_true", help="of the statistical forecast")
    options = parser.parse_args()
    tables = json.loads(options.file.read_text())
    peer, baseline, statistical = (score_all(tables, one) for one in (auto_ets, no_change, without_the_model))
    rows = {"without the Lotka-Volterra model": compare(statistical, peer, baseline)}
    if options.ablations:
        for name, changes in ablations():
            with patch.multiple(combination, **changes):
                rows[name] = compare(score_all(tables, without_the_model), peer, baseline)
    else:
        ours = score_all(tables, default)
        about = pd.DataFrame(tables)
        of_competition = about["name"].str.match("M1|M3|Tourism")
        parts = {
            "all": about.index,
            "shares": about["shares"],
            "abundances": ~about["shares"],
            "competitions": of_competition,
            "others": ~of_competition,
        }
        rows |= {
            name: compare(ours.loc[part], peer.loc[part], baseline.loc[part]) for name, part in parts.items()
        }
        print("At the last origin, the model has a weight in", np.sum(about["model's weight"] > 0), "tables.")
        print("Its backtest beats no change in", np.sum(about["model's backtest"] < 1), "tables.")
    print(pd.DataFrame(rows).T.to_string(float_format="{:.4g}".format))


if __name__ == "__main__":
    main()
