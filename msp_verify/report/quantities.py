"""Exact numbers of any size, for the reports of ``kernel``, ``bound`` and ``locus``."""

import re
from decimal import Decimal
from fractions import Fraction

from msp_verify.rationals import rational_text

_SHORT = 16


def number_text(value: Fraction | int | Decimal) -> str:
    """The exact value, with an exponent where that is shorter than a long run of zeros.

    >>> [number_text(x) for x in (Fraction(1, 100), Fraction(3, 10**100), 25 * 10**30)]
    ['1/100', '3e-100', '2.5e+31']
    """
    if isinstance(value, Decimal):
        return _decimal_text(value)
    text = rational_text(value)
    if len(text) <= _SHORT:
        return text
    bottom = text.partition("/")[2]
    places = len(bottom) + 2 * _SHORT
    scaled = Fraction(value) * 10**places
    if scaled.denominator != 1:
        return text
    return min(text, _decimal_text(Decimal(f"{rational_text(scaled)}e-{places}")), key=len)


def number_latex(value: Fraction | int | Decimal) -> str:
    """``number_text`` as LaTeX."""
    text = re.sub(r"e\+?(-?[0-9]+)$", r"\\times 10^{\1}", number_text(value))
    return re.sub(r"([0-9]+)/([0-9]+)", r"\\tfrac{\1}{\2}", text)


def _decimal_text(value: Decimal) -> str:
    if not value:
        return "0"
    form = "f" if -4 <= value.adjusted() < 10 else "e"
    digits, e, exponent = format(value, form).partition("e")
    return (digits.rstrip("0").rstrip(".") if "." in digits else digits) + e + exponent
