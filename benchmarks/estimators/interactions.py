"""How often the test of interactions finds them where there are none, and where there are some."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from independent import DEVELOPMENT, HELD_OUT, ZERO, jolted_logistic_growth, rises_and_falls
from systems import KINDS, abundances, market, treated

from nnlv_ref.forecast.interactions import judge_interactions
from nnlv_ref.forecast.observations import Observations

ROWS = 50
NOISES = (0.03, 0.05, 0.1)
SUBJECTS = 4
MISSING = 0.15  # of the cells, where there are gaps


def observed(u, t=None, shares=False):
    u = np.where(u > 2 * ZERO, u, 0)
    if shares:
        u /= np.maximum(u.sum(axis=1, keepdims=True), ZERO)
    rows = len(u)
    t = np.arange(float(rows)) if t is None else t
    return Observations(t, u, np.zeros((rows, 0)), np.zeros(rows, int), 1.0 if shares else None)


def independent(kind, shares, rng, rows=ROWS, n=None):
    """Two to four abundances, or three to five shares."""
    return observed(np.exp(kind(rows, n or rng.integers(2, 5) + shares, rng)), shares=shares)


def found_in(draw, runs):
    """The share of tables in which it finds interactions. It is not told that the rows are months."""
    return np.mean([bool(judge_interactions(draw(run), None, run).supported) for run in range(runs)])


def false_alarms(runs, rng):
    """For each kind of independent series."""
    return pd.DataFrame(
        {
            title: {
                kind.__name__: found_in(lambda _, kind=kind: independent(kind, shares, rng), runs)  # noqa: B023
                for kind in DEVELOPMENT + HELD_OUT
            }
            for title, shares in (("abundances", False), ("shares", True))
        }
    )


def hardest(runs, rng):
    """False alarms on the two kinds of abundances that have the most, for a run of many tables."""
    return pd.Series(
        {
            kind.__name__: found_in(lambda _, kind=kind: independent(kind, False, rng), runs)
            for kind in (rises_and_falls, jolted_logistic_growth)
        }
    )


def with_gaps(kind, shares, rng):
    data = independent(kind, shares, rng)
    return replace(data, u=np.where(rng.random(data.u.shape) < MISSING, np.nan, data.u))


def uneven(kind, shares, rng):
    return independent(kind, shares, rng, 2 * ROWS).rows(np.sort(rng.choice(2 * ROWS, ROWS, replace=False)))


def with_subjects(kind, shares, rng):
    parts = [independent(kind, shares, rng, ROWS // 2, n=3) for _ in range(SUBJECTS)]
    subject, t = np.divmod(np.arange(SUBJECTS * (ROWS // 2)), ROWS // 2)
    return replace(observed(np.vstack([part.u for part in parts]), t * 1.0, shares), subject=subject)


def with_an_input(kind, shares, rng):
    doses = (np.arange(ROWS) + rng.integers(20)) % 20 < 5
    effects = np.outer(np.cumsum(doses) - doses, rng.normal(0, 0.1, 3))
    return replace(observed(np.exp(kind(ROWS, 3, rng) + effects), shares=shares), v=doses[:, None] * 1.0)


SAMPLINGS = {
    "15 rows": partial(independent, rows=15),
    "25 rows": partial(independent, rows=25),
    "300 rows": partial(independent, rows=300),
    "8 series": partial(independent, n=8),
    "gaps": with_gaps,
    "uneven times": uneven,
    "subjects": with_subjects,
    "an input": with_an_input,
}


def samplings(runs, rng):
    """False alarms on other shapes of table, over all the kinds in turn."""
    kinds = DEVELOPMENT + HELD_OUT

    def rate(sample, shares):
        return found_in(lambda run: sample(kinds[run % len(kinds)], shares, rng), runs)

    rates = {name: [rate(sample, False), rate(sample, True)] for name, sample in SAMPLINGS.items()}
    return pd.DataFrame(rates, ["abundances", "shares"]).T


def power(runs, rng):
    """On systems that do interact, at each size of noise."""

    def sample(kind, noise, _):
        if kind == "subjects with an input":
            one = treated(noise, rng)
            return replace(observed(one.u, one.t), v=one.v, subject=one.subject)
        if kind == "markets":
            while (one := market(ROWS, noise, rng)[0]).u.shape[1] < 3:
                pass
        else:
            one = abundances(kind.removesuffix(", as shares"), ROWS, noise, rng)
        return observed(one.u, one.t, shares=kind in ("markets", "food web, as shares"))

    kinds = (*KINDS, "subjects with an input", "food web, as shares", "markets")
    rates = {
        noise: {kind: found_in(partial(sample, kind, noise), runs) for kind in kinds} for noise in NOISES
    }
    table = pd.DataFrame(rates)
    return table.assign(all=table.mean(axis=1))
