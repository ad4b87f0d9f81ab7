"""``python checker CERT...``: exit 0 all valid, 1 invalid, 2 unable to check, 4 a bug."""

import io
import os
import signal
import sys
import traceback
from importlib import import_module, util

USAGE = "usage: python checker CERT...   (certificates or batch files; - is standard input)"


def main(names: list[str]) -> int:
    """Report on each file and return the exit code."""
    if not names or {"-h", "--help"} & set(names):
        print(USAGE, file=sys.stdout if names else sys.stderr, flush=True)
        return 0 if names else 2
    # The folder may have any name and stand anywhere, so load it by its path.
    start = os.path.join(os.path.dirname(__file__), "__init__.py")
    spec = util.spec_from_file_location("checker", start)
    assert spec and spec.loader
    sys.modules["checker"] = util.module_from_spec(spec)
    files = import_module("checker.files")
    reports = []
    for name in names:
        reports.append(files.check_file(name, lambda failure: print(failure, file=sys.stderr)))
        print(reports[-1], flush=True)
    return int(files.exit_code(reports))


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        code = main(sys.argv[1:])
    except OSError as error:
        print(f"checker: cannot write the report: {error.strerror}", file=sys.stderr)
        code = 2
    except Exception:
        traceback.print_exc()
        print("checker: internal error. This is a bug, not a rejection.", file=sys.stderr)
        code = 4
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # A closed pipe must not fail again at exit.
    sys.exit(code)
