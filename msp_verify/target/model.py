"""The exact target h(z) = √radicand · Σ α_S χ_S(z)."""

from __future__ import annotations

from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any

from msp_verify.rationals import rational_text

Support = tuple[int, ...]
"""A set S, as ascending positions in ``Target.variables``."""

Term = tuple[Support, Fraction]


@dataclass(frozen=True)
class Target:
    """A multilinear polynomial on {±1}^P with exact coefficients."""

    variables: tuple[str, ...]
    """The P names in natural order. Each occurs in a term."""
    terms: tuple[Term, ...]
    """Distinct sets with nonzero coefficients, by size and then lexicographically."""
    radicand: int = 1
    """A squarefree integer whose root multiplies every term."""
    notes: tuple[str, ...] = field(default=(), compare=False)
    """What the reader assumed or rounded, for the user to see."""

    def to_json(self) -> dict[str, Any]:
        """The target's part of a certificate's ``problem``."""
        name = self.variables.__getitem__
        terms = [
            {"set": list(map(name, support)), "coefficient": rational_text(coefficient)}
            for support, coefficient in self.terms
        ]
        factor = {"radicand": str(self.radicand)} if self.radicand != 1 else {}
        return {"variables": list(self.variables), "terms": terms, **factor}
