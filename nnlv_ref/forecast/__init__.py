"""Fits, forecasts, intervals and backtests for users' own data."""

from nnlv_ref.forecast.fitting import Fit, fit

__all__ = ["Fit", "fit"]
