"""Ball arithmetic for analytic activations, by python-flint. Nothing else here is inexact."""

from collections.abc import Callable, Iterable
from fractions import Fraction
from importlib import import_module
from math import factorial
from typing import Any

from . import cube
from .expression import fold
from .problem import Problem
from .values import UnableToCheck


def load_flint() -> Any:
    """python-flint, or None if it is not installed."""
    try:
        return import_module("flint")
    except ImportError:
        return None


def exclude_zero(precision: int, length: int, compute: Callable[[], Iterable[Any]]) -> bool:
    """Whether every ball computed is finite and excludes 0, with series of this length."""
    flint = load_flint()
    if flint is None:
        raise UnableToCheck("ball arithmetic needs python-flint, which is not installed")
    saved = flint.ctx.prec, flint.ctx.cap
    try:
        for bits in (precision, 2 * precision):
            flint.ctx.prec, flint.ctx.cap = bits, length
            if all(x.is_finite() and (x > 0 or x < 0) for x in compute()):
                return True
        return False
    finally:
        flint.ctx.prec, flint.ctx.cap = saved


def ball(number: Fraction | int) -> Any:
    return load_flint().arb(number.numerator) / number.denominator


def taylor(problem: Problem, length: int) -> Callable[[Any], Any]:
    """Maps a ball t to the first ``length`` terms of the series of σ(t + x)."""
    flint = load_flint()
    one = flint.arb_series([1], prec=length)

    def inverse(a: Any) -> Any:
        return a.inv() if a[0] > 0 or a[0] < 0 else flint.arb_series(["nan"] * length, prec=length)

    def step(op: str, n: int, a: Any = None, b: Any = None) -> Any:
        match op:
            case "number":
                return one * n
            case "negate":
                return -a
            case "+":
                return a + b
            case "*":
                return a * b
            case "/":
                return a * inverse(b)
            case "^":
                return a**n if n else one
            case "exp":
                return a.exp()
            case "sigmoid":
                return inverse(one + (-a).exp())
            case "tanh":
                return 2 * inverse(one + (-2 * a).exp()) - one
        return (one + a.exp()).log()

    def at(t: Any) -> Any:
        x = flint.arb_series([t, 1], prec=length)
        return fold(problem.sigma.expression, lambda op, *rest: x if op == "x" else step(op, *rest))

    return at


def derivatives(problem: Problem) -> list[Any]:
    """m_0, …, m_P."""
    series = taylor(problem, problem.P + 2)(0)
    return [series[r] * factorial(r) for r in range(problem.P + 1)]


def minor(problem: Problem, rows: list[int], points: list[Fraction]) -> Any:
    """det[φ_{rows[i]}(points[j])]."""
    h = [ball(Fraction(value, problem.denominator)) for value in cube.scaled_h(problem)]
    sigma, columns = taylor(problem, 2), []
    for zeta in points:
        r = cube.preactivations(problem, h, lambda t: sigma(t)[1], ball(zeta / problem.N).__mul__)
        columns.append([sigma(r[z])[0] for z in rows])
    return load_flint().arb_mat(columns).transpose().det()
