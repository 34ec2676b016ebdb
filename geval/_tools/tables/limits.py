"""The largest table that is read. While it is read, a cell takes about 100 bytes of memory."""

MOST_BYTES = 500_000_000
MOST_ROWS = 2_000_000
MOST_COLUMNS = 20_000
MOST_CELLS = 50_000_000


def check_bytes(n_bytes: int) -> None:
    if n_bytes > MOST_BYTES:
        raise ValueError(
            f"The file holds more than the limit of {MOST_BYTES / 1e6:g} MB, unpacked. "
            f"Save fewer columns, or a sample of whole groups or periods."
        )


def check_shape(n_rows: int, n_columns: int) -> None:
    sizes = (
        (n_rows, MOST_ROWS, "rows"),
        (n_columns, MOST_COLUMNS, "columns"),
        (n_rows * n_columns, MOST_CELLS, "cells"),
    )
    for size, most, unit in sizes:
        if size > most:
            raise ValueError(
                f"The table has {size:,} {unit}, and the limit is {most:,}. "
                f"Keep fewer columns, or a sample of whole groups or periods."
            )
