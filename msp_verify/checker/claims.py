"""Derives every claim from the problem and the evidence, and compares."""

from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from . import work
from .evidence import read_entry
from .problem import Problem, read_problem
from .rules import Finding
from .values import Budget, brief, digits, keys, require, typed, within

FORMAT = "msp-certificate/1"
CLAIMS = ("msp", "leap", "determinant", "rank", "risk_floor", "verdict", "symmetry_orbits")
GENERIC_RULES = {"generic-chain", "generic-witness"}


@dataclass(frozen=True)
class Verified:
    """A valid certificate, and each rule's finding."""

    certificate: dict[str, Any]
    findings: dict[str, Finding]
    analytic: bool


def verify(certificate: Any, max_work: float) -> Verified:
    """Read everything, estimate the work, run every rule, and compare the claims."""
    budget = Budget(max_work)
    with within("certificate"):
        require(typed(certificate, dict).get("format") == FORMAT, f"the format is not {FORMAT}")
        keys(certificate, ("format", "problem", "claims", "evidence"))
        budget.spend(work.reading(certificate))
    with within("problem"):
        problem = read_problem(certificate["problem"], budget)
    with within("claims"):
        claims = certificate["claims"]
        keys(claims, CLAIMS, ("generic",))
    with within("evidence"):
        entries = [read_entry(problem, value) for value in typed(certificate["evidence"], list)]
        rules = {entry.rule for entry in entries}
        require(len(rules) == len(entries), "a rule occurs twice")
        require("closure" in rules, "there is no closure entry")
        require("generic" in claims or not rules & GENERIC_RULES, "a generic rule needs its claim")
    for entry in entries:
        with within(entry.rule):
            budget.spend(work.estimate(entry))
    findings = {}
    for entry in entries:
        with within(entry.rule):
            findings[entry.rule] = entry.verify()
    with within("claims"):
        derived = derive(problem, findings)
        for key, claim in claims.items():
            if type(claim) is not type(derived[key]) or claim != derived[key]:
                require(False, f"{key}: the evidence gives {brief(str(derived[key]))}")
    return Verified(certificate, findings, problem.sigma.kind == "analytic")


def derive(problem: Problem, findings: dict[str, Finding]) -> dict[str, Any]:
    """The claims, as the format writes them."""
    closed = [(problem.N, Fraction(0))] + [f.closed for f in findings.values() if f.closed]
    low = max(f.low for f in findings.values())
    high = min([n for n, _ in closed] + [f.high for f in findings.values() if f.high is not None])
    if low > high:
        raise AssertionError("two rules contradict each other")
    spanned = [floor for classes, floor in closed if classes == low]
    require(
        problem.P > 20 or spanned or "closed-subspace" in findings,
        "risk_floor: for P <= 20 the evidence must fix the least closed subspace",
    )
    floor = problem.radicand * max(floor for _, floor in closed)
    leap, frozen = problem.leap_and_frozen
    witnessed = GENERIC_RULES & findings.keys()
    names = list(problem.index)
    return {
        "msp": not frozen,
        "leap": leap,
        "determinant": "nonzero"
        if low == problem.N
        else "zero"
        if high < problem.N
        else "undecided",
        "rank": digits(low) if low == high else None,
        "risk_floor": digits(floor),
        "verdict": "not-learnable"
        if floor > 0
        else "learnable"
        if 0 in spanned
        else "inconclusive",
        "symmetry_orbits": [[names[i] for i in o] for f in findings.values() for o in f.orbits],
        "generic": "not-learnable" if frozen else "learnable" if witnessed else "inconclusive",
    }
