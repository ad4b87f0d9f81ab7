"""Targets whose coefficients are polynomials in named parameters."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction

from flint import fmpq_mpoly, fmpq_mpoly_ctx

from msp_verify.errors import InputError
from msp_verify.rationals import to_fmpq, to_fraction
from msp_verify.target.expression import Values, coefficient_values, expand
from msp_verify.target.model import Support, Target, heading_text, in_natural_order, sum_text
from msp_verify.target.names import Names, name_list
from msp_verify.target.polynomial import constant


@dataclass(frozen=True)
class Family:
    """A target for each value of the parameters. The other fields are as in ``Target``."""

    variables: tuple[str, ...]
    parameters: tuple[str, ...]
    terms: tuple[tuple[Support, fmpq_mpoly], ...]
    radicand: int = 1
    notes: tuple[str, ...] = field(default=(), compare=False)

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
        terms = ((support, self._text(value)) for support, value in self.terms)
        return heading_text(self.variables) + sum_text(self.variables, terms, self.radicand)

    def _text(self, coefficient: fmpq_mpoly) -> str:
        factors = []
        for exponents, value in coefficient.terms():
            powers = zip(self.parameters, exponents)
            factors.append(([p if n == 1 else f"{p}^{n}" for p, n in powers if n], str(value)))
        names = ["*".join(powers) for powers, _ in factors]
        terms = [((i,) if names[i] else (), value) for i, (_, value) in enumerate(factors)]
        text = sum_text(names, terms, 1)
        return text if len(terms) == 1 else f"({text})"


def as_family(
    value: object, parameters: Sequence[str], *, variables: Names = None, values: Values = None
) -> Family:
    """The family that text or a sympy expression describes.

    >>> family = as_family("z1 + t z1z2 + (1 - t^2) z3", ["t"])
    >>> print(family, "|", family.at([1]))
    z1 + (-t^2 + 1)*z3 + t*z1*z2 | z1 + z1*z2
    """
    names = name_list(parameters)
    if not names:
        raise InputError("name at least one parameter, as in --param t")
    coefficients = coefficient_values(values)
    if both := coefficients.keys() & set(names):
        raise InputError(f"{min(both)} cannot both be a parameter and have a value")
    # FLINT takes only ASCII names.
    labels = tuple(name.encode("ascii", "backslashreplace").decode() for name in names)
    ring = fmpq_mpoly_ctx.get(labels, "lex")
    coefficients.update(zip(names, map(constant, ring.gens())))
    read = expand(value, variables, coefficients)
    kept, terms = in_natural_order(read.names, read.terms)
    lifted = tuple((support, ring.constant(0) + coefficient) for support, coefficient in terms)
    return Family(kept, names, lifted, read.radicand if lifted else 1, read.notes)
