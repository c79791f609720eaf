"""One job from the command line: a single fit, or one for each fold."""

from hydra.core.hydra_config import HydraConfig
from omegaconf import DictConfig

from aucopt.cli.fit_progress import fit_progress
from aucopt.cli.hydra.configs import read_settings
from aucopt.cli.summary import describe_data, describe_run
from aucopt.core.errors import InputError
from aucopt.report.build import build_report
from aucopt.running.request import Request
from aucopt.running.study import plan_study, run_study


def single_job(config: DictConfig, request: Request) -> None:
    """Fit one job from the command line, and print the figures of each of its runs.

    A report is written too if there are several runs, existing scores or a review.
    """
    hydra = HydraConfig.get()
    settings = read_settings(config, hydra)
    plan = plan_study([settings], request)
    table, has_many_runs = plan.table, len(plan.runs) > 1
    assert table is not None
    doubts = [caution.text for caution in table.doubts]
    print(describe_data(settings.dataset.name, table.summary(), doubts), flush=True)
    for note in plan.notes:
        print(f"  note: {note}")
    if hydra.sweeper.get("params"):
        print("  note: This is one run. To sweep hydra.sweeper.params, add -m to the command.")
    errors, said = [], set(doubts)
    title = "the default methods" if settings.wants_default_methods else settings.objective.name
    with fit_progress(title):
        for outcome in run_study(plan, request, config.get("n_jobs") if has_many_runs else None):
            record = outcome.run.record
            if record.error:
                errors.append(record.error)
                continue
            for warning in record.warnings:
                if warning not in said:
                    print(f"  warning: {warning}")
                    said.add(warning)
            print(describe_run(outcome))
    if errors:
        raise InputError(errors[0])
    if has_many_runs or table.scores or settings.is_reviewed_on(table):
        print(build_report(settings.study_folder, reuse=True))
