"""What a certificate is about: a target, an activation and a number of first-layer steps."""

from dataclasses import dataclass
from functools import cached_property
from numbers import Integral
from typing import Any

from msp_verify.algebra.activation import Activation, read_activation
from msp_verify.algebra.cube import Cube
from msp_verify.errors import InputError, LimitError
from msp_verify.target.model import Target
from msp_verify.target.places import quoted

MAX_STEPS = 1000
"""Or P, if that is more."""


@dataclass(frozen=True)
class Problem:
    """A target with the σ and K of Phase 1."""

    target: Target
    activation: Activation
    steps: int

    @property
    def dimension(self) -> int:
        """P."""
        return len(self.target.variables)

    @property
    def size(self) -> int:
        """N = 2^P."""
        return 1 << self.dimension

    @cached_property
    def cube(self) -> Cube:
        """The target's values, for work across the cube."""
        return Cube(self.target)

    def to_json(self) -> dict[str, Any]:
        """A certificate's ``problem``."""
        return {**self.target.to_json(), "activation": self.activation.text, "steps": self.steps}


def pose(target: Target, activation: str = "power", steps: int | None = None) -> Problem:
    """Check the options against the target. ``steps`` defaults to P."""
    dimension = len(target.variables)
    if steps is None:
        steps = dimension
    least, most = min(dimension, 1), max(dimension, MAX_STEPS)
    if isinstance(steps, bool) or not isinstance(steps, Integral) or steps < least:
        raise InputError(f"steps must be a whole number of 1 or more, not {quoted(steps)}")
    if steps > most:
        raise LimitError(f"steps: {quoted(steps)} is past the limit of {most}")
    return Problem(target, read_activation(activation, dimension), int(steps))
