"""The sentences that say which methods had less care than their rivals."""

from aucopt.analysis.comparison import Comparison, Row
from aucopt.report.numbers import joined
from aucopt.report.wording import with_verb


def notes_on_untuned(comparisons: list[Comparison]) -> list[str]:
    """Name the methods that tuning left out, and any gain that may therefore be due to tuning."""
    rows = [row for comparison in comparisons for row in comparison.rows]
    left_out = [row for row in rows if row.method.settings.get("tune") and row.method.is_untuned]
    sentences = []
    if on_purpose := _labels([row for row in left_out if _has_an_empty_grid(row)]):
        sentences.append(f"{with_verb(on_purpose, 'is', 'are')} untuned on purpose.")
    if gridless := _labels([row for row in left_out if not _has_an_empty_grid(row)]):
        sentences.append(f"{with_verb(gridless, 'is', 'are')} untuned, for lack of a grid.")
    if favoured := [row for row in rows if row.is_favoured]:
        references = _labels([row.reference for row in favoured if row.reference])
        tuned = with_verb(_labels(favoured), "was", "were")
        untuned = with_verb(references, "was", "were")
        sentences.append(f"{tuned} tuned and {untuned} not, so a gain may be due to tuning alone.")
    return sentences + _notes_on_unequal_settings(rows)


def _notes_on_unequal_settings(rows: list[Row]) -> list[str]:
    """Name the winners that differ from their baseline in a setting of their shared model."""
    sentences = []
    for row in rows:
        if row.reference is None or row.is_favoured or row.verdict != "better":
            continue
        if names := row.method.settings_beyond(row.reference.method):
            sentences.append(
                f"{row.method.name} also differs from {row.reference.method.name} in "
                f"{joined(names)}, so its gain may not be due to the loss. Give both the same "
                "values or the same grid."
            )
    return list(dict.fromkeys(sentences))


def _has_an_empty_grid(row: Row) -> bool:
    return row.runs[0].record.config["objective"].get("grid") is not None


def _labels(rows: list[Row]) -> list[str]:
    return list(dict.fromkeys(row.label for row in rows))
