"""``python -m aucopt.run``: one fit, or a sweep and its report."""

from aucopt.cli.hydra.command import launch
from aucopt.core.terminal import run_command

__all__: list[str] = []


def main() -> int:
    finished = launch()
    for folder in finished.studies:
        from aucopt.report.build import build_report

        print(build_report(folder, reuse=True))
    return int(finished.failed)


if __name__ == "__main__":
    run_command(main)
