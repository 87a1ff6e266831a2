"""Conventions: the authors' choices that their numbers do not show, such as the solver or the start."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from nnlv_ref.audit.spec.printed import Digits

Source = Literal["stated", "inferred", "assumed"]

# The keys of a claim that are conventions. Each value has a clause that reads after "We assumed that",
# and ANY stands for the values that have none of their own.
ANY = None
MEANINGS: dict[str, dict[Any, str]] = {
    "rows": {
        "all": "all the rows are used",
        "train": "all the training rows are used",
        "test": "the test rows are used",
        ANY: "the rows used are {}",
    },
    "prediction": {
        "free-run": "the series is predicted in one run, without later observations",
        "one-step": "each row is predicted from the one observed before it",
    },
    "start": {
        "first": "the run starts from the first observation",
        "printed": "the run starts from the printed starting values",
        "window": "the run starts from the first observation of the rows compared",
        "fitted": "the starting values are fitted too",
    },
    "start_row": {
        "scored": "the starting observation is counted",
        "left-out": "the starting observation is not counted",
    },
    "scored": {
        "restored": "the series is restored from its running totals",
        "accumulated": "the series is that of the running totals",
    },
    "scale": {
        "plain": "errors are in the data's own units",
        "log": "errors are of natural logarithms",
        "log10": "errors are of logarithms to base 10",
    },
    "start_fit": {
        "plain": "the start is fitted by unweighted least squares to all the training rows",
        "log": "the start is fitted by least squares to the logarithms of all the training rows",
    },
    "metric": {"rmse": "the error is a root mean square", ANY: "the error measure is {}"},
    "form": {
        "usual": "the error measure has its textbook formula",
        "n-1": "the sum of squares is divided by one less than the number of observations",
        "n-p": "the sum of squares is divided by the number of observations less that of parameters",
        "fraction": "the percentage error is given as a fraction",
        "symmetric": "each error is relative to the mean of the observation and the prediction",
        "correlation": "R2 is the squared correlation of observations and predictions",
        "adjusted": "R2 is adjusted for the number of parameters",
    },
    "extremes": {
        "at-rows": "peaks and troughs are sought at the times of the observations",
        "between-rows": "peaks and troughs are sought between the observations too",
    },
    "loss": {"plain": "the fit is to the values themselves", "log": "the fit is to their logarithms"},
    "weights": {
        "equal": "all series have equal weight",
        "mean": "each series' residuals are divided by its mean",
        "deviation": "each series' residuals are divided by its standard deviation",
        ANY: "the series' residuals are divided by {}",
    },
    "fixed": {"[]": "every printed parameter was estimated", ANY: "{} were held fixed"},
    "tolerance": {ANY: "the optimiser stopped within a fraction {} of the least loss"},
    "model": {
        "": "the regression holds no coefficient at zero",
        ANY: "the regression has the zeros of model {}",
    },
    "ridge": {"{}": "the regression has no penalty", ANY: "the regression has the ridge penalty {}"},
    "scaling": {"none": "the regression's penalty and threshold apply to the data as they are, unscaled"},
    "last_fit": {
        "penalised": "the coefficients that pass the threshold keep their ridge penalty",
        "unpenalised": "the coefficients that pass the threshold are fitted again without the ridge penalty",
    },
    "central": {
        "gradient": "central differences are one-sided at the ends",
        "gradient-inner": "central differences leave out the first and last rows",
        "second-order": "central differences are of second order at the ends",
        "chord": "each derivative is the chord through a row's neighbours, and one-sided at the ends",
        "chord-inner": "each derivative is the chord through a row's neighbours, without the end rows",
    },
    "gaps": {
        "equation": "a missing value drops each equation that needs it",
        "interval": "a missing value drops its whole interval",
        "row": "a missing value drops its whole row",
    },
    "variance": {
        "pooled": "all series share one residual variance, corrected for the parameters fitted",
        "by-series": "each series has its own residual variance, corrected for the parameters fitted",
        "likelihood": "the residual variance is not corrected for the parameters fitted",
    },
    "distribution": {
        "student": "intervals and p-values follow Student's t",
        "normal": "intervals and p-values follow the normal distribution",
    },
    "level": {ANY: "intervals are at the level {}"},
    "among": {
        "all": "stability is against every species, the absent ones too",
        "present": "stability is among the species present",
    },
    "growth": {
        "factor": "an invader's growth is the factor by which it multiplies in a step",
        "log": "an invader's growth is the logarithm of its factor in a step",
        "increment": "an invader's growth is its factor in a step, less one",
    },
    "cycle": {
        "small": "the period is that of small oscillations about the equilibrium",
        "start": "the period is that of the cycle reached from the printed starting values",
        ANY: "the period is that of the cycle reached in the run {}",
    },
    "clock": {"run": "times are counted from the start of the run", "data": "times are those of the data"},
    "eigenvectors": {"unit": "eigenvectors have unit length"},
    "measured": {"limit": "the number is the long-run limit, or is read off a run that came close to it"},
    "differences": {ANY: "the derivatives are {} differences"},
    "outputs": {ANY: "the network outputs the {}"},
    "states": {
        "observed": "the coefficients are fitted at the observed states",
        "network": "the coefficients are fitted at the network's own states",
    },
    "base": {"e": "the exponent is in natural logarithms", ANY: "the exponent is in logarithms to base {}"},
}
DIGITS = "paper.digits"
COMPLETE = {"among", "differences", "clock"}  # these have no third reading, so the kinder one decides


@dataclass(frozen=True)
class Convention:
    """A spec's `key` in `table`, or else in the claim. `text` says it in a paper's terms.

    `others` are the usual values that are left to try. It is `complete` if logic allows no more than those,
    and `shared` if it belongs to a model or a paper, so that it cannot change from claim to claim.
    """

    key: str
    value: Any
    source: Source
    text: str
    table: str = ""
    others: tuple[Any, ...] = ()
    complete: bool = False
    shared: bool = False

    @property
    def name(self) -> str:
        return f"{self.table}.{self.key}" if self.table else self.key

    @property
    def is_open(self) -> bool:
        """Whether the authors may have chosen in a way that we have not tried."""
        return self.source != "stated" and not self.complete


@dataclass(frozen=True)
class Conventions:
    """Every convention that could move a quantity. A value is looked up by name, as in "models.m.solver"."""

    members: Mapping[str, Convention] = field(default_factory=dict)

    def __getitem__(self, name: str) -> Any:
        return self.members[name].value

    def get(self, name: str, default: Any = None) -> Any:
        return self[name] if name in self.members else default

    def source(self, name: str) -> Source:
        return self.members[name].source if name in self.members else "assumed"

    @property
    def rounded_digits(self) -> list[Digits]:
        """The ways to read digits that need no explanation, strictest first."""
        cut = self.get(DIGITS) == "cut"
        return [Digits(False, cut), Digits(True, cut)]

    @property
    def loosest_digits(self) -> Digits:
        """The way to read digits that a claim must fail under before it is accused."""
        return Digits(True, self.get(DIGITS) == "cut" or self.source(DIGITS) == "assumed")

    @property
    def tries_cutting(self) -> bool:
        """Whether cut digits are our own explanation, which must then give the very digits printed."""
        return self.get(DIGITS) == "cut" and self.source(DIGITS) == "inferred"
