"""The kernel's bounds as text, Markdown and JSON."""

import re
from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction
from typing import Any

from msp_verify.analysis.kernel.run import Kernel
from msp_verify.rationals import rational_text
from msp_verify.report.notation import target_latex
from msp_verify.report.quantities import number_latex, number_text

Show = Callable[[Fraction | int | Decimal], str]

_FORMULAS = (
    (re.escape("K[z,z′] = E_a[φ_z φ_z′]"), r"K[z,z'] = \\mathbb{E}_a[\\varphi_z \\varphi_{z'}]"),
    (re.escape("√(|C||C′|)·K[C,C′]"), r"\\sqrt{|C||C'|} \\, K[C,C']"),
    (r"V\*", r"V^\\ast"),
    (r"λ_(min|max)", r"\\lambda_{\\\1}"),
    (r"η\^([0-9]+)", r"\\eta^{\1}"),
)
"""The formulas in the sentences below, with their LaTeX."""


def document(result: Kernel) -> dict[str, Any]:
    """The keys of ``kernel --json``."""
    enclosures = {
        name: dict(zip(("lower", "upper"), map(number_text, result._bounds[name])))
        if name in result._bounds
        else None
        for name in ("lambda_min", "lambda_max", "excess_risk")
    }
    step_size, count = result._step_size, result.phase_two_steps
    return {
        "target": str(result.target),
        "activation": result.activation,
        "steps": result.steps,
        "eta": rational_text(result.eta),
        "simplified": result.simplified,
        "classes": result.classes,
        **enclosures,
        "singular": False if result.lower else None if result.upper else True,
        "order": result.order,
        "order_at_most": result._order_bound,
        "inside": result.inside,
        "risk_floor": rational_text(result.risk_floor),
        "phase_two": {
            "risk": rational_text(result.risk),
            "eta": None if step_size is None else number_text(step_size),
            "steps": None if count is None else rational_text(count),
        },
    }


def text(result: Kernel) -> str:
    """The report for a terminal."""
    lower, upper = map(number_text, result._bounds["lambda_min"])
    rows = [
        ("Target", f"h = {result.target}"),
        ("Phase 1", _phase_one(result, number_text, result.activation)),
        ("Kernel", _matrix(result)),
        ("λ_min", _doubt(result, number_text) or f"{lower} ≤ λ_min ≤ {upper}"),
        *_consequences(result, number_text),
    ]
    return "\n".join(f"{label:<9}{line}".replace("\n", "\n" + " " * 9) for label, line in rows)


def markdown(result: Kernel) -> str:
    """The report for a notebook."""

    def show(value: Fraction | int | Decimal) -> str:
        return f"${number_latex(value)}$"

    lower, upper = map(number_latex, result._bounds["lambda_min"])
    enclosure = f"{lower} \\le \\lambda_{{\\min}} \\le {upper}"
    rows = [
        ("Phase 1", _phase_one(result, show, f"`{result.activation}`")),
        ("Kernel", _matrix(result)),
        *([("λ_min", doubt)] if (doubt := _doubt(result, show)) else []),
        *_consequences(result, show),
    ]
    body = "\n".join(f"- **{label}** {line}".replace("\n", " ") for label, line in rows)
    for formula, latex in _FORMULAS:
        body = re.sub(formula, f"${latex}$", body)
    return f"$$h = {target_latex(result.target)}, \\qquad {enclosure}$$\n\n{body}"


def _phase_one(result: Kernel, show: Show, activation: str) -> str:
    dynamics = "simplified" if result.simplified else "true"
    steps = f"{result.steps} step{'s' * (result.steps != 1)}"
    return f"{steps} of the {dynamics} dynamics, η = {show(result.eta)}, activation {activation}"


def _matrix(result: Kernel) -> str:
    points, size = 1 << len(result.target.variables), result.classes
    if size == points:
        return f"K[z,z′] = E_a[φ_z φ_z′], {points}×{points}, not divided by N"
    return (
        f"K[z,z′] = E_a[φ_z φ_z′] is singular on the {points} inputs, which V* merges into "
        f"{size} class{'es' * (size != 1)}.\n"
        f"λ_min is for K on functions of the class: the {size}×{size} matrix √(|C||C′|)·K[C,C′]"
    )


def _doubt(result: Kernel, show: Show) -> str | None:
    """What stands in place of a positive enclosure."""
    if result._singular:
        return f"exactly 0: {result._singular}"
    if not result.lower:
        upper = show(result._bounds["lambda_min"][1])
        return f"at most {upper}; whether it is 0 is undecided. Try another --activation"
    return None


def _consequences(result: Kernel, show: Show) -> list[tuple[str, str]]:
    if not result.lower:
        return [("Phase 2", "no rate is proved")]
    return [
        ("Order", _order(result)),
        ("Range", _range(result)),
        ("Phase 2", _phase_two(result, show)),
    ]


def _order(result: Kernel) -> str:
    bound = result._order_bound
    if result.order is not None:
        both = result.order == 2 * (result.classes - 1)
        dynamics = "both dynamics" if both else "the simplified dynamics"
        return f"λ_min ≍ η^{result.order} as η → 0, proved for {dynamics}"
    if bound is None:
        return "none is proved, as the simplified kernel is not shown to be nonsingular"
    return f"c·η^{bound} ≤ λ_min ≤ C·η^{2 * (result.classes - 1)} as η → 0"


def _range(result: Kernel) -> str:
    if result.inside:
        return "the preactivations stay inside (−1,1), so the paper's cut-off changes nothing"
    finding = "may leave" if result.inside is None else "leave"
    return (
        f"the preactivations {finding} (−1,1), where the paper cuts σ off.\n"
        "These figures are for the uncut σ; a smaller η keeps them inside"
    )


def _phase_two(result: Kernel, show: Show) -> str:
    risk, floor, count = show(result.risk), show(result.risk_floor), result.phase_two_steps
    if count == 0:
        return f"the risk is at most {risk} already, with no step"
    if count is not None and result._step_size is not None:
        size = show(result._step_size)
        limit = f"; it tends to the floor {floor}" if result.risk_floor else ""
        return f"{show(count)} steps of size {size} are enough for risk ≤ {risk}{limit}"
    if result.risk < result.risk_floor:
        return f"risk {risk} is never reached: it is below the floor {floor}"
    if result._bounds["excess_risk"][0]:
        return f"risk {risk} is the floor: steps below N/λ_max approach it and never reach it"
    return f"risk {risk} is the floor, and no number of steps is proved to reach it"
