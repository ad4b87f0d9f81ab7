"""Sums, products, brackets and powers of variables and numbers."""

import re
from collections.abc import Sequence
from fractions import Fraction

from msp_verify.errors import InputError

Polynomial = dict[tuple[frozenset[str], tuple[str, ...]], Fraction]


def _product(left: Polynomial, right: Polynomial) -> Polynomial:
    out: Polynomial = {}
    for (s, p), a in left.items():
        for (t, q), b in right.items():
            key = (s ^ t, tuple(sorted(p + q)))
            out[key] = out.get(key, 0) + a * b
    return out


def parse(text: str, parameters: Sequence[str] = ()) -> Polynomial:
    """Expand ``text``."""
    tokens = ["", *re.findall(r"[A-Za-z]\d*|\d*\.?\d+|\S", text.replace("**", "^"))[::-1]]
    one: tuple[frozenset[str], tuple[str, ...]] = (frozenset(), ())

    def total() -> Polynomial:
        out: Polynomial = {}
        while True:
            sign = -1 if tokens[-1] in ("+", "-") and tokens.pop() == "-" else 1
            for key, value in term().items():
                out[key] = out.get(key, 0) + sign * value
            if tokens[-1] not in ("+", "-"):
                return out

    def term() -> Polynomial:
        out = factor()
        while tokens[-1] not in ("+", "-", ")", ""):
            operator = tokens.pop() if tokens[-1] in "*/" else "*"
            right = factor()
            if operator == "/":
                if list(right) != [one] or not right[one]:
                    raise InputError("division by zero or by a variable")
                right = {one: 1 / right[one]}
            out = _product(out, right)
        return out

    def factor() -> Polynomial:
        token = tokens.pop()
        if token == "(":
            base = total()
            if tokens.pop() != ")":
                raise InputError("a bracket is not closed")
        elif token in parameters:
            base = {(frozenset(), (token,)): Fraction(1)}
        elif token[:1].isalpha():
            base = {(frozenset([token]), ()): Fraction(1)}
        elif token[-1:].isdigit():
            base = {one: Fraction(token)}
        else:
            raise InputError(f"expected a number or a variable, found {token!r}")
        if tokens[-1] != "^":
            return base
        tokens.pop()
        out = {one: Fraction(1)}
        for _ in range(int(tokens.pop())):
            out = _product(out, base)
        return out

    out = total()
    if tokens != [""]:
        raise InputError("a bracket was never opened")
    return out
