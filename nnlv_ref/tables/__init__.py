"""A user's file -> times and series."""

from nnlv_ref.tables.reading import Table, blaming, read_table
from nnlv_ref.tables.selection import Choice, select

__all__ = ["Choice", "Table", "blaming", "read_table", "select"]
