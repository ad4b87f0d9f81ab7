"""The activation σ: a power of 1 + x, another polynomial, or an analytic expression."""

import re
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from math import factorial, perm
from typing import Any

from flint import fmpq_poly

from msp_verify.algebra.expression import Node, derivative, evaluate
from msp_verify.algebra.expression_parser import MAX_CHARACTERS, parse_expression
from msp_verify.errors import InputError, LimitError
from msp_verify.rationals import to_fraction

MAX_DEGREE = 1000
"""For a polynomial written as an expression. ``power:L`` has no such limit."""


@dataclass(frozen=True)
class Power:
    """σ(x) = (1 + x)^degree."""

    text: str
    degree: int

    def derivative_at_zero(self, order: int) -> Fraction:
        """m_order."""
        return Fraction(perm(self.degree, order))

    def expanded(self) -> fmpq_poly:
        """σ itself. The caller makes sure that the degree is small."""
        return fmpq_poly([1, 1]) ** self.degree


@dataclass(frozen=True)
class Polynomial:
    """σ(x) = Σ coefficients[k]·x^k, with a nonzero last coefficient."""

    text: str
    coefficients: tuple[Fraction, ...]

    @property
    def degree(self) -> int:
        """The degree, or 0 for the zero polynomial."""
        return max(len(self.coefficients) - 1, 0)

    def derivative_at_zero(self, order: int) -> Fraction:
        """m_order."""
        if order >= len(self.coefficients):
            return Fraction(0)
        return factorial(order) * self.coefficients[order]

    def expanded(self) -> fmpq_poly:
        """σ itself."""
        terms = (fmpq_poly([c.numerator], c.denominator) for c in self.coefficients)
        return sum((term.left_shift(k) for k, term in enumerate(terms)), fmpq_poly())


@dataclass(frozen=True)
class Analytic:
    """Any other σ. The grammar makes it real-analytic on all of ℝ."""

    text: str
    expression: Node

    @cached_property
    def slope(self) -> Node:
        """σ′."""
        return derivative(self.expression)


Algebraic = Power | Polynomial
Activation = Power | Polynomial | Analytic


def read_activation(text: str, dimension: int) -> Activation:
    """The activation that ``text`` names, for a target of ``dimension`` variables.

    >>> read_activation("power", 1), read_activation("(1 + x)^3", 1)
    (Power(text='power', degree=256), Power(text='power:3', degree=3))
    >>> read_activation("x + x**2/2", 1).text
    'x+x^2/2'
    """
    if not isinstance(text, str):
        raise InputError(f"activation must be text such as 'power:3', not {text!r}")
    name = text.strip().lower()
    if name == "power":
        return Power("power", 1 << 8 * dimension)
    if len(name) > MAX_CHARACTERS:
        raise LimitError(f"activation: longer than {MAX_CHARACTERS} characters")
    if name.startswith("power"):
        match = re.fullmatch(r"power\s*:\s*0*([1-9][0-9]*)", name)
        if not match:
            raise InputError(f"activation {text!r}: power:L needs a whole number L of 1 or more")
        return Power(f"power:{match[1]}", int(match[1]))
    if match := re.fullmatch(r"\((?:1\+x|x\+1)\)(?:\^|\*\*)([1-9][0-9]*)", name.replace(" ", "")):
        return Power(f"power:{match[1]}", int(match[1]))
    node = parse_expression(text)
    degree = _degree(node)
    if degree is None:
        return Analytic(str(node), node)
    if degree > MAX_DEGREE:
        raise LimitError(f"activation: degree {degree} is past {MAX_DEGREE}; power:L takes any L")
    polynomial: Any = evaluate(node, fmpq_poly([0, 1]), lambda n: fmpq_poly([n]), {})
    return Polynomial(str(node), tuple(map(to_fraction, polynomial.coeffs())))


def _degree(node: Node) -> int | None:
    """A bound on the degree of every subexpression, or None if the form is no polynomial."""
    if node.calls_function() or (node.head == "/" and node.operands[1].has_x()):
        return None
    degrees = []
    for operand in node.operands:
        if (degree := _degree(operand)) is None:
            return None
        degrees.append(degree)
    if node.head == "^":
        return degrees[0] * max(node.number, 1)
    return sum(degrees) if node.head == "*" else max(degrees, default=int(node.head == "x"))
