"""``python -m aucopt.run``: one fit, or a sweep and its report."""

from aucopt.core.terminal import run_command
from aucopt.runs.command import launch

__all__: list[str] = []


def main() -> int:
    finished = launch()
    for folder, baseline in finished.studies.items():
        from aucopt.report.build import build_report

        print(build_report(folder, baseline, reuse=True))
    return int(finished.failed)


if __name__ == "__main__":
    run_command(main)
