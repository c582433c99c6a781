"""The intervals of docs/rbgp.md, from counts of samples that scored 0, 1/4, 1/2, 3/4 and 1."""

from collections.abc import Sequence
from math import exp, log, pi, sqrt
from statistics import NormalDist

SCORES = (0.0, 0.25, 0.5, 0.75, 1.0)
STAKES = [0.9 * (2 / 3) ** j for j in range(12)]

Counts = Sequence[int]


def mean(counts: Counts) -> float:
    return sum(n * x for n, x in zip(counts, SCORES, strict=True)) / sum(counts)


def variance(counts: Counts) -> float:
    return sum(n * (x - mean(counts)) ** 2 for n, x in zip(counts, SCORES, strict=True)) / sum(counts)


def padded(counts: Counts) -> Counts:
    """With one more lost sample and one more won."""
    return [counts[0] + 1, *counts[1:4], counts[4] + 1]


def standard_error(counts: Counts) -> float:
    return sqrt(variance(counts) / sum(counts))


def spend(delta: float, use: int) -> float:
    return 6 * delta / (pi * use) ** 2


def radius(bound: str, samples: int, spread: float, delta: float) -> float:
    """That of betting is the rough one, which only decides when a candidate is given up."""
    if bound == "hoeffding":
        return sqrt(log(2 / delta) / (2 * samples))
    if bound == "bernstein":
        return sqrt(2 * spread * log(3 / delta) / samples) + 3 * log(3 / delta) / samples
    if bound == "tighter":
        return min(radius(other, samples, spread, delta / 2) for other in ("hoeffding", "bernstein"))
    if bound == "betting":
        price = log(len(STAKES) / delta)
        return sqrt(2 * spread * price / samples) + price / (2 * samples)
    raise ValueError(f"there is no bound `{bound}`")


def interval(bound: str, counts: Counts, delta: float) -> tuple[float, float]:
    if bound == "betting":
        return _lowest_plausible(counts, delta / 2), 1 - _lowest_plausible(counts[::-1], delta / 2)
    reach = radius(bound, sum(counts), variance(counts), delta)
    return max(mean(counts) - reach, 0.0), min(mean(counts) + reach, 1.0)


def fixed_interval(counts: Counts, confidence: float) -> tuple[float, float]:
    """The adjusted Wald interval of a validation or a milestone."""
    wider = padded(counts)
    reach = NormalDist().inv_cdf((1 + confidence) / 2) * standard_error(wider)
    return min(max(mean(wider) - reach, 0.0), mean(counts)), max(min(mean(wider) + reach, 1.0), mean(counts))


def _lowest_plausible(counts: Counts, alpha: float) -> float:
    def is_rejected(m: float) -> bool:
        logs = [sum(n * log(1 - c + c * x / m) for n, x in zip(counts, SCORES, strict=True)) for c in STAKES]
        return max(logs) + log(sum(exp(each - max(logs)) for each in logs) / len(logs)) >= -log(alpha)

    low, high = 0.0, mean(counts)
    while high - low > 1e-10:
        middle = (low + high) / 2
        low, high = (middle, high) if is_rejected(middle) else (low, middle)
    return low
