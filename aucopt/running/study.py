"""The road of a study: load each table, plan its runs, then fit, measure and store each run.

Every table is planned before the first fit, so that a refusal costs no work.
"""

from collections import deque
from collections.abc import Generator
from typing import Literal

from aucopt.config.settings import Settings
from aucopt.core.forks import may_fork
from aucopt.core.grouping import grouped
from aucopt.data.table import Table
from aucopt.records.record import Record
from aucopt.records.run import Run
from aucopt.running import planning, storing
from aucopt.running.cache import cache_for
from aucopt.running.planning import StudyPlan, TablePlan
from aucopt.running.request import Outcome, Request


def plan_study(jobs: list[Settings], request: Request) -> StudyPlan:
    """Turn the jobs that a user asked for into runs, and raise if they cannot be done."""
    by_table = grouped(jobs, lambda job: job.dataset.key)
    return planning.join([plan_table(same, request) for same in by_table], jobs, request)


def plan_table(jobs: list[Settings], request: Request) -> TablePlan:
    """Load one table, and return the plan of the runs that were asked for on it.

    If the table cannot be read, its runs are planned as failures.
    """
    try:
        table = cache_for(request.token).table(jobs[0])
    except Exception as error:  # A user's loader may raise anything. It fails only these runs.
        return planning.plan_failures(jobs, error, request)
    return planning.plan_runs(jobs, table, request)


def run_study(
    plan: StudyPlan, request: Request, n_jobs: int | Literal["auto"] | None = None
) -> Generator[Outcome, None, None]:
    """Do all of a study's planned runs, and yield the outcome of each as it finishes."""
    try:
        with storing.request_noted(plan.all_settings, plan.kinds, request):
            for failure in plan.failures:
                yield storing.save(failure.settings, failure.run, request)
            runs, is_auto = deque(plan.runs), n_jobs == "auto"
            if n_jobs == "auto":
                # A study that is only resumed needs no workers.
                while runs:
                    outcome = run_one(runs.popleft(), request)
                    yield outcome
                    if not outcome.reused:
                        break
                n_jobs = planning.workers_worth_starting(len(runs) + 1, plan.table)
            if n_jobs in (None, 1):
                yield from (run_one(settings, request) for settings in runs)
            else:
                from aucopt.running.workers import run_in_workers

                yield from run_in_workers(
                    run_one, list(runs), request, n_jobs, forks=is_auto and may_fork()
                )
    finally:
        cache_for.cache_clear()


def run_one(settings: Settings, request: Request) -> Outcome:
    """Fit, measure and store one method on one split, or reuse its stored run.

    An error gives the outcome of a failed run, and is raised only if tracebacks are wanted.
    """
    record = storing.new_record(settings, request)
    try:
        table = cache_for(request.token).table(settings)
        record = storing.record_on_table(record, settings, table, request)
        if reused := storing.reuse(settings, record, request):
            return reused
        run = _fit_and_measure(settings, table, record, request)
    except Exception as error:  # A user's estimator may raise anything. It fails only this run.
        run = storing.failed_run(record, error)
    return storing.save(settings, run, request)


def _fit_and_measure(settings: Settings, table: Table, record: Record, request: Request) -> Run:
    """Split the table, get the method's scores on that split, and return the finished run."""
    # A sweep that is only resumed never pays for the libraries that these import.
    from aucopt.running import existing_scores, exporting, fitting, measuring, tuning

    cache = cache_for(request.token)
    split = cache.split(settings, table)
    table = split.with_flipped_labels(table)  # This is the split's label noise, if it has any.
    # A method that is not random needs no second fit to the same rows.
    result = cache.result_of_other_seed(settings, record)
    if result is None:
        result = measuring.new_result(settings, table, split, record, cache)
        if settings.is_existing_score:
            existing_scores.take_column(result, table, split)
        else:
            trainer = fitting.Trainer(settings, table, cache)
            result.point, result.record.tuning = tuning.tune(trainer, split.train)
            fit, encoded = trainer.fit_split(result.point, split)
            measuring.score_fit(result, trainer, fit, split, encoded)
            exporting.add_model(result, trainer, fit.scorer, split, encoded)
        measuring.measure(result, settings)
        cache.keep_for_other_seeds(settings, result)
    return storing.finished_run(result, settings, record, request)
