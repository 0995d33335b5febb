"""One random draw for each question, with far less noise in their sum than independent draws have."""

import numpy as np

from thinkroom.forecast.probe import Floats, Ints

NONE = -1
"""The draw that falls in no column."""
_GOLDEN_STEP = (5**0.5 - 1) / 2
"""Steps of this size around a circle leave the most even gaps."""


def even_quantiles(chances: Floats, rng: np.random.Generator) -> Floats:
    """Return a uniform number for each row. Rows with like chances get numbers that are evenly spread."""
    like_together = np.lexsort((rng.random(len(chances)), chances.max(1)))
    quantiles = np.empty(len(chances))
    quantiles[like_together] = (rng.random() + _GOLDEN_STEP * np.arange(len(chances))) % 1
    return quantiles


def draw_evenly(chances: Floats, rng: np.random.Generator) -> Ints:
    """Return a column for each row, or NONE with whatever chance the row leaves over."""
    likeliest_first = np.argsort(-chances, axis=1, kind="stable")
    edges = np.take_along_axis(chances, likeliest_first, axis=1).cumsum(1)
    passed = (even_quantiles(chances, rng)[:, None] >= edges).sum(1)
    columns = np.column_stack([likeliest_first, np.full(len(chances), NONE)])
    return np.asarray(columns[np.arange(len(chances)), passed])
