"""`monitor`, the Python function that checks a stored model on rows from after its training."""

import hashlib
import os
from dataclasses import replace
from pathlib import Path
from typing import Any

import joblib
import pandas as pd

from aucopt.analysis.monitoring import Past, columns_frame, past_of, slices, slices_frame
from aucopt.analysis.rivals import rivals, rivals_frame
from aucopt.core.cautions import Warnings
from aucopt.core.digests import digest
from aucopt.core.errors import InputError
from aucopt.core.files import csv_bytes
from aucopt.core.outputs import ReportFolder
from aucopt.core.privacy import shown_command
from aucopt.data.roles import Roles
from aucopt.models.later_rows import LaterRows, later_rows
from aucopt.models.model import Model
from aucopt.records.identity import library_versions
from aucopt.records.stored_models import load_model, with_test_interval
from aucopt.report.files import document_files
from aucopt.report.monitoring import Provenance, monitoring_document
from aucopt.report.renderers.html import notebook_html
from aucopt.report.renderers.terminal import terminal


class Monitoring:
    """The result of `monitor`: how a model does on later rows. `finding` is the answer in words."""

    def __init__(
        self,
        model: Model,
        past: Past,
        later: LaterRows,
        source: str,
        inputs: list[Path],
        made_by: Provenance,
    ) -> None:
        self._inputs = (*inputs, *(model.files or ()))
        self._slices = slices(model, past, later)
        self._columns = columns_frame(model, past.training, later)
        self._metric, self._rivals = past.metric, rivals(past.metric, later)
        self._document = monitoring_document(
            model,
            past.metric,
            source,
            self._slices,
            self._rivals,
            self._columns,
            later.notes,
            made_by,
        )
        self.finding = self._document.finding

    def summary(self) -> pd.DataFrame:
        """Return a DataFrame of the model's figures on all rows, and by period and segment.

        If the metric fell at some period, two more lines pool the periods before and after.
        """
        return slices_frame(self._slices, self._metric)

    def against(self) -> pd.DataFrame:
        """Return the model's gain over each existing score, on the rows that have both."""
        return rivals_frame(self._rivals)

    def columns(self) -> pd.DataFrame:
        """Return how far each of the model's columns has shifted, the most shifted first."""
        return self._columns.copy()

    def report(self, folder: str | os.PathLike[str]) -> Path:
        """Write ``report.html`` and the files beside it, and return its path."""
        place = Path(folder).expanduser()
        if (place / "runs").exists():
            raise InputError(f"{place} holds a study, whose report would be lost. Choose another.")
        columns = self._columns.assign(
            new_categories=self._columns["new_categories"].map("; ".join)
        )
        beside = {"summary.csv": csv_bytes(self.summary()), "columns.csv": csv_bytes(columns)}
        if self._rivals:
            beside["against.csv"] = csv_bytes(self.against())
        files = document_files(self._document, beside)
        Warnings().give(ReportFolder(place, self._inputs).write(files, about=self._about))
        return place / "report.html"

    @property
    def _about(self) -> str:
        return digest([str(path.resolve()) for path in self._inputs] + [self._document.finding])

    def __repr__(self) -> str:
        return terminal(self._document).lstrip()

    def _repr_html_(self) -> str:
        return notebook_html(self._document)


def free_folder(wanted: Path, monitoring: Monitoring) -> Path:
    """Return the folder for a monitoring report: `wanted`, or ``wanted-2`` and so on if taken.

    A folder that exists is taken, unless its report has the same input files and finding.
    """
    place, number = wanted, 1
    while place.exists() and ReportFolder(place).stamp().get("about") != monitoring._about:
        number += 1
        place = wanted.with_name(f"{wanted.name}-{number}")
    return place


def monitor(
    model: Any,
    data: Any,
    target: str | list[str] | None = None,
    *,
    positive: object = None,
    time: str | None = None,
    time_format: str | None = None,
    period: str | None = None,
    segment: str | None = None,
    weight: str | None = None,
    group: str | None = None,
    independent: bool | None = None,
    event: str | None = None,
    within: str | None = None,
    scores: str | list[str] | None = None,
    decreasing: str | list[str] | None = None,
    reference: Any = None,
    **reading: Any,
) -> Monitoring:
    """Check a model on later rows: what has shifted and, with labels, how well it still does.

    It is judged by the metric of its study.

    Parameters
    ----------
    model : Model or path
        From `Study.model`, `Study.refit` or `load_model`; or a run's folder or ``model.json``.
    data : DataFrame or path
    target : str, optional
        The column of labels, by default the model's. Rows without one count for stability alone.
    positive : optional
        By default, the model's positive label.
    time, time_format, period, segment, weight, group, event, within : str, optional
        As for `table_from_frame`. By default the model's own columns; ``""`` is none.
    independent : bool, optional
        As for `table_from_frame`. By default as in training.
    scores, decreasing : str or list of str, optional
        Existing scores to test the model against, and those of them for which lower is riskier.
    reference : DataFrame or path, optional
        The rows to compare with, in place of the training rows. A model of format 1 or 2 needs it,
        and so does a `segment` that the model's study did not have.
    **reading
        How to read a file, as for ``dataset=file``: `sep`, `encoding`, `decimal` and so on.

    Returns
    -------
    Monitoring
        With `finding`, `summary()`, `columns()`, `against()` and `report(folder)`.

    Examples
    --------
    >>> then = pd.DataFrame({"x": np.arange(400) % 7, "y": np.arange(400) % 7 > 3})
    >>> model = compare(then, ["pairwise_hinge"], target="y", seeds=[0], progress=False).model()
    >>> monitor(model, then.assign(x=then["x"] // 2)).finding.count("large shift")
    1
    """
    roles = Roles(
        target,
        positive,
        weight=weight,
        group=group,
        independent=independent,
        time=time,
        time_format=time_format,
        segment=segment,
        period=period,
        event=event,
        within=within,
        scores=scores,
        decreasing=decreasing,
    )
    given = [
        f"{key}={value!r}" for key, value in (vars(roles) | reading).items() if value is not None
    ]
    given += [] if reference is None else ["reference=..."]
    command = f"aucopt.monitor({', '.join(['model', 'data', *given])})"
    found = monitored(model, data, roles, reference, "", reading, command)
    Warnings().give(found._document.notes)
    return found


def monitored(
    model: Any,
    data: Any,
    roles: Roles,
    reference: Any,
    prefix: str,
    reading: dict[str, Any],
    command: str,
) -> Monitoring:
    """Check a stored model on rows from after its training, and return the `Monitoring`.

    It serves both `monitor` and ``aucopt monitor``. `prefix` is what error messages put before an
    option's name: "--" for the command.
    """
    model = with_test_interval(model if isinstance(model, Model) else load_model(model))
    if roles.scores and model.pair_kind.has_many_scores:
        raise InputError(
            f"One column of existing scores cannot be compared with a model of {model.pair_kind}, "
            "which has several scores for each row."
        )
    if roles.positive is not None and not (roles.target or model.roles.get("target")):
        raise InputError(f"{prefix}positive needs {prefix}target.")
    earlier = None
    if reference is not None:
        remembered = {
            key: getattr(roles, key)
            for key in ("target", "event", "segment")
            if getattr(roles, key)
        }
        own = Roles(
            positive=roles.positive,
            weight=roles.weight,
            time="",
            group=roles.group,
            within=roles.within,
        )
        earlier = later_rows(
            replace(model, roles=model.roles | remembered), reference, own, prefix, **reading
        )
    if (past := past_of(model, earlier)) is None:
        raise InputError(
            "This model was stored without the spread of its training rows. Give those rows as "
            f"{prefix}reference, or refit it."
        )
    source = Path(data).name if isinstance(data, str | os.PathLike) else "the table"
    inputs = [Path(p).expanduser() for p in (data, reference) if isinstance(p, str | os.PathLike)]
    later = later_rows(model, data, roles, prefix, **reading)
    fingerprints = {"the model": _fingerprint(model), source: _fingerprint(data)}
    if reference is not None:
        fingerprints["the reference rows"] = _fingerprint(reference)
    command = shown_command(command, map(str, [*inputs, *(model.files or ())]))
    made_by = Provenance(command, fingerprints, library_versions())
    return Monitoring(model, past, later, source, inputs, made_by)


def _fingerprint(given: Any) -> str:
    """Return the SHA-256 hash of a file, or a hash of a model or of rows that are in memory."""
    if isinstance(given, Model):
        stored = [file for file in given.files or () if file.suffix == ".json" and file.is_file()]
        return _fingerprint(stored[0]) if stored else hashlib.sha256(given.to_bytes()).hexdigest()
    if not isinstance(given, str | os.PathLike):
        return str(joblib.hash(given, "sha1"))
    path = Path(given).expanduser()
    if path.is_dir():  # A Parquet table may be a folder of parts.
        return digest([_fingerprint(part) for part in sorted(path.iterdir())])
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
