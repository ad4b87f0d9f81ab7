"""The activation σ: a power, another polynomial, or analytic."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from itertools import zip_longest
from math import gcd

from . import expression as form
from .values import Budget, limit, natural, require

# Integer coefficients from x^0 up, and their common denominator.
Polynomial = tuple[list[int], int]


@dataclass(frozen=True)
class Activation:
    """A power is (1+x)^degree. Any other polynomial is Σ numerators[r]·x^r / denominator."""

    kind: str
    degree: int = 0
    numerators: list[int] = field(default_factory=list)
    denominator: int = 1
    expression: form.Expression = field(default_factory=list)

    def scaled(self, order: int, p: int | None = None) -> Callable[[int], int]:
        """denominator·σ (order 0) or denominator·σ′ (order 1), on integers or mod p."""
        if self.kind == "power":
            factor, e = self.degree**order, self.degree - order
            if p is None:
                return lambda x: factor * int((1 + x) ** e)
            factor, e = factor % p, (e - 1) % (p - 1) + 1 if e else 0
            return lambda x: factor * pow(1 + x, e, p) % p
        coefficients = [a * r**order for r, a in enumerate(self.numerators)][order:][::-1]
        coefficients = [a % p if p else a for a in coefficients]

        def horner(x: int) -> int:
            value = 0
            for a in coefficients:
                value = (value * x + a) % p if p else value * x + a
            return value

        return horner

    def derivatives(self, count: int, p: int) -> list[int]:
        """m_0, …, m_(count−1) mod p."""
        m, product, degree = [], pow(self.denominator, -1, p), self.degree % p
        for r in range(count):
            if self.kind == "power":
                m.append(product)
                product = product * (degree - r) % p
            else:
                m.append(product * self.numerators[r] % p if r <= self.degree else 0)
                product = product * (r + 1) % p
        return m

    def shape(self) -> tuple[bool, bool, bool]:
        """Whether it is shown that m_0 = 0, that m_1 = 0, and that σ − σ(0) is odd."""
        if self.kind == "power":
            return False, False, self.degree == 1
        if self.kind == "polynomial":
            a = self.numerators
            return a[0] == 0, not any(a[1:2]), not any(a[2::2])
        parity, (value, slope) = form.fold(self.expression, form.parity)
        return value == 0, slope == 0, parity == "odd"


def read_activation(text: str, variables: int, budget: Budget) -> Activation:
    if text == "power":
        return Activation("power", 2 ** (8 * variables))
    if text.startswith("power:"):
        degree = natural(text.removeprefix("power:"))
        require(degree >= 1, "a power needs L >= 1")
        return Activation("power", degree)
    expression = form.parse(text)
    limit(form.fold(expression, form.size), 100_000, "the size of the expression")
    form.fold(expression, form.signs)
    bound = form.fold(expression, form.degree)
    if bound is None:
        return Activation("analytic", expression=expression)
    limit(bound, 1000, "the degree")
    a, denominator = form.fold(expression, partial(expand, budget))
    while len(a) > 1 and a[-1] == 0:
        a.pop()
    budget.spend(len(a) * denominator.bit_length() ** 2 / 50_000)
    common = gcd(denominator, *a) * (1 if denominator > 0 else -1)
    return Activation("polynomial", len(a) - 1, [c // common for c in a], denominator // common)


def expand(budget: Budget, op: str, n: int, *operands: Polynomial) -> Polynomial:
    """One operation of a polynomial expression, multiplied out."""

    def times(a: list[int], b: list[int]) -> list[int]:
        bits_a, bits_b = (sum(30 + c.bit_length() for c in factor) for factor in (a, b))
        budget.spend(20 + len(a) * len(b) + bits_a * bits_b / 50_000)
        product = [0] * (len(a) + len(b) - 1)
        for i, x in enumerate(a):
            for j, y in enumerate(b):
                product[i + j] += x * y
        return product

    if not operands:
        return [0, 1] if op == "x" else [n], 1
    (a, q), (b, s) = operands[0], operands[-1]
    if op == "+":
        return [x + y for x, y in zip_longest(times(a, [s]), times(b, [q]), fillvalue=0)], q * s
    if op == "*":
        return times(a, b), q * s
    if op == "/":
        return times(a, [s]), q * b[0]
    if op == "negate":
        return a, -q
    power = [1]
    for _ in range(n):
        power = times(power, a)
    return power, q**n
