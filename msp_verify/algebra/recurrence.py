"""The first-layer recurrence u ← u + ζ·E[h σ′(⟨u,z⟩) z], over any ring."""

from collections.abc import Callable, Sequence
from typing import Any


def preactivations(weights: Sequence[Any], zero: Any) -> list[Any]:
    """⟨u, z⟩ at every point of the cube, in order.

    >>> preactivations([1, 10], 0)
    [11, 9, -9, -11]
    """
    values = [zero]
    for weight in weights:
        values = [value + weight for value in values] + [value - weight for value in values]
    return values


def first_moments(values: Sequence[Any]) -> list[Any]:
    """Σ_z values[z]·z_i, for each coordinate i."""
    moments = []
    while half := len(values) // 2:
        plus, minus = values[:half], values[half:]
        moments.append(sum(plus[1:], plus[0]) - sum(minus[1:], minus[0]))
        values = [a + b for a, b in zip(plus, minus)]
    return moments[::-1]


def first_layer(
    table: Sequence[Any], zeta: Any, slope: Callable[[Any], Any], steps: int
) -> list[Any]:
    """The weights u^steps from u = 0. ``table`` holds h(z)/N, and ``slope`` is σ′."""
    zero = zeta * 0
    weights = [zero] * (len(table).bit_length() - 1)
    for _ in range(steps):
        drift = first_moments([h * slope(r) for h, r in zip(table, preactivations(weights, zero))])
        weights = [u + zeta * d for u, d in zip(weights, drift)]
    return weights
