"""What a step of ``explain`` cites."""

from msp_verify.report.document import Code, Inline, Paragraph

_PAGES = {"leading-terms-binary": "leading-terms", "leading-terms-distinct": "leading-terms"}
"""The rules that share a page. Any other has a page of its own name."""


def paper(results: str) -> Paragraph:
    """Results of the paper, by their numbers."""
    return (f"the paper, {results}",)


def ours(*names: str) -> Paragraph:
    """Pages of proofs/, by their own names or by their rules'."""
    pieces: list[Inline] = []
    for name in dict.fromkeys(_PAGES.get(name, name) for name in names):
        pieces += [", " if pieces else "ours: ", Code(f"proofs/{name}.md")]
    return tuple(pieces)
