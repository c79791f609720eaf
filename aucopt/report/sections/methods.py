"""A line on what each method is."""

from collections.abc import Iterator

from aucopt.analysis.comparison import Comparison
from aucopt.analysis.results import Method
from aucopt.core.grouping import natural
from aucopt.report.document import Section, Table
from aucopt.report.wording import usual_loss

_PAIRS = "over all pairs"
_CLASSES = {
    "LogisticRegression": "logistic regression",
    "LinearSVC": "a linear support vector machine",
    "HistGradientBoostingClassifier": "scikit-learn's boosted trees under {usual}",
    "HistGradientBoostingRegressor": "scikit-learn's boosted regression trees",
    "LGBMClassifier": "LightGBM's boosted trees",
    "LGBMRegressor": "LightGBM's boosted regression trees",
    "LGBMRanker": "LightGBM's boosted trees under LambdaRank",
    "RidgeRegression": "ridge regression",
    "CoxRegression": "Cox regression, with Efron's ties",
    "ConcordanceRanker": f"a linear score under the {{loss}} loss {_PAIRS}",
    "PairwiseBoosting": f"LightGBM's boosted trees under the {{loss}} loss {_PAIRS}",
    "PairwiseRanker": f"a linear score under the {{loss}} loss {_PAIRS}",
    "PairwiseLogistic": f"a linear score under the logistic loss {_PAIRS}",
    "PairwiseHinge": f"a linear score under the hinge loss {_PAIRS}: the ranking SVM",
    "PairwiseSquaredHinge": f"a linear score under the squared hinge loss {_PAIRS}",
    "PairwiseSquared": f"a linear score under the squared loss {_PAIRS}",
    "PairwiseSigmoid": f"a linear score under the sigmoid loss {_PAIRS}, a smoothed count of them",
    "PartialAUC": "a linear score fitted to a smoothed partial AUC",
    "PrecisionRanker": "a linear score fitted to a smoothed average precision",
    "NelderMeadAUC": "a linear score that maximises the exact count of pairs, by Nelder-Mead",
    "AUCSearch": "a linear score that maximises the exact count of pairs, by line searches",
    "SampledPairs": "a linear score fitted to a sample of the pairs",
    "OnlinePairs": "a linear score fitted to pairs from a stream of rows",
}
_UNPAIRED_LOSSES = {
    None: "{usual}",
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
    methods = {row.label: row.method for comparison in comparisons for row in comparison.rows}
    usual = usual_loss(comparisons)
    lines = [[label, _described(methods[label], usual)] for label in sorted(methods, key=natural)]
    if lines:
        yield Section("The methods", [Table(["Method", "What it is"], lines, text_columns=2)])


def _described(method: Method, usual: str) -> str:
    get = method.settings.get
    if get("objective.existing_score"):
        is_given = get("objective.made_elsewhere")
        return (
            "scores made elsewhere" if is_given else "an existing score: a column, taken as it is"
        )
    path = str(get("objective._target_", "a method of your own"))
    is_known = path.startswith(("aucopt.", "sklearn.", "lightgbm."))
    text = _CLASSES.get(path.rpartition(".")[2], path) if is_known else path
    loss = str(get("objective.loss", "given"))
    if path.endswith(".NetworkRanker"):
        text = _network(method)
    text = text.replace("{loss}", loss).replace("{usual}", usual)
    text = text.replace(f"the cox loss {_PAIRS}", "Cox's loss")
    if get("objective.on_ranks") or str(get("objective._adapter_")).endswith(".LightGbmOnRanks"):
        text += " of the target's ranks"
    if path.endswith("CoxRegression") and method.runs[0].record.data.kind.is_within:
        text += " and a baseline hazard for each group"
    if get("objective.class_weight") == "balanced":
        text += ", with both classes weighing the same"
    if method.features != "standard":
        text += f", on {_FEATURES.get(str(method.features), f'{method.features} features')}"
    record = method.runs[0].record
    if record.data.outputs and record.family:
        is_joint = record.family.startswith("joint")
        text += "; one model of all classes or labels" if is_joint else "; a fit for each"
    return f"{text}; tuned" if method.runs[0].record.tuning else text


def _network(method: Method) -> str:
    keys = method.runs[0].record.config["objective"]
    loss, module = keys.get("loss"), keys.get("module")
    is_mix = isinstance(loss, dict) and "_target_" not in loss
    terms = [
        (f"{weight:g} × " if weight != 1 else "")
        + _UNPAIRED_LOSSES.get(name, f"the {name} loss {_PAIRS} of each batch")
        for name, weight in (loss if is_mix else {loss and str(loss): 1}).items()
    ]
    is_named = isinstance(module, str) and "<" not in module
    text = f"the network {module.rpartition('.')[2]}" if is_named else "a network of your own"
    text = f"{text if module else 'a small network'} under {' plus '.join(terms)}"
    count = keys.get("positives_per_batch")
    return f"{text}, with {count} positives in each batch" if count else text
