"""Read tables as people save them."""

from geval._tools.tables.read import read_table

__all__ = ["read_table"]
