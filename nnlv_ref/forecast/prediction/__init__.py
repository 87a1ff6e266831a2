"""The forecast of a series, with its intervals and backtest. It is kept apart from the interaction model."""

from nnlv_ref.forecast.prediction.backtest import BASELINE, Refit, Run, Watch, arima_rival
from nnlv_ref.forecast.prediction.entry import MODEL, Prediction, predict
from nnlv_ref.forecast.prediction.history import LEVEL

__all__ = ["BASELINE", "LEVEL", "MODEL", "Prediction", "Refit", "Run", "Watch", "arima_rival", "predict"]
