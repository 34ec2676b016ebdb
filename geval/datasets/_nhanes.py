"""A health survey with strata, sampling units and design weights."""

import pandas as pd

from geval.datasets._files import read


def load_nhanes() -> pd.DataFrame:
    """Return 10,337 people from the second US National Health and Nutrition Examination Survey.

    Use it to try a real stratified design: pass ``strata``, ``groups`` and ``weights``. The survey
    ran from 1976 to 1980. This is an extract for teaching; draw no medical conclusion from it.

    Returns
    -------
    DataFrame
        The ``stratum``, of which there are 31; the sampling ``unit``, 1 or 2 within its stratum;
        the design ``weight``; ``region`` and ``race``; ``zinc`` in the blood serum; and 0 or 1 for
        ``diabetes``, ``high_lead`` in the blood and ``high_blood_pressure``. ``zinc``,
        ``diabetes`` and ``high_lead`` have missing values. The units' numbers start again in each
        stratum, so declare them with ``nested=True``.

    Notes
    -----
    The National Center for Health Statistics collected the data, which as a work of the US
    government are in the public domain. The extract is ``nhanes2`` from Mamadou S. Diallo's Python
    package samplics 0.6.1, which is under the MIT licence. Columns and codes were given names.

    Examples
    --------
    >>> from geval.datasets import load_nhanes
    >>> people = load_nhanes()
    >>> len(people), people.groupby(["stratum", "unit"]).ngroups
    (10337, 62)
    """
    return read("nhanes")
