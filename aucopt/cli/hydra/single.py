"""One job from the command line: a single fit, or one for each fold."""

from hydra.core.hydra_config import HydraConfig
from omegaconf import DictConfig

from aucopt.cli.fit_progress import fit_progress
from aucopt.cli.hydra.configs import read_settings
from aucopt.cli.summary import describe_data, describe_run
from aucopt.core.errors import InputError
from aucopt.report.build import build_report
from aucopt.running.planning import schedule
from aucopt.running.request import Request
from aucopt.running.sweep import run_all


def single_job(config: DictConfig, request: Request) -> None:
    """With a report, if there is enough in this job to report on."""
    settings = read_settings(config, HydraConfig.get())
    plan = schedule([settings], request)
    runs, table = plan.runs, plan.table
    assert table is not None
    doubts = [caution.text for caution in table.doubts]
    print(describe_data(settings.dataset.name, table.summary(), doubts), flush=True)
    for note in plan.notes:
        print(f"  note: {note}")
    errors, said = [], set(doubts)
    with fit_progress(settings.objective.name):
        for _, outcomes in run_all(runs, request, config.get("n_jobs") if len(runs) > 1 else None):
            for outcome in outcomes:
                record = outcome.run.record
                if record.error:
                    errors.append(record.error)
                    continue
                for warning in (warning for warning in record.warnings if warning not in said):
                    print(f"  warning: {warning}")
                    said.add(warning)
                print(describe_run(outcome))
    if errors:
        raise InputError(errors[0])
    reviewed = table.asks_for_review if settings.review is None else settings.review
    if len(runs) > 1 or table.scores or reviewed:
        print(build_report(settings.study_folder, reuse=True))
