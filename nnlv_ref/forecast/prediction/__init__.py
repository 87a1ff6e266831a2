"""The forecast of a series, with its intervals and backtest. It is kept apart from the interaction model."""

from nnlv_ref.forecast.prediction.backtest import MODEL, Prediction, Refit, arima_rival, predict
from nnlv_ref.forecast.prediction.history import LEVEL, Run

__all__ = ["LEVEL", "MODEL", "Prediction", "Refit", "Run", "arima_rival", "predict"]
