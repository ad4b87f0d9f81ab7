"""A simulation's curves as JSON and as CSV."""

import csv
import io
from dataclasses import asdict
from typing import Any

from msp_verify.analysis.simulation.result import Simulation
from msp_verify.analysis.simulation.settings import Dynamics
from msp_verify.analysis.simulation.trajectory import Trajectory
from msp_verify.rationals import rational_text
from msp_verify.report.simulation.text import CAVEAT


def document(result: Simulation) -> dict[str, Any]:
    """The keys are listed in docs/simulation.md."""
    settings, sgd, phases = result._settings, result.sgd, result.two_phase
    if isinstance(settings, Dynamics):
        options = asdict(settings)
    else:
        options = {"eta": rational_text(settings.eta), "steps": settings.steps}
        options["nodes"] = settings.nodes
    data = {
        "target": str(result.target),
        "activation": result.activation,
        "schedule": result.schedule,
        "note": CAVEAT,
        "verdict": result.verdict,
        "verdict_activation": result.verdict_activation,
        "risk_floor": rational_text(result.risk_floor),
        "settings": options,
        "quadrature_error": result.quadrature_error,
        **_curves(result),
    }
    if phases is not None:
        data["two_phase"] = {
            "step": phases.step,
            "lambda_min": None if phases.lambda_min is None else f"{phases.lambda_min:e}",
            "precision": phases.precision,
            "max_preactivation": phases.max_preactivation,
        }
    if sgd is not None:
        sizes = ("dim", "width", "batch", "step", "seed")
        data["sgd"] = {
            **{name: getattr(sgd, name) for name in sizes},
            "samples": str(sgd.samples),
            **_curves(sgd),
            "runs": [_curves(run) for run in sgd.runs],
        }
    return data


def table(result: Simulation) -> str:
    """A word starts each heading, so that no spreadsheet takes a user's name for a formula."""
    runs: dict[str, Trajectory] = {"flow" if result.schedule == "joint" else "two-phase": result}
    if result.sgd is not None:
        runs |= {f"sgd {number}": run for number, run in enumerate(result.sgd.runs, 1)}
    stream = io.StringIO()
    writer = csv.writer(stream, lineterminator="\n")
    names = (f"coefficient {name}" for name in result.coefficients)
    writer.writerow(["run", "status", "time", "risk", *names])
    for label, run in runs.items():
        columns = (run.time, run.risk, *run.coefficients.values())
        rows = zip(*(column.tolist() for column in columns))
        writer.writerows([label, run.status, *row] for row in rows)
    return stream.getvalue()


def _curves(run: Trajectory) -> dict[str, Any]:
    return {
        "status": run.status,
        "time": run.time.tolist(),
        "risk": run.risk.tolist(),
        "coefficients": {name: values.tolist() for name, values in run.coefficients.items()},
    }
