"""Reads evidence entries: exactly the rule's keys, each of its type, for a σ that fits."""

from dataclasses import replace
from inspect import getfullargspec
from itertools import pairwise
from typing import Any

from .problem import Problem, read_set, variable
from .rules import RULES, Entry
from .values import is_odd_prime, keys, limit, natural, quoted, rational, require, typed, within

KEYS = {name: getfullargspec(rule.function).args[1:] for name, rule in RULES.items()}


def read_entry(problem: Problem, value: Any, witness: bool = False) -> Entry:
    name = typed(value, dict).get("rule")
    require("rule" in value, "missing key 'rule'")
    require(type(name) is str and name in RULES, f"unknown rule {quoted(name)}")
    with within(name):
        rule, names = RULES[name], KEYS[name]
        require(rule.lower_bound or not witness, "a witness needs a rule for a lower bound")
        require(problem.sigma.kind in rule.kinds, f"needs an activation of kind {rule.kinds[0]}")
        if name == "leading-terms-binary":
            names = ["precision" if problem.sigma.kind == "analytic" else "prime"]
        keys(value, ["rule", *names])
        limit(problem.P, rule.most, "P")
        fields: dict[str, Any] = {}
        for key in names:
            with within(key):
                fields[key] = read_field(problem, name, key, value[key], fields)
    return Entry(name, problem, fields)


def read_field(problem: Problem, rule: str, key: str, value: Any, earlier: dict[str, Any]) -> Any:
    match key:
        case "count" | "value":
            return natural(value)
        case "prime":
            p = natural(value)
            require(is_odd_prime(p), "not an odd prime below 2^64")
            require(
                problem.denominator % p and problem.sigma.denominator % p, "divides a denominator"
            )
            return p
        case "precision":
            require(typed(value, int) >= 2, "below 2 bits")
            limit(value, 65_536, "the number of bits")
            return value
        case "evidence":
            require(
                len(earlier["coefficients"]) == len(problem.terms), "needs one coefficient a term"
            )
            terms = {s: alpha for s, alpha in zip(problem.terms, earlier["coefficients"]) if alpha}
            return read_entry(replace(problem, terms=terms), value, witness=True)
    items = typed(value, list)
    match key:
        case "order":
            return [variable(problem.index, name) for name in items]
        case "chain":
            return [read_set(problem.index, names) for names in items]
        case "generators":
            return [read_generator(problem.index, generator) for generator in items]
        case "basis" | "relations":
            return [[rational(entry) for entry in typed(row, list)] for row in items]
        case "rows":
            bounded = [-1, *(typed(z, int) for z in items), problem.N]
            require(all(y < z for y, z in pairwise(bounded)), "not ascending cube points")
            return items
        case "points" if rule != "ball-minor":
            return [natural(point) for point in items]
    return [rational(item) for item in items]


def read_generator(index: dict[str, int], value: Any) -> dict[int, tuple[int, int]]:
    generator = {}
    for name, image in typed(value, dict).items():
        sign = -1 if typed(image, str).startswith("-") else 1
        generator[variable(index, name)] = variable(index, image.removeprefix("-")), sign
    return generator
