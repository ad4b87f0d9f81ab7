"""``--timeout``. FLINT and BLAS calls cannot be interrupted, so the work runs in a child."""

import os
import subprocess
import sys
import threading
from collections.abc import Callable

import click

from msp_verify.cli.output import Exit, say
from msp_verify.errors import InputError

_IN_CHILD = "MSP_VERIFY_UNDER_TIMEOUT"

timeout_option = click.option(
    "--timeout", type=float, metavar="SECONDS", help="Stop after this long, with exit code 3."
)


def check_timeout(seconds: float) -> None:
    """Refuse a time that no timer can hold."""
    if not 0 < seconds <= min(threading.TIMEOUT_MAX, 1e6):
        raise InputError(f"--timeout must be above 0 and at most 1000000 seconds, not {seconds}")


def run_with_timeout(seconds: float | None, work: Callable[[], int]) -> int:
    """Do the work, or repeat this command line in a child that is killed after ``seconds``."""
    if seconds is None or _IN_CHILD in os.environ:
        return work()
    check_timeout(seconds)
    command = [sys.executable, "-P", "-m", "msp_verify", *click.get_current_context().obj]
    try:
        child = subprocess.run(
            command, timeout=seconds, env={**os.environ, _IN_CHILD: "1"}, close_fds=False
        )
    except subprocess.TimeoutExpired:
        say(f"msp-verify: out of time after {seconds:g} s (--timeout); nothing is claimed")
        return Exit.INCONCLUSIVE
    return child.returncode if child.returncode >= 0 else 128 - child.returncode
