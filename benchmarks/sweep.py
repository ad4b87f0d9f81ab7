"""``batch``."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import targets
from benchmarks.harness import MIB, Row, Run, msp_verify

SHORT, LONG = 1000, 10_000


def throughput() -> Iterator[Row]:
    """`batch` on random targets with P = 4, checked, on all cores"""
    with TemporaryDirectory() as folder:
        short = _batch(Path(folder), SHORT)
        yield _rate(f"{SHORT:,} targets", SHORT, short)
        long = _batch(Path(folder), LONG)
        yield _rate(f"{LONG:,} targets", LONG, long)
        yield _batch(Path(folder), LONG).row("the same command again, with nothing left to do")
    yield Row(
        "peak memory of the largest process, short and long",
        f"{short.peak / MIB:.0f} MiB, {long.peak / MIB:.0f} MiB",
        "flat within 10%",
        long.peak > 1.1 * short.peak,
    )


def _batch(folder: Path, count: int) -> Run:
    source = folder / f"{count}.txt"
    source.write_text("".join(f"{targets.drawn(4, 0.4, 2, seed)}\n" for seed in range(count)))
    return msp_verify("batch", source, "-o", source.with_suffix(".jsonl"))


def _rate(what: str, count: int, run: Run) -> Row:
    if run.code not in (0, 3):  # a rare target is inconclusive
        return run.row(what)
    rate = count / run.seconds
    return Row(what, f"{run.seconds:.1f} s, {rate:.0f} a second", "200 a second", rate < 200)
