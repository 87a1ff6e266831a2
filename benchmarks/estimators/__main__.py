"""The tables of docs/estimators.md: python benchmarks/estimators TABLE [--runs N] [--seed S]

`accuracy` needs pysindy. The estimator's constants were chosen on other seeds than the default one.
"""

import argparse
from collections import defaultdict
from itertools import product

import numpy as np
import pandas as pd
from interactions import false_alarms, hardest, power, samplings
from systems import KINDS, abundances, market, treated

import nnlv_ref
from nnlv_ref.forecast.behaviour import long_run
from nnlv_ref.forecast.methods import fit_model
from nnlv_ref.forecast.model import advantages
from nnlv_ref.forecast.observations import Observations
from nnlv_ref.forecast.prediction.combination import combined_forecast
from nnlv_ref.forecast.prediction.history import history

SAMPLINGS = ((30, 0.03), (30, 0.1), (80, 0.03), (80, 0.1))  # rows, and the noise of a measurement
MARKET_SAMPLINGS = tuple(product((20, 60), (0.01, 0.02, 0.05, 0.1)))
HORIZON = 12
JOLT = 0.04
NEAR = 0.05  # of the whole, in every share
METHODS = ("default", "trajectory", "log-integral", "integral", "log-difference", "gradient")
SLOW_METHODS = ("evolution", "ffnn2hl", "algorithm1")


def fit(sample, method="default"):
    rows = len(sample.t)
    v = np.zeros((rows, 0)) if sample.v is None else sample.v
    subject = np.zeros(rows, int) if sample.subject is None else sample.subject
    return fit_model(method, Observations(sample.t, sample.u, v, subject, sample.whole), seed=0)


def error(coefficients, sample):
    """The length of the error in [r A], over the length of the truth."""
    return np.linalg.norm(coefficients - sample.truth) / np.linalg.norm(sample.truth)


def accuracy(runs, rng):
    """The geometric mean of each estimator's error over that of maximum likelihood from the truth."""
    from rivals import from_the_truth, pysindy_settings

    errors = defaultdict(list)
    for kind, (rows, noise) in product(KINDS, SAMPLINGS):
        samples = [abundances(kind, rows, noise, rng) for _ in range(runs)]
        found = pd.DataFrame(
            {method: [error(fit(one, method).coefficients, one) for one in samples] for method in METHODS}
        )
        settings = pd.DataFrame(
            {name: error(estimate, one) for name, estimate in pysindy_settings(one).items()}
            for one in samples
        )
        found["pysindy, weak form"] = _best_column(settings.filter(like="weak"))
        found["pysindy, derivatives"] = _best_column(settings.filter(regex="^(?!weak)"))
        found["pysindy, best for each series"] = settings.min(axis=1)
        found["likelihood"] = [error(from_the_truth(one), one) for one in samples]
        errors[kind].append(found)

    logs = np.log(pd.concat({kind: pd.concat(parts) for kind, parts in errors.items()}))
    ratios = logs.sub(logs["likelihood"], axis=0)
    table = np.exp(ratios.groupby(level=0, sort=False).mean().T.assign(all=ratios.mean()))
    table["median error"] = np.exp(logs.median())
    table["default is closer"] = logs.gt(logs["default"], axis=0).mean()
    return table


def _best_column(errors):
    return errors[np.log(errors).mean().idxmin()]


def slow(runs, rng):
    """The median error of the methods that take seconds a fit, beside the default's."""
    rows, noise = SAMPLINGS[0]
    table = {}
    for kind in KINDS:
        samples = [abundances(kind, rows, noise, rng) for _ in range(runs)]
        table[kind] = {
            method: np.median([error(fit(one, method).coefficients, one) for one in samples])
            for method in ("default", *SLOW_METHODS)
        }
    return pd.DataFrame(table)


def intervals(runs, rng):
    """The share of 90% intervals that hold the truth, with its standard error over the runs."""
    table = {}
    for kind, jolt in product(KINDS, (0, JOLT)):
        samples = [abundances(kind, *sampling, rng, jolt) for sampling in SAMPLINGS * runs]
        table[f"{kind}, jolts of {jolt}"] = [_covered(one) for one in samples]
    table["subjects with an input"] = [_covered(treated(noise, rng)) for _, noise in SAMPLINGS * runs]
    table["markets"] = [_covered_advantages(market(*sampling, rng)[0]) for sampling in SAMPLINGS * runs]
    table["all"] = np.concatenate(list(table.values()))
    return pd.DataFrame(
        {name: pd.Series(held).agg(["mean", "sem", "count"]) for name, held in table.items()}
    ).T


def _covered(sample):
    lower, upper = fit(sample).bounds
    return np.mean((lower <= sample.truth) & (sample.truth <= upper))


def _covered_advantages(sample):
    lower, upper = fit(sample).advantage_bounds
    truth = advantages(sample.truth, sample.whole)
    between = ~np.eye(len(truth), dtype=bool)
    return np.mean(((lower <= truth) & (truth <= upper))[between])


def markets(runs, rng):
    """How often the model, left to run, comes near the true resting point, and how often the last row is."""
    found = []
    for rows, noise in MARKET_SAMPLINGS * runs:
        sample, rest = market(rows, noise, rng)
        ends = {"model": long_run(fit(sample), sample.u[-1])["mean"], "last row": sample.u[-1]}
        found.append({"noise": noise} | {name: np.abs(end - rest).max() < NEAR for name, end in ends.items()})
    return pd.DataFrame(found).pivot_table(["model", "last row"], "noise", margins=True)


def forecasts(runs, rng):
    """What the model adds to the forecast where it is true: errors over that of no change, from 50 rows."""
    found = []
    for kind, noise in [*product(KINDS, (0.03, 0.1))] * runs:
        sample = abundances(kind, 50 + HORIZON, noise, rng)
        t, u = sample.t[:-HORIZON], sample.u[:-HORIZON]
        ahead = {
            "no change": u[-1],
            "default": nnlv_ref.fit(t, u, horizon=HORIZON).forecast,
            "without the model": combined_forecast(history(t, u, None), HORIZON, None).ends[0],
        }
        errors = {name: np.linalg.norm(one - sample.u[-HORIZON:]) for name, one in ahead.items()}
        found.append(pd.Series(errors, name=kind) / errors["no change"])
    return np.exp(np.log(pd.DataFrame(found)).groupby(level=0).mean())


if __name__ == "__main__":
    tables = {
        table.__name__: table
        for table in (accuracy, slow, intervals, markets, forecasts, false_alarms, hardest, samplings, power)
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", choices=tables)
    parser.add_argument("--runs", type=int, default=10, help="of each kind of system and way of sampling it")
    parser.add_argument("--seed", type=int, default=2028)
    options = parser.parse_args()
    print(tables[options.table](options.runs, np.random.default_rng(options.seed)).round(3).to_string())
