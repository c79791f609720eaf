"""``aucopt run``: one fit, or a sweep and its report."""

from aucopt.cli.call import Call

_HELP = """usage: aucopt run [-m] [key=value ...]

Fit one method, or with -m a sweep and its report. Settings are Hydra overrides.

  aucopt run objective=nelder_mead dataset=credit
  aucopt run -m objective=logistic,pairwise_hinge seed='range(10)' study=mine
  aucopt run dataset=file dataset.path=loans.csv dataset.target=status dataset.positive=default

python -m aucopt.run --help lists every group and setting."""


def main(name: str, words: list[str]) -> int:
    """Run ``aucopt run`` with the words that follow it, and return the exit status."""
    if words in (["--help"], ["-h"]):
        print(_HELP)
        return 0
    from aucopt.cli.hydra.command import launch

    return launch(Call.of(name, words), words)
