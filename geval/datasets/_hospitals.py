"""Patients in hospitals of very unequal size."""

import pandas as pd

from geval.datasets._files import read


def load_hospitals() -> pd.DataFrame:
    """Return 1,495 stays of Medicare patients in 54 hospitals in Arizona, in 1991.

    Use it to try clusters of very unequal size: a hospital has from 1 to 92 of the rows. All the
    patients belong to one diagnostic group. To predict ``died``, leave out ``days``, which is known
    only after the stay.

    Returns
    -------
    DataFrame
        The ``hospital``'s number and the length of the stay in ``days``. The other columns are 0
        or 1: whether the patient ``died``, was ``age_80_or_more``, ``white``, or an ``hmo_member``
        (of a health maintenance organization), and whether the admission was ``urgent`` or an
        ``emergency``. If it was neither, it was planned.

    Notes
    -----
    This is ``medpar``, with its columns renamed, from Joseph M. Hilbe's R package COUNT, which is
    under the GPL, version 2. The package gives its source as the 1991 National Medpar data of the
    National Health Economics & Research Co., and has no separate notice for them.

    Examples
    --------
    >>> from geval.datasets import load_hospitals
    >>> stays = load_hospitals()
    >>> len(stays), stays["hospital"].nunique(), int(stays["died"].sum())
    (1495, 54, 513)
    """
    return read("hospitals")
