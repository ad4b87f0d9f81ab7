"""Estimates of work, in steps of about 0.1 µs. They can refuse a certificate, never accept one."""

from typing import Any

from . import balls, cube
from .problem import Problem
from .rules import LARGEST_PLAIN_MINOR, Entry, feature_degree
from .values import MAX_DIGITS, limit, require


def reading(value: Any, depth: int = 0) -> float:
    """Reading a JSON value, and what is linear in it. Long numbers convert in quadratic time."""
    if isinstance(value, str):
        return 15 + min(len(value), 2 * MAX_DIGITS) ** 2 / 2500
    if not isinstance(value, list | dict):
        return 5
    require(depth < 10, "nested too deeply")
    items = value.values() if isinstance(value, dict) else value
    return 30 + sum([reading(item, depth + 1) for item in items])


def product(a: float, b: float) -> float:
    """Multiplying numbers of a and b bits, by Karatsuba's method past 2100 bits."""
    short, long = sorted((a + 30, b + 30))
    return float(1 + long * short / 60_000 * min(1, 2100 / short) ** 0.415)


def estimate(entry: Entry) -> float:
    """Verifying one entry."""
    problem, fields = entry.problem, entry.fields
    P, K, L = problem.P, problem.steps, problem.sigma.degree
    alphas = problem.terms.values()
    longest = max(
        (a.numerator.bit_length() + a.denominator.bit_length() for a in alphas), default=0
    )
    bits = longest + problem.denominator.bit_length()
    match entry.rule:
        case "closure" | "symmetry":
            load = [sum(10 + 2 * len(problem.sets[t]) for t in ts) for ts in problem.holding]
            most = sum(10 + 2 * len(s) for s in problem.sets)
            moved = sum(min(most, sum(load[i] for i in g)) for g in fields.get("generators", ()))
            sums = sum(
                30 + 8 * product(bits, a.numerator.bit_length() + a.denominator.bit_length())
                for a in alphas
            )
            return 2 * moved + sums * (3 if entry.rule == "symmetry" else 1) + bits**2 / 20_000
        case "closed-subspace" | "reachable-subspace":
            passes = min(len(fields["basis"]), P) + 2
            return (
                problem.N * (P + passes * (8 + 2 * product(bits, P * bits))) + passes * 30 * P * P
            )
        case "low-degree":
            return min(L, P) * (3 + P / 300)
        case "modular-minor" | "distinct-powers":
            return modular(problem, fields, bits)
        case "leading-terms-distinct" | "leading-terms-binary":
            tight = problem.orders_and_tight[1]
            factors = K * sum(len(s) for _, s in tight)
            limit(factors, 10**8, "K times the size of the tight sets")
            if "prime" in fields:
                return 2 * factors
            each = 3 + product(fields["precision"], fields["precision"]) / 5
            return (factors + len(problem.sigma.expression) * P * P / 4) * each
        case "ball-minor":
            n, each = len(fields["points"]), product(fields["precision"], fields["precision"]) / 5
            value = len(problem.sigma.expression) * (20 + 8 * each)
            return n * problem.N * K * value + n**3 * (0.5 + each / 2)
        case "exact-rank":
            return exact(problem, fields, bits)
        case "generic-witness":
            return estimate(fields["evidence"])
    return product(P, P)


def modular(problem: Problem, fields: dict[str, Any], bits: int) -> float:
    p, n, sigma = fields["prime"], len(fields.get("rows", ())), problem.sigma
    wide = 1 if p < 2**30 else 2
    if sigma.kind == "power":
        value = 3 + min(p, sigma.degree).bit_length() * 0.6 * wide
    else:
        value = 3 + sigma.degree * wide
    passes = len(fields["points"]) * problem.steps
    work = problem.N * problem.P * (1 + bits / 1000) + passes * (
        3.5 * wide * problem.N + 25 * problem.P
    )
    for calls in (passes * problem.N, n * n):
        work += value * (p if p < min(calls, cube.MAX_TABLE) else calls)
    fast = n > LARGEST_PLAIN_MINOR and balls.load_flint()
    return float(work + 3 * n * n + n**3 * wide * (0.001 if fast else 0.4))


def exact(problem: Problem, fields: dict[str, Any], bits: int) -> float:
    D, n, sigma = feature_degree(problem), len(fields["rows"]), problem.sigma
    L = min(sigma.degree, D)
    size = D * (D.bit_length() + bits + max(sigma.numerators or [L], key=abs).bit_length()) / 2
    value = (
        product(size, size) / 4 if sigma.kind == "power" else L * product(size / 2, size / (L or 1))
    )
    point = problem.steps * (25 * problem.P + problem.N * (8 + L)) + 2 * problem.N * value
    for c in fields["relations"]:
        longest = max((a.numerator.bit_length() for a in c), default=0)
        common = problem.budget.common_denominator(c).bit_length()
        point += 5 + sum(map(bool, c)) * (1 + product(size, longest + common))
    newton = D * product(size, 100) if fields["prime"] <= D else 0
    return float((D + 1) * (point + n * (min(n, D) + newton)))
