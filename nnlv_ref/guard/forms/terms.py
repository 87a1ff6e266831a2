"""Polynomial terms that code may add to du_i/dt or to the Jacobian. A missing term is one added negatively.

A term is a coefficient times a product of states, for some species i and some partners j.
"""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from nnlv_ref.support.arrays import Array

Index = Callable[[Array, int], Any]  # (0..n - 1, n) -> the species that each one is taken for
Factor = Callable[..., Array]  # (i, j, r, A) or (i, j, u) -> an (n, n) array over i and j

# Which equations hold a term.
SPECIES: dict[str, Index] = {
    "every species": lambda i, n: i >= 0,
    "species 1": lambda i, n: i == 0,
    "species 2": lambda i, n: i == 1,
    "the last species": lambda i, n: i == n - 1,
    "the last species of several": lambda i, n: (i == n - 1) & (n > 1),
    "species 3": lambda i, n: i == 2,
    "species 4": lambda i, n: i == 3,
    "every species but the first": lambda i, n: i > 0,
}

OWN = "j = i"
ALL = "every j"
SINGLE_PARTNERS = {OWN: "i", "j = 1": "1", "j = 2": "2", "j = n": "n", "j = 3": "3"}  # and what j then is
PARTNERS: dict[str, Callable[[Array, Array, int], Any]] = {
    OWN: lambda i, j, n: j == i,
    ALL: lambda i, j, n: j >= 0,
    "every j but i": lambda i, j, n: j != i,
    "j = 1": lambda i, j, n: j == 0,
    "j = 2": lambda i, j, n: j == 1,
    "j = n": lambda i, j, n: j == n - 1,
    "j = 3": lambda i, j, n: j == 2,
    "j < i": lambda i, j, n: j < i,
    "j > i": lambda i, j, n: j > i,
}

# Other species that an index may name by mistake. Neighbours wrap round, as negative indices do.
_OTHERS: dict[str, Index] = {
    "1": lambda k, n: 0 * k,
    "2": lambda k, n: 0 * k + 1 % n,
    "n": lambda k, n: 0 * k + n - 1,
    "{}-1": lambda k, n: k - 1,
    "{}+1": lambda k, n: (k + 1) % n,
    "n+1-{}": lambda k, n: n - 1 - k,
}


class Term(NamedTuple):
    """Each field holds the words of one table's entry. In the Jacobian, a term may be `summed` over j
    into the diagonal; in du/dt it always is."""

    species: str
    partners: str
    coefficient: str
    states: str
    summed: bool = True


Terms = tuple[tuple[Term, float], ...]  # each with its factor


@cache
def grid(n: int) -> tuple[Array, Array]:
    """i and j, each of shape (n, n)."""
    i, j = np.indices((n, n))
    return i, j


def _with_other(words: str, index: str, value: Callable[..., Array]) -> dict[str, Factor]:
    """A factor for each species k that may stand in for an index, "i" or "j". `value` takes k first."""

    def factor(other: Index) -> Factor:
        return lambda i, j, *arrays: value(other(i if index == "i" else j, len(i)), i, j, *arrays)

    return {words.format(name.format(index)): factor(other) for name, other in _OTHERS.items()}


COEFFICIENTS: dict[str, Factor] = {
    "A[i,j]": lambda i, j, r, A: A,
    "r[i]": lambda i, j, r, A: r[i],
    "A[j,i]": lambda i, j, r, A: A.T,
    "A[i,i]": lambda i, j, r, A: A[i, i],
    "A[j,j]": lambda i, j, r, A: A[j, j],
    "r[j]": lambda i, j, r, A: r[j],
    "1": lambda i, j, r, A: np.ones(A.shape),
    "|A[i,j]|": lambda i, j, r, A: np.abs(A),
    "|r[i]|": lambda i, j, r, A: np.abs(r[i]),
    "r[i] A[i,j]": lambda i, j, r, A: r[i] * A,
    **_with_other("r[{}]", "i", lambda k, i, j, r, A: r[k]),
    **_with_other("A[{},j]", "i", lambda k, i, j, r, A: A[k, j]),
    **_with_other("A[i,{}]", "j", lambda k, i, j, r, A: A[i, k]),
}
PRODUCTS: dict[str, Factor] = {
    "u[i] u[j]": lambda i, j, u: u[i] * u[j],
    "u[i]": lambda i, j, u: u[i],
    "u[j]": lambda i, j, u: u[j],
    "1": lambda i, j, u: np.ones(i.shape),
    "u[i]^2": lambda i, j, u: u[i] ** 2,
    "u[j]^2": lambda i, j, u: u[j] ** 2,
    "u[i] u[j]^2": lambda i, j, u: u[i] * u[j] ** 2,
    "u[i]^2 u[j]": lambda i, j, u: u[i] ** 2 * u[j],
    **_with_other("u[{}]", "i", lambda k, i, j, u: u[k]),
    **_with_other("u[{}] u[j]", "i", lambda k, i, j, u: u[k] * u[j]),
    **_with_other("u[i] u[{}]", "j", lambda k, i, j, u: u[i] * u[k]),
}


def added(terms: Terms, r: Array, A: Array, u: Array) -> Array:
    """The terms as an (n, n) array, with the summed ones on its diagonal."""
    n = len(u)
    i, j = grid(n)
    total = np.zeros((n, n))
    for term, factor in terms:
        present = SPECIES[term.species](i, n) & PARTNERS[term.partners](i, j, n)
        coefficient = COEFFICIENTS[term.coefficient](i, j, r, A)
        entries = factor * present * coefficient * PRODUCTS[term.states](i, j, u)
        total += np.diag(entries.sum(axis=1)) if term.summed else entries
    return total
