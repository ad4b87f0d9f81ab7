"""Targets whose coefficients are polynomials in named parameters."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from flint import fmpq_mpoly, fmpq_mpoly_ctx

from msp_verify.rationals import to_fmpq, to_fraction
from msp_verify.target.model import Support, Target, natural_key
from msp_verify.target.parser import parse


@dataclass(frozen=True)
class Family:
    """A target for each value of the parameters."""

    variables: tuple[str, ...]
    parameters: tuple[str, ...]
    terms: tuple[tuple[Support, fmpq_mpoly], ...]
    radicand: int = 1

    def at(self, values: Sequence[Fraction | int] | Mapping[str, Fraction | int]) -> Target:
        """The member at these values, in the order of ``parameters`` or by name.

        It keeps all P variables, even one whose terms vanish there.
        """
        if isinstance(values, Mapping):
            values = [values[name] for name in self.parameters]
        point = [to_fmpq(value) for value in values]
        terms = ((support, to_fraction(value(*point))) for support, value in self.terms)
        return Target(self.variables, tuple(term for term in terms if term[1]), self.radicand)

    def __str__(self) -> str:
        return " + ".join(
            "*".join([f"({value})", *(self.variables[i] for i in support)])
            for support, value in self.terms
        )


def as_family(value: object, parameters: Sequence[str]) -> Family:
    """The family that text or a sympy expression describes."""
    ring = fmpq_mpoly_ctx.get(tuple(parameters), "lex")
    sums: dict[frozenset[str], Any] = {}
    for (names, powers), c in parse(str(value), parameters).items():
        term = ring.from_dict({tuple(map(powers.count, parameters)): to_fmpq(c)})
        sums[names] = sums.get(names, 0) + term
    variables = sorted({v for names, c in sums.items() if c != 0 for v in names}, key=natural_key)
    terms = [(tuple(sorted(map(variables.index, s))), c) for s, c in sums.items() if c != 0]
    terms.sort(key=lambda term: (len(term[0]), term[0]))
    return Family(tuple(variables), tuple(parameters), tuple(terms))
