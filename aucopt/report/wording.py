"""The words and signs in which tables give a verdict. `outcomes.py` has the sentences."""

from dataclasses import replace

from aucopt.analysis.comparison import Comparison, Row
from aucopt.analysis.loss_vs_model import ModelKind
from aucopt.metrics.builtin import AUC
from aucopt.metrics.top_rows import TopOfGroups
from aucopt.pairs.target import TWO_CLASSES
from aucopt.report.document import Cell
from aucopt.report.numbers import NONE, fixed, joined, signed
from aucopt.statistics.estimate import Estimate, qualified

# The verdicts of a significant difference.
DETECTED = ("better", "worse")
MARKS = {"better": "▲", "worse": "▼", "not detectable": "·", "not tested": "?"}
_EQUIVALENT = "≈"
_UNCONVERGED = "†"

PICKED_ON_TEST_ROWS = "(a setting picked on the test rows, so that figure is optimistic)"

_READING = (
    "With several runs, a figure is their mean, and the number after ± is their standard "
    "deviation. A difference is a method's test figure minus the baseline's, on the same splits. "
    "The p-values are adjusted by Holm's method for all the comparisons in a table, and a verdict "
    "needs an adjusted p below 0.05. The intervals are not adjusted, so one may exclude zero "
    'although the verdict is "not detectable". That verdict does not mean that two methods are '
    "equal. A method is only called equivalent, or said to differ by less than the margin, if its "
    "whole interval lies within the margin. The highest of several test figures is partly luck, "
    "so expect a little less on new data."
)


def how_to_read(comparisons: list[Comparison]) -> str:
    """Write the paragraph that explains a report's statistics, and the metrics that it uses."""
    kinds = [comparison.panel.kind for comparison in comparisons]
    sentences = [_READING, *(kind.terms.definition for kind in kinds)]
    if any(kind.has_curves for kind in kinds):
        sentences.append("Partial AUC is standardised so that chance is 0.5.")
    metrics = [each.metric for main in comparisons for each in (main, *main.also)]
    if any(isinstance(metric, TopOfGroups) for metric in metrics):
        sentences.append(
            "In NDCG and precision at k, rows with tied scores share their places in the ranking. "
            "Every group counts, even one with no positive row."
        )
    if any(kind.is_within for kind in kinds) and AUC in metrics:
        sentences.append(
            "A group concordance is computed within each group, and then averaged. A group weighs "
            "as much as its number of rows."
        )
    if any(kind.horizon for kind in kinds):
        sentences.append(
            "The AUC at a horizon compares two classes: the rows that have their event by the "
            "horizon, and the rows that last longer. This AUC and Uno's C weigh the rows to make "
            "up for those that were censored. Survival models are fitted to the full times, and "
            "all other methods to those two weighted classes."
        )
    return " ".join(sentence for sentence in dict.fromkeys(sentences) if sentence)


def usual_loss(comparisons: list[Comparison]) -> str:
    """Name the loss that is commonly used for a study's kind of target, such as "log loss"."""
    kinds = [comparison.panel.kind for comparison in comparisons]
    losses = {(TWO_CLASSES if kind.horizon else kind).terms.usual_loss for kind in kinds}
    return losses.pop() if len(losses) == 1 else "the usual loss"


def class_noun(comparison: Comparison) -> str:
    """Return "label" or "class", for a target with many of either."""
    return "label" if comparison.panel.kind.target == "labels" else "class"


def model_words(model: ModelKind) -> str:
    """Return a report's words for a model, such as "splines features" or "trees"."""
    if model.family == "linear":
        return f"{model.features} features"
    if model.features == "standard":
        return model.family
    return f"{model.family} on {model.features} features"


def legend(margin: float) -> str:
    """Write the sentence that explains the signs, such as ▲ and ▼, in a table of differences."""
    return (
        f"▲ better, ▼ worse, {_EQUIVALENT} equivalent within ±{margin:g}, · not "
        f"detectable, ? not tested, {_UNCONVERGED} some runs did not converge, or the baseline is "
        "at fault."
    )


def unconverged(*rows: Row | None) -> str:
    """Say how many runs of some methods did not converge, or return "" if none failed to."""
    runs = [run for row in rows if row for run in row.method.runs]
    count = sum(run.record.converged is False for run in runs)
    return f"{count} of {len(runs)} runs did not converge" if count else ""


def discounted(verdict: str, flaw: str) -> str:
    """Turn the verdict "better" into "doubtful" if the method that was beaten has a flaw."""
    return "doubtful" if verdict == "better" and flaw else verdict


def conclusion(verdict: str, gain: Estimate | None, margin: float) -> str:
    """Refine a test's verdict by whether the gain's whole interval lies within the margin.

    Within the margin, the result is "slightly better", "slightly worse" or "equivalent".
    Otherwise it is the verdict itself.
    """
    if gain is None or gain.equivalence(margin) != "equivalent":
        return verdict
    return {"better": "slightly better", "worse": "slightly worse"}.get(verdict, "equivalent")


def one_verdict(verdict: str, gain: Estimate | None, margin: float) -> str:
    """Word what a test and the margin say together, such as "worse, by less than 0.005"."""
    concluded = conclusion(verdict, gain, margin)
    if concluded in ("slightly better", "slightly worse"):
        return f"{verdict}, by less than {margin:g}"
    return concluded


def verdict_cell(
    verdict: str, gain: Estimate | None, margin: float, doubt: str = "", flaw: str = ""
) -> Cell:
    """Make the table cell that gives a method's verdict in words.

    `doubt` says that some of the method's own runs did not converge. `flaw` says what is wrong with
    the method that it is compared with. Either may be empty.
    """
    if discounted(verdict, flaw) == "doubtful":
        return Cell(named(qualified(verdict, flaw), doubt), "doubtful", is_doubted=True)
    text = named(one_verdict(verdict, gain, margin), doubt)
    is_equivalent = conclusion(verdict, gain, margin) == "equivalent"
    return Cell(text, verdict, is_doubted=bool(doubt), is_equivalent=is_equivalent)


def difference_cell(row: Row, comparison: Comparison, link: str = "") -> Cell:
    """Make a narrow cell with a method's difference from the baseline, and its verdict's sign."""
    if row.difference is None:
        return Cell(NONE, "not tested", "?", "not tested", link)
    text = signed(row.difference.estimate, fine=False)
    cell = marked_cell(text, row.verdict, row.difference, comparison.margin, row.reference_flaw)
    if cell.verdict != "doubtful" and (doubt := unconverged(row)):
        cell = replace(cell, mark=cell.mark + _UNCONVERGED, words=f"{cell.words}; {doubt}")
    return replace(cell, link=link)


def marked_cell(text: str, verdict: str, gain: Estimate, margin: float, flaw: str) -> Cell:
    """Make a narrow cell with one verdict, as a sign for a wide page and in words for a phone."""
    if discounted(verdict, flaw) == "doubtful":
        return Cell(text, "doubtful", f"?{_UNCONVERGED}", qualified(verdict, flaw))
    is_equivalent = conclusion(verdict, gain, margin) == "equivalent"
    mark = _EQUIVALENT if is_equivalent else MARKS[verdict]
    return Cell(text, verdict, mark, one_verdict(verdict, gain, margin))


def marked_figure(row: Row, comparison: Comparison, link: str = "") -> Cell:
    """Make a narrow cell with a method's own figure, and the sign of its verdict if it has one."""
    figure = fixed(row.mean(comparison.metric, comparison.part))
    if row.difference is None or row.reference is None:
        return level_cell(figure, row, link)
    cell = difference_cell(row, comparison, link)
    words = f"{cell.text} against {row.reference.label}: {cell.words}"
    return replace(cell, text=figure, words=words)


def level_cell(text: str, row: Row, link: str = "") -> Cell:
    """Make a cell with a method's own figure, and a dagger if some of its runs did not converge."""
    doubt = unconverged(row)
    return Cell(text, mark=_UNCONVERGED if doubt else "", words=doubt, link=link)


def named(label: str, *details: str) -> str:
    """Add details in brackets after a label, such as "svm (+0.0021)". Empty details are skipped."""
    text = "; ".join(detail for detail in details if detail)
    if not text:
        return label
    return f"{label} [{text}]" if label.endswith(")") else f"{label} ({text})"


def with_verb(names: list[str], singular: str, plural: str) -> str:
    """Join names and add the verb that agrees with their number, such as "a and b beat"."""
    return f"{joined(names)} {plural if len(names) > 1 else singular}"


def doubts_across(comparisons: list[Comparison], label: str) -> str:
    """Say how many of a method's runs on all datasets did not converge, if any did not."""
    return unconverged(*(comparison.row(label) for comparison in comparisons))
