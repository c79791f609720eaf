"""Opening the model of a stored run."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

from aucopt.core.errors import InputError
from aucopt.core.versioned import DamagedError
from aucopt.metrics.choice import metric_of
from aucopt.models.model import WEIGHTS_SUFFIX, Model
from aucopt.records.origins import measured_origin
from aucopt.records.store import open_run, read_record


def load_model(path: str | os.PathLike[str], module: Any = None) -> Model:
    """Open a stored model.

    Parameters
    ----------
    path : path
        A run's folder, or a ``model.json``.
    module : torch.nn.Module, or a callable or dotted path that makes one, optional
        What a network of your own is loaded into. No stored code runs, and nothing is unpickled.

    Returns
    -------
    Model
        With `decision_function`, `predict` and `predict_proba`, which take a DataFrame.

    Examples
    --------
    >>> study = aucopt.compare("iris", ["logistic"], seeds=[0], folder="demo", progress=False)
    >>> load_model(study.runs()["folder"][0]).columns
    ['sepal_length', 'sepal_width', 'petal_length', 'petal_width']
    """
    path = Path(path)
    file = path / "model.json" if path.is_dir() else path
    if not file.exists():
        if (path / "run.json").exists():
            record = read_record(path)
            reason = record.no_model_reason or record.error or "model.json was removed."
            raise InputError(f"No portable model was stored for this run: {reason}")
        raise InputError(
            f"There is no model at {str(path)!r}. Give a run's folder, which is below "
            "<study>/runs/, or its model.json."
        )
    weights = file.with_suffix(WEIGHTS_SUFFIX)
    try:
        model = Model.from_bytes(
            file.read_bytes(), weights.read_bytes if weights.is_file() else bytes
        )
    except DamagedError as error:
        raise DamagedError(
            f"{str(file)!r} is not a readable model ({error}). Repeat its run with overwrite=true."
        ) from None
    model = replace(model, files=(file, weights))
    return model if module is None else model.with_module(module)


def with_test_interval(model: Model) -> Model:
    """Return a model with the interval of its test metric, if its run left that bootstrap undone.

    That needs the run's scores, so a ``model.json`` that was copied elsewhere stays as it is.
    """
    stored = model.origin.get("metric")
    folders = [file.parent for file in model.files or () if file.name == "model.json"]
    if not stored or stored["interval"] or not folders or not (folders[0] / "run.json").exists():
        return model
    run = open_run(folders[0])
    if run.record.id != model.origin.get("run") or "test" not in run.stored_sizes:
        return model
    measured = measured_origin(metric_of(stored["keys"]), [[run.scores()["test"]]], run.record)
    return replace(model, origin=model.origin | measured)
