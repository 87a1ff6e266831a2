"""What a known fault is, and those that mutations of the oracle reproduce."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from nnlv_ref.guard.cases.case import Case
from nnlv_ref.guard.compare import Seen
from nnlv_ref.guard.protocol import (
    ESTIMATES,
    FITS,
    INTEGRALS,
    METHODS,
    MODEL,
    NETWORKS,
    REGRESSIONS,
    SOLVERS,
    STEPPERS,
)

Sign = Callable[[Case, Seen], bool | None]  # whether an answer shows a fault; None if it cannot tell


@dataclass(frozen=True)
class Fault:
    """Known by the mutations that carry its id or, where the answers depend on the code, by its `sign`.

    An `intermittent` fault need not show in every case that it could. The sign of an `independent` one is
    no rival to another's: where both show, both faults are there. A `vague` one is named only when no
    mutation says more.
    """

    id: str
    ops: Sequence[str]
    summary: str
    sign: Sign | None = None
    intermittent: bool = False
    independent: bool = False
    vague: bool = False


_WITH_MATRIX = (*MODEL, *SOLVERS, *REGRESSIONS, *ESTIMATES, *METHODS)
_STEPPED = (*STEPPERS, "evaluate", "algorithm1")
_INTEGRATING = (*INTEGRALS, "evaluate")
_DIFFERENCING = ("fit_log_difference", "fit_ridge")
_SCORED = ("evaluate", "algorithm1")
_TRAINING = ("train", *METHODS)
_LAYERED = (*NETWORKS, *_TRAINING)
_ADAM = ("adam", *_TRAINING)
_SCORING = ("rmse", "evaluate", "algorithm1")

# Code that has one of these carries it into every operation, beside any other fault.
CONVENTIONS = [
    Fault(
        "interactions-subtracted",
        _WITH_MATRIX,
        "The interactions are subtracted: r - Au. A valid sign convention, but the protocol's is r + Au.",
    ),
    Fault(
        "matrix-transposed",
        _WITH_MATRIX,
        "The matrix A is transposed. A[i][j] is the effect of species j on species i.",
    ),
]
FAULTS = [
    *CONVENTIONS,
    Fault("per-capita-rate", ["rhs", *SOLVERS], "This is r + Au: the factor u is missing."),
    Fault(
        "jacobian-transposed", ["jacobian"], "The Jacobian is transposed. Entry (i, j) is d(du_i/dt)/du_j."
    ),
    Fault(
        "jacobian-diagonal-missing",
        ["jacobian"],
        "The diagonal term r + Au is left out. It vanishes only at an interior equilibrium.",
    ),
    Fault("jacobian-columns-scaled", ["jacobian"], "A[i][j] is multiplied by u[j] instead of u[i]."),
    Fault(
        "root-rescaled",
        ["equilibrium", "eigenvalues"],
        "The root is rescaled to sum to 1. That point is no equilibrium, and has other eigenvalues.",
    ),
    Fault(
        "root-clipped",
        ["equilibrium", "eigenvalues"],
        "Negative entries of the root are set to 0, which leaves no root of r + Au = 0.",
    ),
    Fault(
        "eigenvalues-of-matrix",
        ["eigenvalues"],
        "These are the eigenvalues of A, not of the Jacobian at the root.",
    ),
    Fault(
        "imaginary-parts-dropped",
        ["eigenvalues"],
        "The imaginary parts are dropped, so a focus looks like a node.",
    ),
    # The solvers
    Fault(
        "third-slope-repeated",
        _STEPPED,
        "The third slope is taken at the second stage's state: u + h k1/2 instead of u + h k2/2.",
    ),
    Fault(
        "last-stage-half-step",
        _STEPPED,
        "The last stage advances half a step: u + h k3/2 instead of u + h k3.",
    ),
    Fault(
        "step-applied-twice",
        _STEPPED,
        "The step size is applied twice: the slopes already hold a factor h and are multiplied by h again.",
    ),
    Fault("euler", _STEPPED, "This is Euler's method, of order 1."),
    Fault("heun", _STEPPED, "This is Heun's method, of order 2."),
    Fault("midpoint", _STEPPED, "This is the midpoint method, of order 2."),
    Fault(
        "equal-weights",
        _STEPPED,
        "The four slopes have equal weights instead of 1, 2, 2, 1, which lowers the order to 2.",
    ),
    Fault(
        "species-in-turn",
        _STEPPED,
        "The species are updated one after another. Every stage must move all of them together.",
    ),
    Fault(
        "three-eighths-rule",
        _STEPPED,
        "This is the 3/8 rule: a valid fourth-order method, but not the classical one that the papers use.",
    ),
    Fault("first-row-missing", STEPPERS, "The first row, u0, is missing."),
    Fault(
        "step-too-few",
        STEPPERS,
        "The last row is missing: the result needs steps + 1 rows.",
        intermittent=True,
    ),
    Fault(
        "step-too-many",
        STEPPERS,
        "One step too many is taken, as when a summed clock is compared with the end time. Count the steps.",
        intermittent=True,
    ),
    Fault(
        "rows-aliased",
        STEPPERS,
        "The rows are all one array, updated in place, so each shows the last state. Store copies.",
    ),
    Fault(
        "stage-time-lacks-step",
        ["rk4_forced"],
        "A stage's time lacks the step size: t + 1/2 or t + 1 instead of t + h/2 or t + h.",
    ),
    Fault(
        "time-not-advanced",
        ["rk4_forced"],
        "Time does not advance, at one or more of the stages or from step to step.",
    ),
    Fault(
        "start-time-ignored",
        ["simulate", "rk4_forced"],
        "The run starts at time 0. u0 is the state at the first time given.",
    ),
    Fault(
        "one-step-a-row",
        ["simulate"],
        "Right equations, but one RK4 step for each interval of t is too coarse. Take shorter steps.",
    ),
    # The fits
    Fault(
        "uneven-times-as-even",
        [*FITS[1:], "simulate", "differences", "evaluate", "fit_trajectory"],
        "Uneven times are treated as even: every interval gets one length, such as the first, the mean or 1.",
    ),
    Fault(
        "left-point-rule",
        _INTEGRATING,
        "The left-point rule stands in for the trapezoid: only each interval's start is used.",
    ),
    Fault(
        "right-point-rule",
        [*_INTEGRATING, *_DIFFERENCING],
        "The state is taken at each interval's end alone.",
    ),
    Fault(
        "mean-state",
        ["fit_integral", "evaluate", *_DIFFERENCING],
        "The regression uses the mean of the states at each interval's ends: valid, but not this operation.",
    ),
    Fault(
        "divided-by-interval",
        _INTEGRATING,
        "Each equation is divided by its interval. A valid convention, with other weights on uneven times.",
    ),
    Fault(
        "multiplied-by-interval",
        _DIFFERENCING,
        "Equations are multiplied by the interval. A valid convention, with other weights on uneven times.",
    ),
    Fault(
        "integrated-from-first-time",
        _INTEGRATING,
        "The equations are integrated from the first time. A valid convention, but not the protocol's.",
    ),
    Fault(
        "per-capita-residual",
        ["fit_gradient", *METHODS],
        "The per-capita residual, du/u - (r + Au), is minimised instead of the mismatch of du/dt.",
    ),
    Fault(
        "intercept-misplaced",
        [*REGRESSIONS, *ESTIMATES, *METHODS],
        "The intercept is read from the wrong column, so r and the columns of A are shifted by one.",
    ),
    Fault(
        "intervals-span-subjects",
        ["fit_ridge"],
        "Some intervals span two subjects: one's last row is paired with the next one's first.",
    ),
    Fault(
        "intercept-not-penalised",
        ["fit_ridge"],
        "The penalty falls on A alone. A common convention, but the protocol penalises r too.",
    ),
    Fault(
        "test-rows-leak",
        ["evaluate"],
        "Held-out rows leak into the fit, so their error is too good. Fit the first train_rows rows only.",
    ),
    Fault(
        "training-rows-scored",
        _SCORED,
        "Training rows are scored. Where rows are held out, the error is theirs alone.",
    ),
    Fault(
        "run-restarted",
        _SCORED,
        "The run is started again from the data. The protocol's is one run from the first row.",
    ),
    Fault(
        "population-deviation",
        METHODS,
        "The z-scores take the standard deviation with divisor n. A valid convention, but MATLAB's is n - 1.",
    ),
    # Training and scoring
    Fault("tanh-factor-missing", _LAYERED, "A tanh factor, 1 - a^2, is missing from the chain rule."),
    Fault("tanh-factor-wrong", _LAYERED, "The derivative of tanh is wrong. For a = tanh z it is 1 - a^2."),
    Fault("tanh-on-output", _LAYERED, "tanh is applied to the output layer, which is linear."),
    Fault(
        "loss-scaled",
        ["network_gradient", *_TRAINING],
        "This is the gradient of a mean, or of the whole sum, instead of half the summed squared error.",
    ),
    Fault(
        "betas-not-raised",
        _ADAM,
        "The betas are not raised to the step count: the bias correction is 1 - beta at every step.",
    ),
    Fault(
        "correction-multiplied",
        _ADAM,
        "The moments are multiplied by the bias correction, 1 - beta^step, instead of divided by it.",
    ),
    Fault("correction-missing", _ADAM, "The bias correction is left out."),
    Fault("step-count-shifted", _ADAM, "The bias correction counts steps from 2 instead of 1."),
    Fault(
        "epsilon-inside-root",
        _ADAM,
        "Epsilon is inside the square root: sqrt(v + eps) instead of sqrt(v) + eps.",
    ),
    Fault(
        "epsilon-before-correction",
        _ADAM,
        "Epsilon is added before the bias correction. A valid convention, but in effect another epsilon.",
    ),
    Fault(
        "keras-epsilon",
        _ADAM,
        "Epsilon is 1e-7 and is added before the bias correction, as in Keras. A valid convention.",
    ),
    Fault(
        "gradient-not-reset",
        _ADAM,
        "Each step takes the sum of all gradients so far, as when zero_grad is not called.",
    ),
    Fault(
        "rmse-pooled", _SCORING, "The errors are pooled over the columns. The result is one value a column."
    ),
    Fault(
        "rmse-n-minus-1", _SCORING, "The sum of squares is divided by n - 1 instead of n, the number of rows."
    ),
    Fault("rmse-no-root", _SCORING, "This is the mean square: the root is not taken."),
    Fault("rmse-rounded-first", _SCORING, "The mean square is rounded before the root is taken."),
    Fault("rmse-by-row", _SCORING, "The mean runs along the rows, not down the columns."),
]
