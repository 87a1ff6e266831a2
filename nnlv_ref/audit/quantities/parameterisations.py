"""The way back from a regression's coefficients to the numbers that a paper prints, such as r and K."""

from functools import partial

import numpy as np

from nnlv_ref.audit.errors import NotCheckableError
from nnlv_ref.audit.intervals import SMALLEST
from nnlv_ref.audit.models import Model, printed_values
from nnlv_ref.audit.spec.printed import values_of
from nnlv_ref.support.arrays import Array
from nnlv_ref.support.derivatives import RELATIVE_STEP, central_jacobian

NEWTON_STEPS = 40
SOLVED = 1e-11


class Parameterisation:
    """The `printed` numbers behind the `chosen` cells of [r A B], which they must match one to one.

    It `is_plain` if each is a coefficient as it stands, or its negative; `places` then says which.
    """

    def __init__(self, model: Model, chosen: Array) -> None:
        self.model = model
        self.chosen = chosen
        influence = self._slopes(list(model.numbers), values_of(list(model.numbers.values())))
        self.names = [name for name, row in zip(model.numbers, influence) if row.any()]
        self.printed = [model.numbers[name] for name in self.names]
        influence = influence[influence.any(axis=1)]
        if not _is_invertible(influence):
            raise NotCheckableError(
                f"The model has {len(self.names)} printed numbers for {chosen.sum()} coefficients, and they"
                " do not match one to one, so a plain regression cannot have given it."
            )
        in_one_place = (np.count_nonzero(influence, axis=1) == 1).all()
        self.is_plain = in_one_place and np.allclose(np.abs(influence.sum(axis=1)), 1)
        self.places = np.abs(influence).argmax(axis=1)
        self._signs = np.sign(influence.sum(axis=1))
        self._as_printed = self._coefficients(self.names, values_of(self.printed)[None])

    def solve(self, estimates: Array) -> Array:
        """The numbers (m, k) that give these coefficients, or NaN. Newton's method, on the first's slopes."""
        if self.is_plain:
            return values_of(self.printed) + self._signs * (estimates - self._as_printed)[:, self.places]
        values = np.tile(values_of(self.printed), (len(estimates), 1))
        for _ in range(NEWTON_STEPS):
            misses = estimates - self._coefficients(self.names, values)
            close = (np.abs(misses) <= SOLVED * (np.abs(estimates) + np.abs(values).min())).all(axis=1)
            if close.all() or not np.isfinite(values[0]).all():
                break
            step = misses @ np.linalg.pinv(self._slopes(self.names, values[0]), rtol=0)
            # A long step could cross a pole, as of r / K.
            values = values + np.clip(step, -np.abs(values) / 2, np.abs(values))
        return np.where(close[:, None], values, np.nan)

    def _coefficients(self, names: list[str], values: Array) -> Array:
        parameters = printed_values(self.model.numbers) | dict(zip(names, values.T))
        found = self.model.coefficients(parameters)[:, self.chosen]
        return np.broadcast_to(found, (len(values), self.chosen.sum()))

    def _slopes(self, names: list[str], values: Array) -> Array:
        """Of the coefficients, at one setting: (names, k)."""
        steps = RELATIVE_STEP * (np.abs(values) + [self.model.numbers[name].half for name in names])
        return central_jacobian(partial(self._coefficients, names), values, steps).T


def _is_invertible(matrix: Array) -> bool:
    """Whatever the units of its rows and columns."""
    rows, columns = matrix.shape
    if not 0 < rows == columns:
        return False
    scaled = matrix / np.abs(matrix).max(axis=1, keepdims=True)
    scaled /= np.abs(scaled).max(axis=0).clip(SMALLEST)
    return bool(np.linalg.matrix_rank(scaled) == rows)
