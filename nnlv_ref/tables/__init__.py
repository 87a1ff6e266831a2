"""A user's file -> times and series."""

from nnlv_ref.tables.reading import Table, read_table
from nnlv_ref.tables.selection import Choice, select

__all__ = ["Choice", "Table", "read_table", "select"]
