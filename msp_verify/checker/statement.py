"""What a valid certificate establishes, in words."""

from typing import Any

from .claims import Verified
from .values import brief

PAPER = "Abbe, Boix-Adserà and Misiakiewicz (COLT 2022)"
VERDICTS = {
    "learnable": "learnable. Verified: h is constant on the classes of a closed subspace, and the"
    " features span all such functions. The step from this algebraic condition to SGD with O(d)"
    f" samples is cited from {PAPER}, and is not checked here.",
    "not-learnable": "not learnable. Verified: on a closed subspace, no function of the classes"
    " has risk below the floor. That SGD on a two-layer network with O(d) samples is held to such"
    f" functions rests on the dimension-free dynamics of {PAPER}, and is not checked here.",
    "inconclusive": "inconclusive. The evidence does not show whether h is learnable.",
}
DETERMINANTS = {
    "nonzero": "det M is not identically zero",
    "zero": "det M is identically zero",
    "undecided": "the evidence does not decide whether det M is identically zero",
}
GENERIC = {
    "learnable": "almost every real choice of coefficients on the same sets is learnable. The"
    " stated ones may be an exception.",
    "not-learnable": "no choice of coefficients on the same sets, all nonzero, is learnable.",
    "inconclusive": "the evidence shows nothing about other coefficients on the same sets.",
}


def target(problem: dict[str, Any]) -> str:
    parts = []
    for term in problem["terms"]:
        size = brief(term["coefficient"].lstrip("-"))
        factors = term["set"] if size == "1" and term["set"] else [size, *term["set"]]
        parts.append(("- " if term["coefficient"][0] == "-" else "+ ") + "*".join(factors))
    text = " ".join(parts).removeprefix("+ ") or "0"
    text = "-" + text[2:] if text[0] == "-" else text
    if len(text) > 1000:
        text = f"{text[:300].rsplit(' ', 1)[0]} ... (abridged; {len(parts)} terms in all)"
    return f"sqrt({brief(problem['radicand'])}) * ({text})" if "radicand" in problem else text


def statement(verified: Verified) -> str:
    problem, claims = verified.certificate["problem"], verified.certificate["claims"]
    P, activation = len(problem["variables"]), problem["activation"]
    if activation.startswith("power"):
        activation = f"(1+x)^L with L = {brief(activation[6:]) or f'2^{8 * P}'}"
    rank = "not determined" if claims["rank"] is None else brief(claims["rank"])
    orbits = " ".join(f"{{{', '.join(orbit)}}}" for orbit in claims["symmetry_orbits"])
    lines = {
        "target": f"h = {target(problem)} on {{-1,+1}}^{P}",
        "variables": brief(", ".join(problem["variables"]), 300) or "none",
        "activation": activation,
        "steps": f"K = {problem['steps']}",
        "staircase": f"h {'has' if claims['msp'] else 'lacks'} the merged-staircase property;"
        f" its leap is {claims['leap']}",
        "symmetry": brief(f"orbits {orbits}", 300) if orbits else "no orbits are claimed",
        "determinant": DETERMINANTS[claims["determinant"]],
        "rank": f"{rank}, of {2**P if P <= 20 else f'2^{P}'} features",
        "risk floor": brief(claims["risk_floor"])
        + (", that of the least closed subspace" if P <= 20 else ", the greatest in the evidence"),
        "verdict": VERDICTS[claims["verdict"]],
    }
    if claims["verdict"] == "learnable" and claims["determinant"] == "zero":
        lines["verdict"] += " Its extension from single points to classes is msp-verify's own."
    if claims["verdict"] == "learnable" and verified.analytic:
        lines["verdict"] += " Its extension to analytic activations is msp-verify's own."
    if len({found.closed[1] for found in verified.findings.values() if found.closed}) > 1:
        lines["verdict"] += " That the weights stay in this subspace is msp-verify's own result."
    if "generic" in claims:
        lines["generic"] = f"not a claim on the stated coefficients: {GENERIC[claims['generic']]}"
    lines["rules"] = ", ".join(verified.findings)
    if uses := sorted({finding.flint_use for finding in verified.findings.values()} - {""}):
        lines["relied on"] = f"python-flint, for {' and '.join(uses)}"
    return "\n".join(f"{label + ':':13}{text}" for label, text in lines.items())
