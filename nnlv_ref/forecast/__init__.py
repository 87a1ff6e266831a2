"""A model of a user's own data, and apart from it a forecast."""

from nnlv_ref.forecast.fitting import Fit, fit

__all__ = ["Fit", "fit"]
