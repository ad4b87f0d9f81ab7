"""What a step of ``explain`` cites."""

from msp_verify.report.document import Code, Inline, Paragraph


def paper(results: str) -> Paragraph:
    """Results of the paper, by their numbers."""
    return (f"the paper, {results}",)


def ours(*names: str) -> Paragraph:
    """Pages of proofs/, by their names."""
    pieces: list[Inline] = []
    for name in dict.fromkeys(names):
        pieces += [", " if pieces else "ours: ", Code(f"proofs/{name}.md")]
    return tuple(pieces)
