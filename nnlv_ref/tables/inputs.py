"""Columns of inputs, such as a dose or a treatment, as numbers."""

import numpy as np
import pandas as pd

from nnlv_ref.support.arrays import Array
from nnlv_ref.support.errors import InputError
from nnlv_ref.tables.cells import Cells, as_numbers, each
from nnlv_ref.tables.numbers import is_missing, is_number
from nnlv_ref.tables.options import ReadOptions
from nnlv_ref.tables.series import decimal_mark
from nnlv_ref.tables.words import written

_SWITCH = {"yes": 1.0, "true": 1.0, "on": 1.0, "no": 0.0, "false": 0.0, "off": 0.0}
_UNTREATED = ("none", "no", "control", "placebo", "untreated", "baseline", "before")


def read_inputs(
    cells: Cells, titles: list[str], separator: str, options: ReadOptions
) -> tuple[pd.DataFrame, list[str]]:
    """The values (rows, titles) of inputs, which are numbers, yes and no, or two words; and notes."""
    mark = decimal_mark(cells, titles, separator, options)
    v = pd.DataFrame(index=range(len(cells.frame)))
    notes = []
    for title in titles:
        words = each(lambda cell: written(cell).lower(), cells[title])
        levels = _SWITCH
        pair = _two_words(words)
        if len(pair) == 2 and any(word not in _SWITCH for word in pair):
            levels = {pair[0]: 0.0, pair[1]: 1.0}
            notes.append(f"In {title!r}, {pair[0]!r} counts as 0 and {pair[1]!r} as 1.")
        numbers = as_numbers(cells[title], mark)
        v[title] = [levels.get(word, number) for word, number in zip(words, numbers)]
        unread = np.flatnonzero(~np.isfinite(v[title]))
        if len(unread):
            position = unread[0]
            raise InputError(
                f"{cells.place(position, title)}: an input needs a number at every time, not "
                f"{cells[title][position]!r:.60}; write 0 where it is absent"
            )
    return v, notes


def _two_words(words: Array) -> list[str]:
    """The words of a column that holds no number: any that means no treatment, and then in order of use."""
    distinct = [word for word in pd.unique(words) if word]
    if any(map(is_number, distinct)) or any(is_missing(word) for word in distinct if word != "none"):
        return []
    return sorted(distinct, key=lambda word: word not in _UNTREATED)
