"""``aucopt report``: rebuild a study's report from its stored records."""

import argparse
from pathlib import Path

from aucopt.cli.call import Call
from aucopt.cli.commands.flags import ALSO_HELP
from aucopt.config import defaults


def _number(text: str) -> float:
    return int(text) if text.isdigit() else float(text)


def main(name: str, words: list[str]) -> int:
    """Run ``aucopt report`` with the words that follow it, and return the exit status."""
    parser = argparse.ArgumentParser(
        prog=name,
        description="Rebuild a study's report from its stored records.",
    )
    parser.add_argument("study", type=Path, help="the study's folder, such as results/credit")
    parser.add_argument(
        "-o", "--output", type=Path, metavar="DIR", help="write there; the study's own report stays"
    )
    parser.add_argument("--baseline", help="the objective to compare with (default: the runs' own)")
    metrics = defaults.options("metric")
    parser.add_argument("--metric", help=f"one of {', '.join(metrics)}; nothing is refitted")
    parser.add_argument("--also", action="append", metavar="A,B", help=ALSO_HELP)
    takers = {key: name for name in metrics for key in defaults.option("metric", name)}
    options = [key for key in takers if key not in ("name", "_target_")]
    for key in options:
        flags = dict.fromkeys([f"--{key.replace('_', '-')}", f"--{key}"])
        parser.add_argument(*flags, type=_number, help=f"an option of {takers[key]}")
    parser.add_argument("--margin", type=float, help="the margin of equivalence")
    add = parser.add_argument_group(
        "selecting, by any part of a label; each may be repeated"
    ).add_argument
    add("--method", action="append", help="keep this method, and the baseline")
    add("--dataset", action="append", help="keep this dataset")
    add(
        "--where",
        action="append",
        default=[],
        metavar="KEY=A,B",
        help="keep these values of a setting",
    )
    add("--without", action="append", metavar="LABEL", help="leave out this method or dataset")
    arguments = parser.parse_args(words)
    settings: dict[str, list[str]] = {}
    for key, _, values in (text.partition("=") for text in arguments.where):
        settings.setdefault(key, []).extend(values.split(","))
    selection = {
        "methods": arguments.method,
        "datasets": arguments.dataset,
        "settings": settings,
        "without": arguments.without,
    }
    from aucopt.report.build import build_report

    judging = {key: getattr(arguments, key) for key in ("metric", "margin", *options)}
    judging["also"] = arguments.also
    summary = build_report(
        arguments.study,
        arguments.baseline,
        output=arguments.output and arguments.output.expanduser(),
        command=Call.of(name, words).command,
        selection=selection,
        **judging,
    )
    print(summary)
    return 0
