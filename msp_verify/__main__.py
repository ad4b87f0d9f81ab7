"""``python -m msp_verify``."""

from msp_verify.cli.main import run

if __name__ == "__main__":
    run()
