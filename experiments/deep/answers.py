"""Answer questions 11 and 12 of docs/study-plan.md, on images and text, from the fits of run.py.

    python -m experiments.deep.answers

Writes deep.md, its CSV files and its figure into results/study/.
"""

from collections.abc import Iterator
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

import aucopt
from aucopt.core.files import csv_bytes
from aucopt.figures.rows import intervals
from aucopt.figures.style import png
from aucopt.report.numbers import NONE, fixed, gain_interval, p_text, signed
from aucopt.report.sections.charts import mark
from aucopt.statistics.estimate import ALPHA, Estimate, corrected_t_test, holm, verdict
from experiments.common.pages import table_text, write_page
from experiments.common.paths import RESULTS
from experiments.deep.sources import CREDITS, IMAGE_ENCODER, TEXT_ENCODER, source
from experiments.deep.tasks import CASES, SEEDS, Case, fits
from experiments.deep.training import EPOCHS, METHODS, RATES

FOLDER = RESULTS / "study"
# The first three methods are forms of cross-entropy. The others train for the AUC.
USUAL = list(METHODS)[:3]
FOR_AUC = list(METHODS)[3:]
PLAIN = USUAL[0]


def runs() -> pd.DataFrame:
    """Return a row for each task, method and seed, with the test AUC of three ways to pick a fit.

    "fair" picks the learning rate and the epoch on the held-out rows. "peeked" picks both on the
    test rows. "untuned" keeps the default learning rate, and picks the epoch on the held-out rows.
    """
    rows = []
    for case, method, seed in product(CASES, METHODS, SEEDS):
        held_out, test, _ = fits(case, method, seed)
        rate, epoch = np.unravel_index(held_out.argmax(), test.shape)
        rows.append(
            {
                **case._asdict(),
                "source": case.source,
                "method": method,
                "seed": seed,
                "rate": RATES[method][rate],
                "epoch": epoch + 1,
                "fair": test[rate, epoch],
                "peeked": test.max(),
                "untuned": test[1, held_out[1].argmax()],
            }
        )
    return pd.DataFrame(rows)


def by_task(own: pd.DataFrame, column: str = "fair") -> pd.DataFrame:
    """Average the runs' test AUCs over the seeds, with a row per task and a column per method."""
    return own.pivot_table(column, ["source", "task"], "method")


def over_sources(gains: pd.Series) -> Estimate:
    """Average the tasks' gains, with a t-interval that takes each dataset as one observation.

    With fewer than three datasets there is no interval.
    """
    means = gains.groupby("source").mean().to_numpy()
    return corrected_t_test(means, 0) if len(means) > 2 else Estimate(float(means.mean()))


def task_tests(case: Case, baseline: str) -> pd.DataFrame:
    """Test each AUC method against the baseline on one task, over all seeds and test rows.

    Also count the seeds that DeLong's test, on that seed alone, calls better and worse.
    """
    y = case.labels[source(case.source).is_test]
    scores = {(m, seed): fits(case, m, seed).scores for m in [baseline, *FOR_AUC] for seed in SEEDS}
    long = pd.concat(
        pd.DataFrame({"objective": m, "seed": seed, "row": range(len(y)), "label": y, "score": own})
        for (m, seed), own in scores.items()
    )
    found = aucopt.compare_scores(long, baseline=baseline).summary().set_index("objective")
    found = found.loc[FOR_AUC, ["difference", "low", "high", "p_value"]]
    for method in FOR_AUC:
        alone = [aucopt.delong_test(y, scores[method, s], scores[baseline, s]) for s in SEEDS]
        signs = [np.sign(one.difference) * (one.p_value < ALPHA) for one in alone]
        found.loc[method, ["seeds_better", "seeds_worse"]] = signs.count(1), signs.count(-1)
    return found.reset_index(names="method").assign(**case._asdict(), baseline=baseline)


class Setting:
    """The results of one kind of network at one share of positives, over all its tasks.

    The baseline is the form of cross-entropy with the best mean test AUC.
    """

    def __init__(self, model: str, share: float, own: pd.DataFrame) -> None:
        self.name = f"{model}, {share:.0%}"
        self.runs = own
        self.aucs = by_task(own)
        self.baseline = str(self.aucs[USUAL].mean().idxmax())
        cases = [case for case in CASES if case[:2] == (model, share)]
        self.tests = pd.concat(task_tests(case, self.baseline) for case in cases)
        self.tests["p_holm"] = holm(self.tests["p_value"].to_numpy())
        self.gains = {m: over_sources(self.aucs[m] - self.aucs[self.baseline]) for m in FOR_AUC}
        raw = np.array([gain.p_value for gain in self.gains.values()])
        self.p_holm = dict(zip(FOR_AUC, holm(raw), strict=True))

    def verdicts(self) -> str:
        """Tabulate each AUC method's gain over the baseline, with its test and its verdict."""
        rows = []
        for method, gain in self.gains.items():
            own = self.tests.query("method == @method and p_holm < @ALPHA")["difference"]
            others = [over_sources(self.aucs[method] - self.aucs[m]).estimate for m in USUAL]
            rows.append(
                [
                    method,
                    signed(gain.estimate),
                    gain_interval(gain),
                    p_text(self.p_holm[method]),
                    verdict(gain, self.p_holm[method]),
                    f"{(own > 0).sum()}, {(own < 0).sum()}",
                    *map(signed, others),
                ]
            )
        header = ["Method", "Gain", "95% interval", "Holm p", "Verdict", "Tasks better, worse"]
        return table_text([*header, *(f"Over {name}" for name in USUAL)], rows)

    def levels(self) -> str:
        """Tabulate each method's mean test AUC on each task."""
        rows = [[task, *map(fixed, own[list(METHODS)])] for (_, task), own in self.aucs.iterrows()]
        return table_text(["Task", *METHODS], rows)

    def protocols(self) -> dict[str, float]:
        """Return the AUC methods' mean gain under the fair evaluation and under each unfair one."""
        fair, untuned, peeked = (by_task(self.runs, c) for c in ("fair", "untuned", "peeked"))
        sides = {
            "The fair protocol": (fair, fair[self.baseline]),
            "Baseline: plain cross-entropy, tuned": (fair, fair[PLAIN]),
            "Baseline: plain cross-entropy, untuned": (fair, untuned[PLAIN]),
            "The test rows pick for both": (peeked, peeked[self.baseline]),
            "The test rows pick for the AUC method alone": (peeked, fair[self.baseline]),
            "That, against untuned plain cross-entropy": (peeked, untuned[PLAIN]),
        }
        return {
            name: over_sources(ours[FOR_AUC].mean(axis=1) - theirs).estimate
            for name, (ours, theirs) in sides.items()
        }

    def findings(self) -> dict[str, float]:
        """Return how often a single seed finds a gain or a loss, and how often five seeds do."""
        tests = self.tests
        signs = np.sign(tests["difference"]) * (tests["p_value"] < ALPHA)
        return {
            "One seed and DeLong's test: a gain": tests["seeds_better"].mean() / len(SEEDS),
            "One seed and DeLong's test: a loss": tests["seeds_worse"].mean() / len(SEEDS),
            "Some seed of five gives a gain": (tests["seeds_better"] > 0).mean(),
            "Five seeds and the rows: a gain": (signs > 0).mean(),
            "Five seeds and the rows: a loss": (signs < 0).mean(),
        }


def side_by_side(corner: str, columns: dict[str, dict[str, float]], format_value: Any) -> str:
    """Tabulate named figures with a column for each setting. `corner` heads the first column."""
    frame = pd.DataFrame(columns)
    return table_text(
        [corner, *frame], [[k, *map(format_value, row)] for k, row in frame.iterrows()]
    )


def tuning_choices(every: pd.DataFrame) -> Iterator[list[str]]:
    """Yield a table row for each method: how often it chose each rate, and the last epoch."""
    for method, own in every.groupby("method", sort=False):
        shares = [(own["rate"] == rate).mean() for rate in RATES[method]]
        yield [method, *(f"{share:.0%}" for share in [*shares, (own["epoch"] == EPOCHS).mean()])]


def main() -> None:
    every = runs()
    groups = every.groupby(["model", "share"], sort=False)
    settings = [Setting(model, share, own) for (model, share), own in groups]
    (FOLDER / "deep.csv").write_bytes(csv_bytes(every.round(6)))
    (FOLDER / "deep_tests.csv").write_bytes(
        csv_bytes(pd.concat(s.tests for s in settings).round(6))
    )
    marks = [
        mark(f"{s.name}: {method}", look, gain, verdict(gain, s.p_holm[method]))
        for s in settings
        for look, (method, gain) in enumerate(s.gains.items())
    ]
    image = png(intervals, marks, "gain in test AUC over the best cross-entropy")
    (FOLDER / "deep.png").write_bytes(image.content)
    parts = [
        "The tests are those of [the plan](../../docs/study-plan.md#images-and-text), as amended. "
        "A gain is "
        "the mean over sources, and its interval takes each source as one observation; the CNN has "
        f"too few for one ({NONE}). deep_tests.csv has each task's interval, and deep.csv each "
        f"run. The encoders are `{IMAGE_ENCODER}` at 64 pixels and `{TEXT_ENCODER}` on 48 tokens.",
        "![Gains of the AUC methods, with 95% intervals](deep.png)",
    ]
    for s in settings:
        heading = f"## 11. {s.name[0].upper()}{s.name[1:]} positives"
        parts += [heading, f"The baseline is {s.baseline}.", s.verdicts(), s.levels()]
    parts += [
        "## 12. The protocol",
        "The mean gain of the five AUC methods, from the same fits.",
        side_by_side("Protocol", {s.name: s.protocols() for s in settings}, signed),
        "The share of tasks and AUC methods for which p is below 0.05 against the best "
        "cross-entropy, with no adjustment.",
        side_by_side("Finding", {s.name: s.findings() for s in settings}, "{:.0%}".format),
        "## What tuning chose",
        table_text(
            ["Method", "Lowest rate", "Second", "Third", "Highest rate", "Last epoch"],
            [*tuning_choices(every)],
        ),
        "## Credit",
        "\n".join(f"- {credit}" for credit in CREDITS.values()),
    ]
    write_page("study/deep.md", "Images and text with rare positives", parts)


if __name__ == "__main__":
    main()
