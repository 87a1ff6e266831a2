"""What a claim's check computes, in a paper's terms: a phrase that reads after "We computed"."""

import re

from nnlv_ref.audit.checks.base import Check
from nnlv_ref.audit.spec.sections import Tables

_RERUN = "the outcome of the paper's method in our own implementation, from many random starts"
_SUBJECTS = {
    "value": "a value from {inputs}",
    "relation": "both sides of a comparison from {inputs}",
    "missing": "nothing, for lack of an input",
    "equilibrium": "the equilibrium of {model}",
    "eigenvalues": "the eigenvalues of the Jacobian of {model} at its equilibrium",
    "stability": "the stability of an equilibrium of {model}, from the Jacobian there",
    "invasion": "the growth of {invader} while it is rare, under {model}",
    "stable-states": "the number of equilibria of {model}, by their stability",
    "attractor": "where {model} leads from many different starts",
    "amplitudes": "the starting state that the printed amplitudes imply",
    "scenario": "the solution of {model}",
    "period": "the period of {model}",
    "lyapunov": "the largest Lyapunov exponent of {model}",
    "error": "the {metric} of {source} against the data",
    "regression": "the {estimates} of the {method} regression on the data",
    "signs": "which signs of the coefficients the data determine",
    "refit": "the {estimates} of a least-squares fit of {model} to the data",
    "tableau": "the order of the Runge-Kutta method with the printed coefficients",
}
_FUNCTIONS = {  # what a formula draws on, by the functions that it calls
    "root": "the equilibrium",
    "jacobian|trace|determinant": "the Jacobian",
    "state|final|value|lowest|highest|turns": "the course over time",
    "rmse": "the RMSE",
    "estimate|stderr": "a regression",
}
_METRICS = {"r2": "R²", "sse": "sum of squared errors", "rse": "residual standard error"}
_UNCERTAINTIES = {"standard_errors": "standard errors", "intervals": "intervals", "p_values": "p-values"}


def subject(name: str, check: Check, models: list[str], tables: Tables) -> str:
    """`name` is the check's, and `models` are those that it used."""
    keys = dict(check)
    labels = [tables.models[model].label or "the printed model" for model in models]
    model = " and ".join(dict.fromkeys(labels)) or "the printed model"
    source = keys.get("source")
    if baseline := tables.baselines.get(source or ""):
        source = baseline.label or f"the {baseline.method.replace('arima', 'ARIMA')} forecast"
    elif source and source not in tables.models:
        source = f"the {source} method"
    else:
        source = model
    metric = keys.get("metric") or "rmse"
    uncertainties = [words for key, words in _UNCERTAINTIES.items() if keys.get(key)]
    formulas = str(keys.get("expression") or keys.get("holds"))
    parts = [part for calls, part in _FUNCTIONS.items() if re.search(rf"\b({calls})\(", formulas)]
    whose = model if models else "the data"
    words = {
        "model": model,
        "inputs": f"{' and '.join(parts)} of {whose}" if parts else "the numbers in the paper",
        "source": source,
        "metric": "mean " * (keys.get("combine") == "mean") + _METRICS.get(metric, metric.upper()),
        "estimates": " and ".join(uncertainties) or "coefficients",
    }
    return _SUBJECTS.get(name, _RERUN).format_map(keys | words)
