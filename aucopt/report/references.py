"""Naming the method that each difference is really measured from.

That is the baseline, unless the baseline ran in several variants. A method is then tested against
the variant that was tuned or penalised as it was, which is its reference.
"""

from aucopt.analysis.comparison import SETTINGS_TO_MATCH, Comparison, Row
from aucopt.analysis.labels import TUNED, short_key
from aucopt.core.grouping import grouped
from aucopt.report.numbers import joined


def has_several_references(comparison: Comparison) -> bool:
    """Tell whether some method on a dataset is tested against another variant of the baseline."""
    return any(row.reference not in (None, comparison.baseline) for row in comparison.rows)


def reference_label(row: Row) -> str:
    """Return the label of the method that this one is tested against, or "" if there is none."""
    return row.reference.label if row.reference else ""


def references_in_words(comparisons: list[Comparison]) -> str:
    """Write the sentence that says with which method each method in a table is compared."""
    with_baseline = [comparison for comparison in comparisons if comparison.baseline]
    main = _main_baselines(with_baseline)
    keys = _matched_settings(with_baseline)
    if not keys:
        return f"Each method is compared with {main}."
    return (
        f"Each method is compared with the variant of the baseline that has the same "
        f"{joined(keys)}. One that has no such match is compared with {main}, and so are the "
        "baseline's other variants."
    )


def _main_baselines(comparisons: list[Comparison]) -> str:
    """Name the baseline, or each baseline with its datasets, as in "cox on a and ridge on b"."""
    groups = grouped(comparisons, lambda each: each.baseline.label if each.baseline else "")
    names = []
    for group in groups:
        assert group[0].baseline is not None
        where = f" on {joined([each.panel.label for each in group])}" if len(groups) > 1 else ""
        names.append(group[0].baseline.label + where)
    return ", and with ".join(names)


def _matched_settings(comparisons: list[Comparison]) -> list[str]:
    """Return the settings, such as l2, that matched methods to other variants of the baseline."""
    keys = []
    for key in SETTINGS_TO_MATCH:
        if any(_is_matched_by(key, row, each) for each in comparisons for row in each.rows):
            keys.append("tuning" if key.startswith("tun") else short_key(key, "objective"))
    return list(dict.fromkeys(keys))


def _is_matched_by(key: str, row: Row, comparison: Comparison) -> bool:
    if row.reference is None or comparison.baseline is None:
        return False
    wanted = row.method.settings.get(key)
    if wanted == TUNED:  # That the tuning matches says so already.
        return False
    is_matched = row.reference.method.settings.get(key) == wanted
    return is_matched and comparison.baseline.method.settings.get(key) != wanted


def note_on_stand_ins(comparisons: list[Comparison]) -> list[str]:
    """Return a sentence for each default baseline that did not run, naming what replaced it."""
    replaced = [each for each in comparisons if each.stand_in and each.part == "test"]
    sentences = []
    for same in grouped(replaced, lambda each: (each.wanted_baseline, each.stand_in)):
        is_everywhere = len(same) == len(comparisons)
        where = "in this report" if is_everywhere else f"on {joined([c.panel.label for c in same])}"
        sentences.append(
            f"The default baseline, {same[0].wanted_baseline}, has no result {where}, so "
            f"{same[0].stand_in}, which was named first, takes its place."
        )
    return sentences
