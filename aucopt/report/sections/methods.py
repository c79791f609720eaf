"""The section that says in one line what each method of a study is.

A report never imports an estimator, so each line is worded from what a run's record stores.
"""

from collections.abc import Iterator
from typing import Any

from aucopt.analysis.comparison import Comparison
from aucopt.analysis.labels import TUNED, short_path
from aucopt.analysis.results import Method
from aucopt.core.grouping import natural
from aucopt.core.privacy import shown_setting
from aucopt.report.document import Section, Table
from aucopt.report.wording import usual_loss

_PAIRS = "over all pairs"
# The words for each estimator, by the name under which a record stores it. {loss} stands for the
# method's own loss, and {usual} for the usual loss of the study's kind of target.
_DESCRIPTIONS = {
    "sklearn.LogisticRegression": "logistic regression",
    "sklearn.LinearSVC": "a linear support vector machine",
    "sklearn.HistGradientBoostingClassifier": "scikit-learn's boosted trees under {usual}",
    "sklearn.HistGradientBoostingRegressor": "scikit-learn's boosted regression trees",
    "lightgbm.LGBMClassifier": "LightGBM's boosted trees",
    "lightgbm.LGBMRegressor": "LightGBM's boosted regression trees",
    "lightgbm.LGBMRanker": "LightGBM's boosted trees under LambdaRank",
    "aucopt.RidgeRegression": "ridge regression",
    "aucopt.CoxRegression": "Cox regression, with Efron's ties",
    "aucopt.ConcordanceRanker": "a linear score under {loss}",
    "aucopt.PairwiseBoosting": "LightGBM's boosted trees under {loss}",
    "aucopt.PairwiseRanker": "a linear score under {loss}",
    "aucopt.PairwiseLogistic": f"a linear score under the logistic loss {_PAIRS}",
    "aucopt.PairwiseHinge": f"a linear score under the hinge loss {_PAIRS}: the ranking SVM",
    "aucopt.PairwiseSquaredHinge": f"a linear score under the squared hinge loss {_PAIRS}",
    "aucopt.PairwiseSquared": f"a linear score under the squared loss {_PAIRS}",
    "aucopt.PairwiseSigmoid": (
        f"a linear score under the sigmoid loss {_PAIRS}, a smoothed count of them"
    ),
    "aucopt.PartialAUC": "a linear score fitted to a smoothed partial AUC",
    "aucopt.PrecisionRanker": "a linear score fitted to a smoothed average precision",
    "aucopt.NelderMeadAUC": (
        "a linear score that maximises the exact count of pairs, by Nelder-Mead"
    ),
    "aucopt.AUCSearch": "a linear score that maximises the exact count of pairs, by line searches",
    "aucopt.SampledPairs": "a linear score fitted to a sample of the pairs",
    "aucopt.OnlinePairs": "a linear score fitted to pairs from a stream of rows",
}
# The losses of a network that are not sums over pairs.
_UNPAIRED_LOSSES = {
    "cross_entropy": "cross-entropy",
    "squared_error": "squared error",
    "cox": "Cox's loss",
    "auc_margin": "the AUC-margin loss",
    "average_precision": "a smoothed average precision",
}
_FEATURES = {
    "quantile": "each column's quantiles",
    "splines": "splines of each column",
    "binned": "bins of each column",
    "none": "unscaled columns",
    "raw": "the raw columns",
}


def methods_section(comparisons: list[Comparison]) -> Iterator[Section]:
    """Yield the section that describes each method, unless no method has succeeded."""
    methods = {row.label: row.method for comparison in comparisons for row in comparison.rows}
    usual = usual_loss(comparisons)
    rows = [[label, _describe(methods[label], usual)] for label in sorted(methods, key=natural)]
    if rows:
        yield Section("The methods", [Table(["Method", "What it is"], rows, text_columns=2)])


def _describe(method: Method, usual: str) -> str:
    """Describe a method in one line: its model and loss, its features, and any tuning."""
    settings, record = method.settings, method.runs[0].record
    if settings.get("objective.existing_score"):
        if settings.get("objective.made_elsewhere"):
            return "scores made elsewhere"
        return "an existing score: a column, taken as it is"

    text = _describe_estimator(method, usual)
    if _fits_ranks(method):
        text += " of the target's ranks"
    if _is_stratified_cox(method):
        text += " and a baseline hazard for each group"
    if settings.get("objective.class_weight") == "balanced":
        text += ", with both classes weighing the same"
    if method.features != "standard":
        features = _FEATURES.get(str(method.features), f"{method.features} features")
        text += f", on {features}"
    if record.data.outputs and record.family:
        is_joint = record.family.startswith("joint")
        text += "; one model of all classes or labels" if is_joint else "; a fit for each"
    if record.tuning:
        text += "; tuned"
    return text


def _describe_estimator(method: Method, usual: str) -> str:
    """Name a method's model and loss. An estimator that is not known goes by its dotted path."""
    record = method.runs[0].record
    path = str(method.settings.get("objective._target_", "a method of your own"))
    if _is_built_in(path) and record.family in ("network", "joint network"):
        return _describe_network(record.config["objective"], usual)
    description = _DESCRIPTIONS.get(short_path(path))
    loss = _loss_setting(method)
    if description is None:
        is_users_loss = isinstance(loss, dict) or "." in str(loss)
        return f"{path} under {_name_loss(loss)}" if is_users_loss else path
    loss_words = "Cox's loss" if loss == "cox" else f"{_name_loss(loss)} {_PAIRS}"
    return description.format(loss=loss_words, usual=usual)


def _loss_setting(method: Method) -> Any:
    """Return a method's `loss` setting, with a marker in place of each value that tuning chose."""
    loss = method.runs[0].record.config["objective"].get("loss")
    if not isinstance(loss, dict):
        return method.settings.get("objective.loss")
    return {key: method.settings.get(f"objective.loss.{key}", value) for key, value in loss.items()}


def _name_loss(loss: Any) -> str:
    """Name a stored loss: "the hinge loss", or a user's own as in "the loss focal(gamma=2.0)"."""
    if loss == TUNED:
        return "the loss that tuning chose"
    if isinstance(loss, str) and "." not in loss:
        return f"the {loss} loss"
    return f"the loss {_as_call(loss)}"


def _as_call(loss: Any) -> str:
    """Write a stored function or object as its name, followed by any parameters in brackets."""
    if not isinstance(loss, dict):
        name = str(loss).rpartition(".")[2]
        return "lambda" if name == "<lambda>" else name
    if str(loss["_target_"]).startswith("hydra."):  # Its `get_method` only imports a function.
        return _as_call(loss.get("path") or loss["_args_"][0])
    function = _as_call(loss.get("function") or _wrapped_function(loss) or loss["_target_"])
    parameters = [
        f"{key}={_as_call(value) if isinstance(value, dict) and '_target_' in value else value}"
        for key, value in shown_setting("loss", loss).items()
        if key not in ("_target_", "_args_", "function") and value != []
    ]
    if not _wrapped_function(loss):
        parameters = [*map(str, loss.get("_args_", [])), *parameters]
    return f"{function}({', '.join(parameters)})" if parameters else function


def _wrapped_function(loss: dict[str, Any]) -> Any:
    """Return the function that a stored `MarginLoss` got as its first argument, or else None."""
    return loss["_args_"][0] if _is_built_in(loss["_target_"]) and loss.get("_args_") else None


def _is_built_in(path: object) -> bool:
    """Tell whether a stored dotted path names a part of aucopt, whose settings have known uses."""
    return str(path).startswith("aucopt.")


def _fits_ranks(method: Method) -> bool:
    """Tell whether a method regresses on the ranks of the target, in place of its values."""
    if method.settings.get("objective.on_ranks"):
        return True
    # LightGBM has no such setting. A built-in adapter hands it the ranks, and declares that its
    # loss is then not the usual one.
    record = method.runs[0].record
    has_our_adapter = _is_built_in(method.settings.get("objective._adapter_"))
    is_ordered = record.data.kind.target == "ordered"
    return has_our_adapter and is_ordered and record.family == "trees" and not record.usual_loss


def _is_stratified_cox(method: Method) -> bool:
    """Tell whether a method is Cox regression within groups."""
    record = method.runs[0].record
    kind = record.data.kind
    if kind.target != "censored" or not kind.is_within:
        return False
    # The usual loss for censored times is Cox's.
    is_built_in = _is_built_in(method.settings.get("objective._target_"))
    return is_built_in and record.family == "linear" and record.usual_loss


def _describe_network(objective: dict[str, Any], usual: str) -> str:
    """Describe a neural network from its stored settings: its module, loss and batches."""
    module = objective.get("module")
    if not module:
        network = "a small network"
    elif isinstance(module, str) and "<" not in module:  # A local class has <locals> in its path.
        network = f"the network {module.rpartition('.')[2]}"
    else:
        network = "a network of your own"
    text = f"{network} under {_describe_network_loss(objective.get('loss'), usual)}"
    if optimizer := objective.get("optimizer"):
        text += f", with the optimiser from {_as_call(optimizer)}"
    if epochs := objective.get("warm_up"):
        text += f", after a {epochs}-epoch warm-up under {usual}"
    if count := objective.get("positives_per_batch"):
        text += f", with {count} positives in each batch"
    return text


def _describe_network_loss(loss: Any, usual: str) -> str:
    """Describe a network's loss, which may be a weighted sum of several."""
    if loss is None:
        return usual
    is_sum = isinstance(loss, dict) and "_target_" not in loss
    weighted_losses = list(loss.items()) if is_sum else [(loss, 1)]
    if isinstance(loss, list):  # A sum that holds objects is stored as pairs.
        weighted_losses = loss
    terms = []
    for each, weight in weighted_losses:
        words = _UNPAIRED_LOSSES.get(str(each), _name_loss(each))
        # A dotted path or an object may be a criterion, which need not look at pairs.
        is_named = isinstance(each, str) and "." not in each and each not in _UNPAIRED_LOSSES
        if is_named or "MarginLoss" in str(each):
            words += f" {_PAIRS} of each batch"
        terms.append(words if weight == 1 else f"{weight:g} × {words}")
    return " plus ".join(terms)
