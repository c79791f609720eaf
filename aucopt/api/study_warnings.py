"""The warnings that a study gives in Python, where its user may never open the report."""

from pathlib import Path

from aucopt.analysis.comparison import Comparison
from aucopt.analysis.results import Results


def study_warnings(
    results: Results, comparisons: list[Comparison], folder: Path | None
) -> list[str]:
    """Return all that the study's report would warn of."""
    from aucopt.report.doubts import collapses, reversals, run_cautions
    from aucopt.report.sections.caveats import cautions

    texts = unreadable_runs(results.unreadable, folder) + results.notes
    if name := results.lacking_metric:
        texts.append(
            f"The study's metric, {name}, is not at hand here, so these figures are AUC's. "
            "Give the metric to load_study."
        )
    for comparison in comparisons:
        of_runs = run_cautions(comparison)
        texts += [caution.text for caution in of_runs] + cautions(comparison)
        texts += [*collapses(comparison), *reversals(comparison)]
        if not any(caution.kind == "unconverged" for caution in of_runs):
            texts += [
                f"{row.label} did not converge in {row.n_unconverged} run(s)."
                for row in comparison.rows
                if row.n_unconverged
            ]
    return texts


def unreadable_runs(unreadable: list[tuple[str, str]], folder: Path | None) -> list[str]:
    """Return a warning for each run that could not be read, from its name and its fault."""
    return [
        f"The run {Path(folder or '', 'runs', name)} is left out: {fault}"
        for name, fault in unreadable
    ]
