"""σ and σ′ on numpy arrays, and their averages over a Gaussian."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.polynomial.hermite_e import hermegauss
from numpy.polynomial.polynomial import polyder, polyval
from numpy.typing import NDArray

from msp_verify.algebra.activation import Activation, Analytic, Power, read_activation
from msp_verify.algebra.expression import evaluate
from msp_verify.errors import InputError, LimitError

MAX_DEGREE = 100
_BLOCK = 8192

Floats = NDArray[np.float64]
Smoothed = Callable[[Floats, Floats], tuple[Floats, Floats, Floats]]
"""(r, s) ↦ E σ(x), E σ′(x) and E σ′(x)·G for x = r + sG. Row j of r goes with s[j]."""


@dataclass(frozen=True)
class Relu:
    """σ(x) = max(x, 0), which can be trained although no proof covers it."""

    text: str = "relu"
    rounding: float = 0.02
    """The flow's least smoothing. With none it has no slope to follow once s reaches 0."""


def read_trainable(text: str, dimension: int) -> Activation | Relu:
    """The activation that ``text`` names, if floating point can hold it."""
    if isinstance(text, str) and "".join(text.lower().split()) in ("relu", "relu(x)"):
        return Relu()
    activation = read_activation(text, dimension)
    if activation.text == "power":
        raise InputError(
            "the activation power, (1+x)^L with L = 2^(8P), overflows and cannot be simulated;"
            " use power:4 or sigmoid(x-1/2), say"
        )
    if not isinstance(activation, Analytic) and activation.degree > MAX_DEGREE:
        raise LimitError(f"activation: a simulation takes a degree of at most {MAX_DEGREE}")
    try:
        with np.errstate(all="ignore"):
            finite = bool(np.isfinite(value_and_slope(activation, np.zeros(1))).all())
    except OverflowError:
        finite = False
    if not finite:
        raise LimitError("activation: its numbers are too large for floating point")
    return activation


def value_and_slope(activation: Activation | Relu, x: Floats) -> tuple[Floats, Floats]:
    """σ(x) and σ′(x).

    >>> value_and_slope(Power("power:2", 2), np.array([2.0]))
    (array([9.]), array([6.]))
    """
    if isinstance(activation, Relu):
        return np.maximum(x, 0), (x > 0).astype(float)
    if isinstance(activation, Power):
        lower = np.ones_like(x) if activation.degree == 1 else _power(1 + x, activation.degree - 1)
        return lower * (1 + x), lower * activation.degree
    if isinstance(activation, Analytic):
        functions = {name: _remembering(function) for name, function in _FUNCTIONS.items()}
        value = evaluate(activation.expression, x, np.float64, functions)
        slope = evaluate(activation.slope, x, np.float64, functions)
        return np.broadcast_to(value, x.shape), np.broadcast_to(slope, x.shape)
    coefficients = [float(c) for c in activation.coefficients] or [0.0]
    return np.asarray(polyval(x, coefficients)), np.asarray(polyval(x, polyder(coefficients)))


def smoothed(activation: Activation | Relu, count: int) -> Smoothed:
    """The Gaussian averages: in closed form for ReLU, else on ``count`` Gauss–Hermite nodes."""
    if isinstance(activation, Relu):
        return partial(_smoothed_relu, activation.rounding)
    nodes, weights = hermegauss(count)
    weights /= weights.sum()
    rule = np.stack([weights, weights * nodes])

    def averages(r: Floats, s: Floats) -> tuple[Floats, Floats, Floats]:
        centres, spreads = r.ravel(), np.repeat(s, r.shape[1])
        result = np.empty((3, r.size))
        for block in blocks(r.size, count):
            x = centres[block] + nodes[:, None] * spreads[block]
            value, slope = value_and_slope(activation, x)
            result[0, block], result[1:, block] = weights @ value, rule @ slope
        value, slope, tilt = result.reshape(3, *r.shape)
        return value, slope, tilt

    return averages


def blocks(count: int, size: int) -> list[slice]:
    """Split ``count`` items of ``size`` numbers each, so that temporaries stay in the cache."""
    length = max(_BLOCK // size, 1)
    return [slice(start, start + length) for start in range(0, count, length)]


def _smoothed_relu(rounding: float, r: Floats, s: Floats) -> tuple[Floats, Floats, Floats]:
    from scipy.special import ndtr

    spread = np.hypot(s, rounding)[:, None]
    positive = ndtr(r / spread)
    density = np.exp(-0.5 * (r / spread) ** 2) / np.sqrt(2 * np.pi)
    return r * positive + spread * density, positive, density * s[:, None] / spread


def _power(base: Floats, exponent: int) -> Floats:
    """By squaring, since numpy's ``**`` is slow on negative bases."""
    if exponent == 1:
        return base
    half = _power(base * base, exponent // 2)
    return half * base if exponent % 2 else half


def _remembering(function: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """σ′ repeats the calls that σ makes, and comparing arguments is cheaper than calling again."""
    last: list[Any] = []

    def call(x: Any) -> Any:
        if not last or not np.array_equal(last[0], x):
            last[:] = x, function(x)
        return last[1]

    return call


_FUNCTIONS: dict[str, Callable[[Any], Any]] = {
    "exp": np.exp,
    "sigmoid": lambda x: 1 / (1 + np.exp(-x)),
    "softplus": lambda x: np.maximum(x, 0) + np.log1p(np.exp(-np.abs(x))),
    "tanh": np.tanh,
}
