"""The options of a simulation, checked and with their defaults filled in."""

from dataclasses import dataclass
from fractions import Fraction

from msp_verify.analysis.quantities import Quantity, read_quantity
from msp_verify.errors import InputError, LimitError

DEFAULT_ACTIVATION = "sigmoid(x-1/2)"


@dataclass(frozen=True)
class Dynamics:
    """Joint training of both layers, and the quadrature of its flow."""

    time: float
    smoothing: float
    penalty_a: float
    penalty_w: float
    nodes: int


@dataclass(frozen=True)
class Training:
    """SGD in dimension ``dim``."""

    dim: int
    width: int
    batch: int
    step: float
    seed: int
    repeats: int


@dataclass(frozen=True)
class Phases:
    """The two-phase schedule. The kernel decides a ``step`` or ``time`` that is None."""

    eta: Fraction
    steps: int
    step: float | None
    time: float | None
    nodes: int


def number(name: str, value: Quantity, least: str, most: str) -> Fraction:
    """An option's value, if it lies in the stated range.

    >>> number("step", "1/2", "1e-9", "1e6")
    Fraction(1, 2)
    """
    exact = read_quantity(value, name)
    if exact < Fraction(least):
        raise InputError(f"{name} must be at least {least}")
    if exact > Fraction(most):
        raise LimitError(f"{name} is past the limit of {most}")
    return exact


def real(name: str, value: Quantity | None, default: float, least: str, most: str) -> float:
    """An option as a float."""
    return default if value is None else float(number(name, value, least, most))


def whole(name: str, value: Quantity | None, default: int, least: int, most: int) -> int:
    """An option that counts something."""
    exact = default if value is None else number(name, value, str(least), str(most))
    if exact.denominator != 1:
        raise InputError(f"{name} must be a whole number")
    return int(exact)


def refuse(reason: str, **options: object) -> None:
    """Refuse an option that was given and would have no effect."""
    for name, value in options.items():
        if value is not None:
            raise InputError(f"--{name.replace('_', '-')} {reason}")
