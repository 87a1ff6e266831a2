"""A user's file or DataFrame -> experiments: times, states and inputs."""

from nnlv_ref.tables.files import read_cells
from nnlv_ref.tables.options import ReadOptions, spell_key
from nnlv_ref.tables.reading import read_frame, read_table
from nnlv_ref.tables.selection import Choice, select
from nnlv_ref.tables.table import Table

__all__ = ["Choice", "ReadOptions", "Table", "read_cells", "read_frame", "read_table", "select", "spell_key"]
