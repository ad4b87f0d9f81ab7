"""Writing the result of an analysis."""

from msp_verify.analysis.reported import Reported
from msp_verify.cli.options import Request
from msp_verify.cli.output import emit, json_text


def show(result: Reported, request: Request) -> None:
    """Write the result as text or JSON, where the flags ask."""
    emit(json_text(result.to_json()) if request.as_json else str(result), request.output)
