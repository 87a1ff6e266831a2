"""A user's file -> times and series."""

from nnlv_ref.tables.reading import Table, read_table

__all__ = ["Table", "read_table"]
