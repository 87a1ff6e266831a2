"""The listed faults, by id. Ids are permanent: users list them as known failures.

This file has those that mutations of the oracle reproduce. `symptoms` and `bootstrap` have the others.
"""

from nnlv_ref.guard.faults import bootstrap, symptoms
from nnlv_ref.guard.faults.symptoms import Fault
from nnlv_ref.guard.protocol import FITS, METHODS

# Code that has one of these carries it into every operation, beside any other fault.
OF_MATRIX = {
    "interactions-subtracted": (
        "The interactions are subtracted: r - Au. A valid sign convention, but the protocol's is r + Au."
    ),
    "matrix-transposed": "The matrix A is transposed. A[i][j] is the effect of species j on species i.",
}
_SUMMARIES = {
    # The model
    "per-capita-rate": "This is r + Au: the factor u is missing.",
    "jacobian-transposed": "The Jacobian is transposed. Entry (i, j) is d(du_i/dt)/du_j.",
    "jacobian-diagonal-missing": (
        "The diagonal term r + Au is left out. It vanishes only at an interior equilibrium."
    ),
    "jacobian-columns-scaled": "A[i][j] is multiplied by u[j] instead of u[i].",
    "root-rescaled": "The root is rescaled to sum to 1. That is no equilibrium, and has other eigenvalues.",
    "root-clipped": "Negative entries of the root are set to 0, which leaves no root of r + Au = 0.",
    "eigenvalues-of-matrix": "These are the eigenvalues of A, not of the Jacobian at the root.",
    "imaginary-parts-dropped": "The imaginary parts are dropped, so a focus looks like a node.",
    # The solvers. Most are the classical Runge-Kutta method with another Butcher tableau.
    "third-slope-repeated": (
        "The third slope is taken at the second stage's state: u + h k1/2 instead of u + h k2/2."
    ),
    "last-stage-half-step": "The last stage advances half a step: u + h k3/2 instead of u + h k3.",
    "step-applied-twice": (
        "The step size is applied twice: the slopes already hold a factor h and are multiplied by h again."
    ),
    "euler": "This is Euler's method, of order 1.",
    "heun": "This is Heun's method, of order 2.",
    "midpoint": "This is the midpoint method, of order 2.",
    "equal-weights": "The four slopes have equal weights instead of 1, 2, 2, 1, which lowers the order to 2.",
    "species-in-turn": (
        "The species are updated one after another. Every stage must move all of them together."
    ),
    "three-eighths-rule": (
        "This is the 3/8 rule: a valid fourth-order method, but not the classical one that the papers use."
    ),
    "first-row-missing": "The first row, u0, is missing.",
    "rows-aliased": (
        "The rows are all one array, updated in place, so each shows the last state. Store copies."
    ),
    "stage-time-lacks-step": (
        "A stage's time lacks the step size: t + 1/2 or t + 1 instead of t + h/2 or t + h."
    ),
    "time-not-advanced": "Time does not advance, at one or more of the stages or from step to step.",
    "start-time-ignored": "The run starts at time 0. u0 is the state at the first time given.",
    "one-step-a-row": (
        "Right equations, but one RK4 step for each interval of t is too coarse. Take shorter steps."
    ),
    # The fits
    "left-point-rule": "The left-point rule stands in for the trapezoid: only each interval's start is used.",
    "right-point-rule": "The state is taken at each interval's end alone.",
    "mean-state": (
        "The regression uses the mean of the states at each interval's ends: valid, but not this operation."
    ),
    "divided-by-interval": (
        "Each equation is divided by its interval. A valid convention, with other weights on uneven times."
    ),
    "multiplied-by-interval": (
        "Equations are multiplied by the interval. A valid convention, with other weights on uneven times."
    ),
    "integrated-from-first-time": (
        "The equations are integrated from the first time. A valid convention, but not the protocol's."
    ),
    "intercept-misplaced": (
        "The intercept is read from the wrong column, so r and the columns of A are shifted by one."
    ),
    "intervals-span-subjects": (
        "Some intervals span two subjects: one's last row is paired with the next one's first."
    ),
    "intercept-not-penalised": (
        "The penalty falls on A alone. A common convention, but the protocol penalises r too."
    ),
    "test-rows-leak": (
        "Held-out rows leak into the fit, so their error is too good. Fit the first train_rows rows only."
    ),
    "training-rows-scored": "Training rows are scored. Where rows are held out, the error is theirs alone.",
    "run-restarted": "The run is started again from the data, at a row where the protocol's goes on.",
    "population-deviation": (
        "The z-scores take the standard deviation with divisor n. A valid convention, but MATLAB's is n - 1."
    ),
    # Training
    "tanh-factor-missing": "A tanh factor, 1 - a^2, is missing from the chain rule.",
    "tanh-factor-wrong": "The derivative of tanh is wrong. For a = tanh z it is 1 - a^2.",
    "tanh-on-output": "tanh is applied to the output layer, which is linear.",
    "loss-scaled": (
        "This is the gradient of a mean, or of the whole sum, instead of half the summed squared error."
    ),
    "betas-not-raised": (
        "The betas are not raised to the step count: the bias correction is 1 - beta at every step."
    ),
    "correction-multiplied": (
        "The moments are multiplied by the bias correction, 1 - beta^step, instead of divided by it."
    ),
    "correction-missing": "The bias correction is left out.",
    "step-count-shifted": "The bias correction counts steps from 2 instead of 1.",
    "epsilon-inside-root": "Epsilon is inside the square root: sqrt(v + eps) instead of sqrt(v) + eps.",
    "epsilon-before-correction": (
        "Epsilon is added before the bias correction. A valid convention, but in effect another epsilon."
    ),
    "keras-epsilon": (
        "Epsilon is 1e-7 and is added before the bias correction, as in Keras. A valid convention."
    ),
    "gradient-not-reset": "Each step takes the sum of all gradients so far, as when zero_grad is not called.",
    # Scoring
    "rmse-pooled": "The errors are pooled over the columns. The result is one value a column.",
    "rmse-n-minus-1": "The sum of squares is divided by n - 1 instead of n, the number of rows.",
    "rmse-no-root": "This is the mean square: the root is not taken.",
    "rmse-rounded-first": "The mean square is rounded before the root is taken.",
    "rmse-by-row": "The mean runs along the rows, not down the columns.",
}
_MUTATED = [
    *(Fault(name, summary) for name, summary in (OF_MATRIX | _SUMMARIES).items()),
    Fault(
        "uneven-times-as-even",
        "Uneven times are treated as even: every interval gets one length, such as the first, the mean or 1.",
        [*FITS[1:], "simulate", "differences", "evaluate", "fit_trajectory"],
    ),
    Fault(
        "per-capita-residual",
        "The per-capita residual, du/u - (r + Au), is minimised instead of the mismatch of du/dt.",
        ["fit_gradient", *METHODS],
    ),
    Fault("step-too-few", "The last row is missing: the result needs steps + 1 rows.", intermittent=True),
    Fault(
        "step-too-many",
        "One step too many is taken, as when a summed clock is compared with the end time. Count the steps.",
        intermittent=True,
    ),
]
FAULTS = {fault.id: fault for fault in (*_MUTATED, *bootstrap.FAULTS, *symptoms.FAULTS)}
