"""The line on each method comes from its record, wherever its class lives."""

import pytest

from aucopt.records.record import FORMAT_VERSION

COX = "Cox regression, with Efron's ties"


def described(study, settings, **record):
    # The template is of an old format, whose migration would overwrite the family.
    study.add("mine", 1.0, [0], record=record | {"format_version": FORMAT_VERSION}, **settings)
    section = study.report()[0].split("## The methods")[1]
    return section.split("| mine | ")[1].split(", on splines of each column |")[0]


@pytest.mark.parametrize(
    ("settings", "family", "words"),
    [
        ({"_target_": "aucopt.CoxRegression"}, "linear", COX),
        ({"_target_": "aucopt.moved.here.CoxRegression"}, "linear", COX),
        ({"_target_": "yours.CoxRegression"}, "linear", "yours.CoxRegression"),
        (
            {"_target_": "aucopt.PairwiseBoosting", "loss": "cox"},
            "trees",
            "LightGBM's boosted trees under Cox's loss",
        ),
        ({"_target_": "aucopt.Renamed"}, "network", "a small network under log loss"),
        (
            {"_target_": "aucopt.Renamed", "module": "a.N", "loss": {"cox": 1, "hinge": 0.5}},
            "network",
            "the network N under Cox's loss plus 0.5 × the hinge loss over all pairs of each batch",
        ),
        ({"_target_": "yours.NetworkRanker"}, "network", "yours.NetworkRanker"),
    ],
)
def test_a_method_is_described_by_what_its_record_stores(study, settings, family, words):
    assert described(study, settings, family=family) == words
