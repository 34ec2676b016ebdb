"""How much worse a model is for being old, measured on rows that a newer model also predicted."""

from dataclasses import dataclass

import numpy as np

from geval._core.forecast.history import History

#: A comparison counts half as much for each such share of the data that has passed since.
HALF_LIFE = 0.15
#: The final model will not age exactly as the earlier ones did. This share stays uncertain.
DOUBT = 0.2


@dataclass(frozen=True)
class Ageing:
    """The log of a model's error over that of a model one step old, at several ages."""

    ages: np.ndarray
    effects: np.ndarray
    standard_errors: np.ndarray

    def effect(self, ages: np.ndarray) -> np.ndarray:
        return self._read(self.effects, ages)

    def variance(self, ages: np.ndarray) -> np.ndarray:
        return self._read(self.standard_errors, ages) ** 2 + (DOUBT * self.effect(ages)) ** 2

    def _read(self, values: np.ndarray, ages: np.ndarray) -> np.ndarray:
        """Interpolate. Beyond the oldest age the error grows as a power of the age, no faster."""
        first, second, last = self.ages[[0, 1, -1]]
        before = np.minimum(ages - first, 0) * values[1] / (second - first)
        beyond = np.log(np.maximum(ages / last, 1)) * last * values[-1] / (last - first)
        return np.interp(ages, self.ages, values) + before + beyond


def measure_ageing(history: History) -> Ageing:
    """Compare each period's newest model with those that are 1, 2, ... periods older."""
    logs, ages = history.log_losses, history.ages
    recency = history.sizes * 0.5 ** ((1 - history.position(history.times)) / HALF_LIFE)
    newest_age = np.average(np.diagonal(ages), weights=recency)
    points = [(newest_age, 0.0, 0.0)]
    for lag in range(1, len(logs) // 2 + 1):
        weights = recency[lag:] / recency[lag:].sum()
        ratios = np.diagonal(logs, lag) - np.diagonal(logs)[lag:]
        age = newest_age + weights @ (np.diagonal(ages, lag) - np.diagonal(ages)[lag:])
        effect, concentration = weights @ ratios, weights @ weights
        variance = weights @ (ratios - effect) ** 2 * concentration / (1 - concentration)
        if age > points[-1][0]:  # uneven periods can break the order
            points.append((age, effect, np.sqrt(variance)))
    return Ageing(*np.transpose(points))
