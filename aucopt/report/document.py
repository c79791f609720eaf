"""A report's sections, and their spelling in HTML and Markdown."""

import base64
from dataclasses import dataclass, field

from jinja2 import Environment, PackageLoader, StrictUndefined, select_autoescape

from aucopt.report import charts, findings, tables
from aucopt.report.charts import Chart
from aucopt.report.comparison import Comparison
from aucopt.report.ranking import Ranking
from aucopt.report.study import Study
from aucopt.report.tables import TextTable

# Figures take most of a report's time, so a study of very many panels draws the first ones.
_MOST_DETAILED, _MOST_CHARTED = 20, 60
_OPEN_UP_TO = 3


@dataclass
class Section:
    """Strings are paragraphs and lists are bullets. `folded` charts start hidden in HTML."""

    title: str
    blocks: list[str | list[str] | TextTable | Chart]
    folded: list[Chart] = field(default_factory=list)

    @property
    def charts(self) -> list[Chart]:
        return [block for block in self.blocks if isinstance(block, Chart)] + self.folded


def sections(study: Study, comparisons: list[Comparison], rankings: list[Ranking]) -> list[Section]:
    result = []
    if study.failures or study.unreadable:
        result.append(Section("Failed and unreadable runs", [tables.problem_table(study)]))
    for ranking in rankings:
        method = (
            f"Friedman's test: p {_p_phrase(ranking.friedman_p)}. Each pair is then compared by "
            "Wilcoxon's signed-rank test, with Holm's adjustment over all pairs. Only objectives "
            "that ran on every dataset are ranked."
        )
        blocks: list[str | list[str] | TextTable | Chart] = [
            findings.ranking_finding(ranking),
            tables.ranking_table(ranking),
            method,
            charts.rank_chart(ranking),
        ]
        result.append(Section(f"Across datasets: {ranking.part} AUC", blocks))
    panels = [_panel(comparison, i, len(comparisons)) for i, comparison in enumerate(comparisons)]
    swept = list(charts.setting_charts(comparisons[:_MOST_CHARTED]))
    settings = [Section("Swept settings", [*swept])] if swept else []
    return result + (panels + settings if len(panels) == 1 else settings + panels)


def _p_phrase(p_value: float) -> str:
    return "< 0.001" if p_value < 0.001 else f"= {p_value:.3f}"


def _panel(comparison: Comparison, index: int, count: int) -> Section:
    section = Section(comparison.panel.label, [findings.finding(comparison)] * (count > 1))
    section.blocks += [tables.main_table(comparison), findings.method_note(comparison)]
    if caveats := findings.caveats(comparison):
        section.blocks.append(caveats)
    if index < _MOST_CHARTED:
        section.blocks += charts.difference_chart(comparison)
    section.blocks.append(tables.detail_table(comparison))
    if index >= _MOST_DETAILED:
        section.blocks.append(f"Further figures are drawn for the first {_MOST_DETAILED} only.")
    elif count <= _OPEN_UP_TO:
        section.blocks += charts.detail_charts(comparison)
    else:
        section.folded += charts.detail_charts(comparison)
    return section


def render(template: str, **values: object) -> bytes:
    environment = Environment(
        loader=PackageLoader("aucopt.report"),
        autoescape=select_autoescape(["html"]),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["md"] = tables.markdown_text
    environment.filters["base64"] = lambda content: base64.b64encode(content).decode()
    environment.tests["chart"] = lambda block: isinstance(block, Chart)
    environment.tests["table"] = lambda block: isinstance(block, TextTable)
    return environment.get_template(template).render(**values).encode()
