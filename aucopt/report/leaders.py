"""Each dataset's own answer, for a study with too few datasets for a test across them."""

import math
from collections.abc import Collection

from aucopt.analysis.comparison import Comparison, Row
from aucopt.core.errors import counted
from aucopt.report import finding
from aucopt.report.limits import limits
from aucopt.report.numbers import capitalised, fixed, gain_interval, p_text
from aucopt.report.target_findings import target_findings
from aucopt.report.wording import conclusion, discounted


def dataset_answer(comparison: Comparison, on_curves: Collection[Row]) -> str:
    """Write a paragraph on which method leads on one dataset, by how much, and how sure that is.

    It ends with the verdicts on the other methods, except those `on_curves` of a swept setting.
    """
    baseline, leaders = comparison.baseline, comparison.leaders
    if baseline is None or len(comparison.rows) == 1 or comparison.part == "train":
        return " ".join(finding.panel_finding(comparison, []))
    sentences = [f"{capitalised(finding.on_dataset(comparison))}, {finding.highest(comparison)}"]
    others = [row for row in comparison.rows if row is not baseline]
    # The lead is tested only against the baseline: that of the leader, or the baseline's own.
    tested = others[0]
    if len(leaders) == 1 and tested.difference and tested.reference:
        sentences.append(_lead(leaders[0], tested, comparison))
        others = others[1:]
    if others := [row for row in others if row not in on_curves]:
        sentences.append(finding.verdicts(others, comparison))
    return " ".join(sentences + target_findings(comparison) + limits(comparison))


def _lead(leader: Row, tested: Row, comparison: Comparison) -> str:
    """Return a sentence on how far the best method is ahead, with its interval and p-value.

    If the test does not show it ahead, the sentence only gives the test's verdict.
    """
    gain, reference = tested.difference, tested.reference
    assert gain is not None and reference is not None
    if leader is tested and gain.estimate > 0:
        text = f"It is {fixed(gain.estimate)} ahead of {reference.label}"
    elif leader is reference and gain.estimate < 0:
        gain = gain.negated()
        text = f"It is {fixed(gain.estimate)} ahead of the runner-up, {tested.label}"
    else:
        return finding.verdicts([tested], comparison)
    if not comparison.is_even:
        text += f", on the {counted(tested.n_paired, 'split')} that they share"
    if math.isnan(tested.adjusted_p):
        return f"{text}, but that lead could not be tested."
    evidence = f"95% interval {gain_interval(gain)}; Holm p {_equals(p_text(tested.adjusted_p))}"
    return f"{text} ({evidence}), {_certainty(tested, comparison.margin)}."


def _equals(p_value: str) -> str:
    return f"< {p_value[1:]}" if p_value.startswith("<") else f"= {p_value}"


def _certainty(tested: Row, margin: float) -> str:
    """Return a clause on how sure the best method's lead is, such as "which could be chance"."""
    if discounted(tested.verdict, tested.reference_flaw) == "doubtful":
        return f"but that is no gain, since the baseline {tested.reference_flaw}"
    if tested.verdict == "worse" and tested.flaw:
        return f"but that method {tested.flaw}"
    return {
        "better": "which is more than chance",
        "worse": "which is more than chance",
        "slightly better": f"which is more than chance, but less than {margin:g}",
        "slightly worse": f"which is more than chance, but less than {margin:g}",
        "equivalent": f"so the two are equivalent, within ±{margin:g}",
        "not detectable": "which could be chance",
    }[conclusion(tested.verdict, tested.difference, margin)]
