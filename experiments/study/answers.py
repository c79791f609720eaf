"""Answer questions 1 to 9 and 13 to 15 of docs/study-plan.md, from the CSV files of run.py.

    python -m experiments.study.answers

Writes answers.md, tables.md and their figures into results/study/. A table is *old* if a prototype
or the first study had it, and *new* otherwise.
"""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from scipy import stats

from aucopt.figures.curves import Series, curves
from aucopt.figures.rows import intervals
from aucopt.figures.style import GREY, png, point_look, sheet
from aucopt.report.numbers import NONE, fixed, gain_interval, p_text, signed
from aucopt.report.sections.charts import mark
from experiments.common.pages import table_text, write_page
from experiments.study import families
from experiments.study.catalogue import entries, load
from experiments.study.families import Answer, Pairs, compared, tested
from experiments.study.parts import CAP, CLEAR_LEAD, FEW_ROWS, FOLDER, PARTS, stored

# Question 3 splits the tables by whether LightGBM leads logistic regression by more than this AUC.
LARGE_LEAD = 0.03
SEEN = {entry.name for entry in entries() if entry.seen}


def new_and_old(figures: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Split per-table figures into the tables that are new to this study and those seen before."""
    seen = figures.index.isin(SEEN)
    return figures[~seen], figures[seen]


def grouped() -> pd.DataFrame:
    """Return the figures of all grouped tables, of classes and of grades, in one frame.

    The two kinds have different baselines that ignore the groups. These get the common names
    "pooled_linear" and "pooled_trees".
    """
    pooled = dict.fromkeys(["logistic", "ridge_ranks"], "pooled_linear")
    pooled |= dict.fromkeys(["lightgbm", "lightgbm_ranks"], "pooled_trees")
    parts = (stored(name) for name in ("grouped_classes", "grouped_grades"))
    return pd.concat(part.rename(columns=pooled) for part in parts)


def _gain_cells(answer: Answer) -> list[str]:
    ahead = f"{(answer.gains > 0).sum()} of {len(answer.gains)}"
    return [signed(answer.typical.estimate), gain_interval(answer.typical), ahead]


def family_table(judged: dict[str, Answer], old: dict[str, Answer] | None = None) -> str:
    """Tabulate the tests of a family of comparisons, with the `old` tables' results beside them."""
    header = ["Comparison", "Typical gain", "95% interval", "Ahead on", "Holm p", "Verdict"]
    rows = [[name, *_gain_cells(a), p_text(a.adjusted_p), a.verdict] for name, a in judged.items()]
    if old:
        header += ["Old tables", "95% interval", "Ahead on"]
        rows = [row + _gain_cells(old[row[0]]) for row in rows]
    return table_text(header, rows)


def side_by_side(figures: pd.DataFrame, pairs: Pairs) -> str:
    """Tabulate a family of comparisons on the new tables, beside the same on the old tables."""
    return family_table(*(compared(half, pairs) for half in new_and_old(figures)))


def _spearman(x: np.ndarray, y: np.ndarray) -> float:
    return float(stats.spearmanr(x, y).statistic)


def gain_by_lead(halves: dict[str, pd.DataFrame]) -> Figure:
    """Plot each table's gain from the sigmoid loss against LightGBM's lead on that table."""
    styles = {name: point_look(k) for k, name in enumerate(halves)}
    figure, axes = sheet(
        2.5, [(f"{name} tables", style) for name, style in styles.items()], left=0.92
    )
    axes.axhline(0, color=GREY, linewidth=0.7)
    axes.axvline(LARGE_LEAD, color=GREY, linewidth=0.7, linestyle=":")
    for name, half in halves.items():
        axes.plot(half["lead"], half["gain"], **styles[name], markersize=4)
    axes.set(xlabel="LightGBM's lead on the training rows", ylabel="the sigmoid's gain in test AUC")
    return figure


def sigmoid_rule() -> list[str]:
    """Answer question 3: whether the sigmoid loss gains most where LightGBM leads by much."""
    aucs = stored("two_classes")
    inner = stored("two_classes", "inner")
    gain = aucs["pairwise_sigmoid"] - aucs["logistic"]
    lead = inner["lightgbm"] - inner["logistic"]
    new, old = new_and_old(pd.DataFrame({"lead": lead, "gain": gain}))
    halves = {"new": new, "old": old}
    correlations, gains = [], []
    for name, half in halves.items():
        correlations.append([name, *_correlation_cells(half)])
        leads = half["lead"].to_numpy()
        for side, rows in (("over", leads > LARGE_LEAD), ("up to", leads <= LARGE_LEAD)):
            label = f"{name}, lead {side} {LARGE_LEAD}"
            answer = tested({label: half["gain"][rows]})[label]
            gains.append([label, *_gain_cells(answer), p_text(answer.adjusted_p)])
    (FOLDER / "rule.png").write_bytes(png(gain_by_lead, halves).content)
    return [
        table_text(["Tables", "Sigmoid's typical gain", "95% interval", "Ahead on", "p"], gains),
        table_text(["Tables", "Spearman's correlation", "95% interval", "p"], correlations),
        "![The sigmoid's gain against LightGBM's lead, one point for each table](rule.png)",
    ]


def _correlation_cells(tables: pd.DataFrame) -> list[str]:
    """Return Spearman's correlation of the columns lead and gain, its interval and its p-value."""
    sample = tables["lead"].to_numpy(), tables["gain"].to_numpy()
    ends = stats.bootstrap(
        sample, _spearman, paired=True, n_resamples=2000, method="percentile", rng=0
    ).confidence_interval
    found = stats.spearmanr(*sample)
    interval = " to ".join(fixed(end, 2) for end in ends)
    return [fixed(found.statistic, 2), interval, p_text(found.pvalue)]


def all_rows() -> str:
    """Tabulate the gains on the largest tables, once on a sample of their rows and once on all."""
    whole = stored("all_rows")
    capped = stored("two_classes").loc[whole.index]
    rows = []
    for table in whole.index:
        for size, aucs in ((f"{CAP:,}", capped), ("all", whole)):
            gains = [signed(aucs[a][table] - aucs[b][table]) for a, b in families.ALL_ROWS]
            rows.append([table, size, *gains])
    return table_text(["Table", "Rows", *(f"{a} − {b}" for a, b in families.ALL_ROWS)], rows, 2)


def few_rows(noise: float, name: str) -> list[str]:
    """Answer question 15, on the gains with few training rows, at one level of label noise."""
    runs = pd.read_csv(FOLDER / "few_rows.csv").query("noise == @noise")
    aucs = runs.pivot(index=["rows", "dataset"], columns="objective", values="mean")
    gains = aucs.drop(columns="logistic").sub(aucs["logistic"], axis=0)
    answers = tested({f"{m}, {rows:,} rows": gains[m][rows] for m in gains for rows in FEW_ROWS})
    lines = []
    for look, method in enumerate(gains):
        found = [answers[f"{method}, {rows:,} rows"].typical for rows in FEW_ROWS]
        ends = np.array([(gain.estimate, gain.low, gain.high) for gain in found]).T
        lines.append(Series(method, look, np.array(FEW_ROWS) * (1 + 0.06 * look), *ends))
    axes = "training rows", "typical gain over logistic"
    image = png(curves, lines, *axes, log="x", guide="zero")
    (FOLDER / f"few-{name}.png").write_bytes(image.content)
    levels = ", ".join(fixed(level, 3) for level in aucs["logistic"].groupby("rows").mean())
    return [
        f"With {noise:.0%} of the training labels flipped, logistic regression's mean test AUC is, "
        f"from the fewest rows to the most: {levels}.",
        family_table(answers),
        f"![Typical gains against the training rows, with 95% intervals](few-{name}.png)",
    ]


def headline_figure() -> str:
    """Draw the README's chart of typical gains, and return the image's Markdown link.

    Black marks a change of model. Each colour marks a change of loss for one kind of target.
    """
    two = new_and_old(stored("two_classes"))[0]
    linear = compared(two, families.LINEAR_LOSSES)
    on_models = compared(two, families.LOSSES_ON_MODELS)
    models = compared(two, families.MODELS)
    networks = compared(stored("networks"), families.NETWORKS)
    groups = compared(grouped(), families.GROUPED)
    ordered = compared(stored("ordered"), families.ORDERED)
    censored = compared(stored("censored"), families.CENSORED)
    many = compared(stored("many"), families.MANY)
    horizon = compared(stored("horizon"), families.HORIZON)
    pairs, trees = "pairwise_logistic − ", "pairwise_boosting − "
    rows = [
        ("Two classes: LightGBM, over logistic", -1, models["lightgbm − logistic"]),
        ("splines, over logistic", -1, models["logistic_splines − logistic"]),
        ("linear on pairs, over logistic", 0, linear[pairs + "logistic"]),
        ("linear sigmoid, over logistic", 0, linear["pairwise_sigmoid − logistic"]),
        ("trees on pairs, over LightGBM", 0, on_models[trees + "lightgbm"]),
        ("network on pairs, over cross-entropy", 0, networks["network_pairwise − network"]),
        ("Groups: linear on pairs, over ignoring groups", 1, groups[pairs + "pooled_linear"]),
        ("trees on pairs, over LambdaRank", 1, groups[trees + "lambdarank"]),
        ("trees on pairs, over ignoring groups", 1, groups[trees + "pooled_trees"]),
        ("Ordered: linear on pairs, over ridge", 2, ordered[pairs + "ridge"]),
        ("linear on pairs, over ridge on ranks", 2, ordered[pairs + "ridge_ranks"]),
        ("trees on pairs, over LightGBM", 2, ordered[trees + "lightgbm"]),
        ("trees on pairs, over LightGBM on ranks", 2, ordered[trees + "lightgbm_ranks"]),
        ("Censored: linear on pairs, over Cox", 3, censored[pairs + "cox"]),
        ("trees on pairs, over boosted Cox", 3, censored[trees + "cox_boosting"]),
        ("At a horizon: linear on pairs, over Cox", 3, horizon[pairs + "cox"]),
        ("linear on pairs, over weighted logistic", 3, horizon[pairs + "logistic"]),
        ("Many classes: linear on pairs, over multinomial", 4, many[pairs + "logistic"]),
        ("linear on pairs, over logistic for each class", 4, many[pairs + "logistic_each"]),
        ("trees on pairs, over LightGBM", 4, many[trees + "lightgbm_each"]),
        ("network on pairs, over cross-entropy", 4, many["network_pairwise − network"]),
    ]
    marks = [mark(label, look, answer.typical, answer.verdict) for label, look, answer in rows]
    image = png(intervals, marks, "typical gain in test AUC or concordance")
    (FOLDER / "answer.png").write_bytes(image.content)
    return "![Typical gains, with 95% intervals](answer.png)"


def diagnostics() -> str:
    """Tabulate how many runs were tuned to an edge of their grid, or did not converge."""
    counted = ["runs", "at_edge", "clear_edge", "unconverged"]
    rows = []
    for part in PARTS:
        totals = pd.read_csv(FOLDER / f"{part}.csv").groupby("objective")[counted].sum()
        for method, *counts in totals.itertuples():
            rows.append([part, method, *map(str, counts)])
    header = ["Part", "Method", "Runs", "At the grid's edge", f"There by over {CLEAR_LEAD}"]
    return table_text([*header, "Not converged"], rows, 2)


def table_list() -> list[str]:
    """Return the sections of tables.md, which gives each table's credit, size and best method."""
    parts = ["Rows and columns are those used, before any cap. The source may publish more."]
    for kind in dict.fromkeys(entry.kind for entry in entries()):
        figures = stored(kind)
        rows = []
        for entry in entries(kind):
            table = load(entry)
            leading = NONE if table.positive is None else f"{table.positive.sum():,}"
            counts = [f"{len(table.rows):,}", leading, str(table.features.shape[1])]
            own = figures.loc[entry.name]
            age = "old" if entry.seen else "new"
            credit = entry.credit or "see the bundled tables"
            rows.append([entry.name, age, credit, own.idxmax(), fixed(own.max()), *counts])
        header = ["Table", "Age", "Credit", "Leading method", "Its test figure", "Rows"]
        header += ["Positives or events", "Columns"]
        parts += [f"## {kind.replace('_', ' ').capitalize()}", table_text(header, rows, 4)]
    return parts


def main() -> None:
    aucs = stored("two_classes")
    other_pairs = {
        "grouped": grouped(),
        "ordered": stored("ordered"),
        "censored": stored("censored"),
    }
    yardsticks = {
        "grouped": ("pooled_trees", "pooled_linear"),
        "ordered": ("lightgbm_ranks", "ridge_ranks"),
        "censored": ("cox_boosting", "cox"),
    }
    trees_over_linear = {
        f"{kind}: {a} − {b}": other_pairs[kind][a] - other_pairs[kind][b]
        for kind, (a, b) in yardsticks.items()
    }
    parts = [
        "The tests are those of [the plan](../../docs/study-plan.md). Where a table has "
        "columns for the old tables, its first columns are for the new ones. The CSV files beside "
        "this page have every method's figure on [each table](tables.md).",
        headline_figure(),
        "## 1. Losses with a linear score",
        side_by_side(aucs, families.LINEAR_LOSSES),
        "## 2. The model and the loss",
        side_by_side(aucs, families.MODELS),
        side_by_side(aucs, families.LOSSES_ON_MODELS),
        "## 3. The sigmoid where boosting leads",
        *sigmoid_rule(),
        "## 4. Training for partial AUC",
        "In partial AUC up to a false-positive rate of 0.1, standardised. Times 1.9, a gain is in "
        "mean true-positive rate.",
        side_by_side(stored("partial"), families.PARTIAL),
        "In full AUC:",
        side_by_side(stored("partial", "test_auc"), families.PARTIAL),
        "## 5. All rows",
        all_rows(),
        "## 6. Networks",
        family_table(compared(stored("networks"), families.NETWORKS)),
        "With 1% positives in training:",
        family_table(compared(stored("networks_rare"), families.NETWORKS)),
        "## 7. Within groups",
        "Pooled methods ignore the groups: log loss for classes, regression on ranks for grades.",
        family_table(compared(other_pairs["grouped"], families.GROUPED)),
        "## 8. Ordered targets",
        family_table(compared(other_pairs["ordered"], families.ORDERED)),
        "## 9. Censored times",
        family_table(compared(other_pairs["censored"], families.CENSORED)),
        "Question 10 has [a page of its own](../synthetic/report.md), and so have "
        "[11 and 12](deep.md).",
        "## 13. Many classes and many labels",
        "`logistic` is one model of all classes, and a method named `_each` has one for each.",
        family_table(compared(stored("many"), families.MANY)),
        "## 14. Training for the measure itself",
        "In average precision:",
        side_by_side(stored("precision"), families.PRECISION),
        "In partial AUC with FPR ≤ 0.3 and TPR ≥ 0.5, standardised:",
        side_by_side(stored("two_way"), families.PARTIAL),
        "In the AUC at a horizon:",
        family_table(compared(stored("horizon"), families.HORIZON)),
        "## 15. Few rows",
        *few_rows(0.0, "clean"),
        *few_rows(0.2, "flipped"),
        "## Exploratory",
        "The linear losses on old and new tables together:",
        family_table(compared(aucs, families.LINEAR_LOSSES)),
        "Trees against a linear score, with no pairwise loss:",
        family_table(tested(trees_over_linear)),
        "What training for a measure does to the full AUC, on the new tables:",
        family_table(
            compared(new_and_old(stored("precision", "test_auc"))[0], families.PRECISION[:1])
            | compared(new_and_old(stored("two_way", "test_auc"))[0], families.PARTIAL[:1])
        ),
        "## Tuning and convergence",
        diagnostics(),
    ]
    write_page("study/answers.md", "The study's answers", parts)
    write_page("study/tables.md", "The study's tables", table_list())


if __name__ == "__main__":
    main()
