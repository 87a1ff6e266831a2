"""The polynomial that code computes for du/dt or the Jacobian, as the few terms by which it is off.

This is sparse regression by orthogonal least squares: from tens of thousands of terms, add the one that
explains most of what is left, until nothing is.
"""

from collections.abc import Iterator, Sequence
from itertools import product

import numpy as np

from nnlv_ref.guard.cases.case import EXTINCT, INTEGER, LARGE, TINY, Case
from nnlv_ref.guard.compare import usable
from nnlv_ref.guard.diagnosis.amounts import simpler
from nnlv_ref.guard.diagnosis.evidence import Evidence, Suspect
from nnlv_ref.guard.expected import expected
from nnlv_ref.guard.forms import terms
from nnlv_ref.guard.forms.model import JACOBIAN_TERMS, SLOPE_TERMS
from nnlv_ref.guard.forms.terms import ALL, OWN, PARTNERS, SPECIES, Term
from nnlv_ref.guard.forms.variant import Changes
from nnlv_ref.support.arrays import Array

OPERATIONS = {"rhs": SLOPE_TERMS, "jacobian": JACOBIAN_TERMS}
MOST_TERMS = 4
_MOST_SPECIES = {"rhs": 8, "jacobian": 5}  # in the cases that are fitted, to keep their rows few
_SLIPS = (-2.0, -1.0, 1.0)  # what is added of a term that is flipped, missing or doubled
_TIE = 1e-9
_OFFERED = 3  # of the polynomials that give the answers equally well


def is_sound(op: str, term: Term) -> bool:
    """Whether a term is part of the right polynomial."""
    of_r = term.partners == OWN and term.coefficient == "r[i]" and term.summed
    if op == "rhs":
        return term.states == "u[i]" if of_r else (term.coefficient, term.states) == ("A[i,j]", "u[i] u[j]")
    if of_r:
        return term.states == "1"
    return (term.coefficient, term.states) == ("A[i,j]", "u[j]" if term.summed else "u[i]")


class _Dictionary:
    """Every term's value at each entry of some answers. A term is a species' mask times a column."""

    def __init__(self, cases: Sequence[Case]) -> None:
        self.op = cases[0].op
        self.columns = np.concatenate([self._columns(case) for case in cases])
        self.masks = np.concatenate([self._masks(case) for case in cases], axis=1)
        self.squares = self.masks @ self.columns**2
        sums = [True] if self.op == "rhs" else [True, False]
        self.keys = list(product(sums, PARTNERS, terms.COEFFICIENTS, terms.PRODUCTS))

    def _columns(self, case: Case) -> Array:
        r, A, u = case.args.values()
        n = len(u)
        i, j = terms.grid(n)
        partners = np.array([present(i, j, n) for present in PARTNERS.values()])
        coefficients = np.array([factor(i, j, r, A) for factor in terms.COEFFICIENTS.values()])
        products = np.array([factor(i, j, u) for factor in terms.PRODUCTS.values()])
        entries = np.einsum("pij,cij,sij->ijpcs", partners, coefficients, products).reshape(n, n, -1)
        summed = entries.sum(axis=1)
        if self.op == "rhs":
            return summed
        return np.concatenate([np.eye(n)[..., None] * summed[:, None], entries], axis=-1).reshape(n * n, -1)

    def _masks(self, case: Case) -> Array:
        n = len(case.args["u"])
        species = np.repeat(np.arange(n), 1 if self.op == "rhs" else n)
        return np.array([present(species, n) for present in SPECIES.values()], float)

    def term(self, index: tuple[int, int]) -> Term:
        summed, partners, coefficient, states = self.keys[index[1]]
        return Term(list(SPECIES)[index[0]], partners, coefficient, states, summed)

    def values(self, chosen: Sequence[tuple[int, int]]) -> Array:
        return np.array([self.masks[mask] * self.columns[:, column] for mask, column in chosen]).T

    def best(self, chosen: Sequence[tuple[int, int]], error: Array) -> tuple[int, int]:
        """The term that explains most beside those chosen. Of equal ones, the first."""
        spare = self.squares
        if chosen:
            basis = np.linalg.qr(self.values(chosen))[0]
            error = error - basis @ (basis.T @ error)
            spare = spare - sum(((self.masks * axis) @ self.columns) ** 2 for axis in basis.T)
        overlaps = (self.masks * error) @ self.columns
        gains = np.where(spare > _TIE * self.squares, overlaps**2 / spare, 0)
        among_best = gains >= (1 - _TIE) * gains.max()
        mask, column = np.unravel_index(among_best.argmax(), gains.shape)
        return int(mask), int(column)


def recovered(evidence: Evidence) -> Iterator[Suspect]:
    """The shortest lists of terms that give every second ordinary answer."""
    op = evidence.op

    def ordinary(cases: Sequence[Case]) -> list[Case]:
        return [case for case in cases if _is_ordinary(case) and usable(case, evidence.seen[case.name])][::2]

    if not ordinary(evidence.wrong):
        return
    fitted = ordinary(evidence.wrong) + ordinary(evidence.right)
    dictionary = _Dictionary(fitted)
    right = np.concatenate([expected(case)["result"].ravel() for case in fitted])
    error = np.concatenate([evidence.seen[case.name]["result"].ravel() for case in fitted]) - right
    round_off = evidence.bar.precision.terms * np.linalg.norm(np.abs(right) + np.abs(error))

    found = _shortest_polynomials(dictionary, error, round_off)
    for polynomial in sorted(dict.fromkeys(found), key=lambda pairs: _oddness(op, pairs))[:_OFFERED]:
        yield Suspect(measured={OPERATIONS[op]: polynomial}, used=frozenset(fitted))


def _shortest_polynomials(dictionary: _Dictionary, error: Array, round_off: float) -> list[terms.Terms]:
    """A term that replaces another is often so like it that neither stands out alone.

    So the search starts from no term, and also from each part of the right polynomial.
    """
    columns = range(len(dictionary.keys))
    sound = [column for column in columns if is_sound(dictionary.op, dictionary.term((0, column)))]
    starts = [index for index in product(range(len(SPECIES)), sound) if dictionary.squares[index]]
    candidates = [[], *([index] for index in starts)]
    for length in range(1, MOST_TERMS + 1):
        found = []
        for chosen in candidates:
            if len(chosen) < length:
                chosen.append(dictionary.best(chosen, error))
            if factors := _factors(dictionary.values(chosen), error, round_off):
                found.append(tuple(zip(map(dictionary.term, chosen), factors)))
        if found:
            return found
    return []


def slope_slips() -> Iterator[Changes]:
    """One part of du/dt flipped, missing, doubled or without its factor u[i].

    A solver's answers are no polynomial, so there these are tried one by one.
    """
    parts = [
        (OWN, "r[i]", "u[i]", "1"),
        *((partners, "A[i,j]", "u[i] u[j]", "u[j]") for partners in PARTNERS),
    ]
    for species, (partners, coefficient, states, per_capita) in product(SPECIES, parts):
        term = Term(species, partners, coefficient, states)
        yield from ({SLOPE_TERMS: ((term, factor),)} for factor in _SLIPS)
        yield {SLOPE_TERMS: ((term, -1.0), (term._replace(states=per_capita), 1.0))}


def jacobian_slips() -> Iterator[Changes]:
    """One part of the Jacobian flipped, missing or doubled, for eigenvalues."""
    parts = [
        (OWN, "r[i]", "1", True),
        (ALL, "A[i,j]", "u[j]", True),
        *((partners, "A[i,j]", "u[i]", False) for partners in PARTNERS),
    ]
    for species, part, factor in product(SPECIES, parts, _SLIPS):
        yield {JACOBIAN_TERMS: ((Term(species, *part), factor),)}


def _is_ordinary(case: Case) -> bool:
    if case.traits & {INTEGER, TINY, LARGE, EXTINCT} or case.relation:
        return False
    rates_near_one = 0.01 < np.abs(case.args["r"]).max() < 100
    return bool(rates_near_one) and (case.species or 0) <= _MOST_SPECIES[case.op]


def _oddness(op: str, polynomial: terms.Terms) -> tuple[int, int]:
    """Whole factors come first: 'replaced by' says more than 'gains 0.5 times'."""
    fractional = sum(factor % 1 != 0 for _, factor in polynomial)
    sound = sum(is_sound(op, term) for term, _ in polynomial)
    return fractional, -sound


def _factors(values: Array, error: Array, round_off: float) -> list[float] | None:
    """The terms' factors, as simple as they can be, unless they leave more than round-off."""
    factors = np.linalg.lstsq(values, error)[0]

    def exact() -> bool:
        return bool(np.linalg.norm(values @ factors - error) <= round_off)

    if not exact():
        return None
    for k, fitted in enumerate(factors.tolist()):
        for written in [*simpler(fitted), fitted]:
            factors[k] = written
            if exact():
                break
    return factors.tolist()
