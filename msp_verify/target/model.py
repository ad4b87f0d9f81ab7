"""The exact target h(z) = √radicand · Σ α_S χ_S(z)."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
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

    @staticmethod
    def from_terms(terms: Mapping[Any, Any]) -> Target:
        """The target with these coefficients. Index i is the variable z_i."""
        return collected(
            (
                [v if isinstance(v, str) else f"z{v}" for v in names],
                Fraction(str(c)) if isinstance(c, float) else Fraction(c),
            )
            for names, c in terms.items()
        )

    def __str__(self) -> str:
        pieces = []
        for support, value in self.terms:
            factors = [self.variables[i] for i in support]
            if abs(value) != 1 or not factors:
                factors.insert(0, rational_text(abs(value)))
            pieces.append(("- " if value < 0 else "+ ") + "*".join(factors))
        text = " ".join(pieces) or "+ 0"
        text = text[2:] if text[0] == "+" else "-" + text[2:]
        return text if self.radicand == 1 else f"sqrt({self.radicand})*({text})"

    def to_json(self) -> dict[str, Any]:
        """The target's part of a certificate's ``problem``."""
        name = self.variables.__getitem__
        terms = [
            {"set": list(map(name, support)), "coefficient": rational_text(coefficient)}
            for support, coefficient in self.terms
        ]
        factor = {"radicand": str(self.radicand)} if self.radicand != 1 else {}
        return {"variables": list(self.variables), "terms": terms, **factor}


def natural_key(name: str) -> list[Any]:
    """The sort key that puts z2 before z10."""
    return [int(p) if i % 2 else p for i, p in enumerate(re.split(r"([0-9]+)", name))]


def collected(terms: Iterable[tuple[Iterable[str], Fraction]]) -> Target:
    """The target that is the sum of these terms."""
    sums: dict[frozenset[str], Fraction] = {}
    for names, value in terms:
        sums[frozenset(names)] = sums.get(frozenset(names), 0) + value
    variables = sorted({v for names, c in sums.items() if c for v in names}, key=natural_key)
    place = {name: i for i, name in enumerate(variables)}
    kept = [(tuple(sorted(place[v] for v in names)), c) for names, c in sums.items() if c]
    return Target(tuple(variables), tuple(sorted(kept, key=lambda t: (len(t[0]), t[0]))))
