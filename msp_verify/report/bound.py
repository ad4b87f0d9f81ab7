"""The bound for linear methods as text, Markdown and JSON."""

from collections.abc import Callable
from fractions import Fraction
from typing import Any

from msp_verify.analysis.bound import Bound
from msp_verify.rationals import rational_text
from msp_verify.report.notation import target_latex
from msp_verify.report.quantities import number_latex, number_text


def document(result: Bound) -> dict[str, Any]:
    """The keys of ``bound --json``."""
    return {
        "target": str(result.target),
        "dim": rational_text(result.dim),
        "risk": rational_text(result.risk),
        "samples": rational_text(result.samples),
        "degrees": [
            {
                "degree": part.degree,
                "terms": part.terms,
                "energy": rational_text(part.energy),
                "spread": rational_text(part.spread),
                "sets": rational_text(part.sets),
                "risk": rational_text(part.risk(result.samples)),
            }
            for part in result.degrees
        ],
        "single_degree": rational_text(result.single_degree),
        "staircase": None if result.staircase is None else rational_text(result.staircase),
    }


def text(result: Bound) -> str:
    """The report for a terminal."""
    samples, risk = number_text(result.samples), number_text(result.risk)
    rows = [["k", "terms", "E_k", "μ_k", "C(d,k)", "risk left at r"], *_rows(result, number_text)]
    widths = [max(map(len, column)) for column in zip(*rows)]
    lines = [
        f"Target   h = {result.target}, placed at random among d = {number_text(result.dim)}",
        f"Bound    a linear method with average risk ≤ {risk} needs "
        f"r = min(samples, features) ≥ {samples}",
        "         (the zero predictor has that risk already)"
        if not result.samples
        else "         (necessary, and not claimed to be enough)",
        "",
        "Average risk ≥ Σ_k E_k·max(0, 1 − r·μ_k/C(d,k)), degree by degree:",
        *("  " + "  ".join(map(str.rjust, row, widths)) for row in rows),
        "",
        "The same argument in the forms of the paper's Proposition 12:",
        f"  one degree, max_k (1 − ε/E_k)·C(d,k)/terms:  r ≥ {number_text(result.single_degree)}",
    ]
    if result.staircase is not None:
        lines.append(
            f"  staircase, (η/2)·C(d,⌊ηP/2⌋), η = 1 − ε/E[h²]:  r ≥ {number_text(result.staircase)}"
        )
    return "\n".join(lines)


def markdown(result: Bound) -> str:
    """The report for a notebook."""
    rows = _rows(result, lambda value: f"${number_latex(value)}$")
    forms = f"$r \\ge {number_latex(result.single_degree)}$ from one degree"
    if result.staircase is not None:
        forms += f", and $r \\ge {number_latex(result.staircase)}$ for the staircase"
    return "\n".join(
        [
            f"For $h = {target_latex(result.target)}$, placed at random among "
            f"$d = {number_latex(result.dim)}$, a linear method with average risk at most "
            f"${number_latex(result.risk)}$ needs",
            "",
            f"$$r = \\min(\\text{{samples}}, \\text{{features}}) \\ge "
            f"{number_latex(result.samples)}.$$",
            "",
            "| $k$ | terms | $E_k$ | $\\mu_k$ | $\\binom{d}{k}$ | risk left at $r$ |",
            "|---|---|---|---|---|---|",
            *(f"| {' | '.join(row)} |" for row in rows),
            "",
            f"The forms of the paper's Proposition 12 give {forms}.",
        ]
    )


def _rows(result: Bound, show: Callable[[Fraction | int], str]) -> list[list[str]]:
    return [
        [
            str(p.degree),
            str(p.terms),
            show(p.energy),
            show(p.spread),
            show(p.sets),
            show(p.risk(result.samples)),
        ]
        for p in result.degrees
    ]
