"""A table's rows and pairs in words, for the terminal and the report alike."""

from aucopt.core.errors import counted, listing
from aucopt.records.record import Data, Record


def rows_in_words(data: Data) -> str:
    """Describe a table's size and target, as in "150 rows, 50 positive"."""
    rows = f"{data.rows:,} rows"
    if data.outputs:
        what = data.kind.terms.name.replace("many", f"{len(data.outputs):,}")
        return f"{rows} and {what}: {listing(data.outputs, 12)}"
    if data.pairs is None or data.pairs.target == "binary":
        return f"{rows}, {data.positives:,} positive"
    if data.pairs.target == "censored":
        share = 1 - data.positives / data.rows
        horizon = f", with a horizon of {data.pairs.horizon:g}" if data.pairs.horizon else ""
        events = counted(data.positives, "event")
        if (early := data.pairs.events_by_horizon) is not None:
            return (
                f"{rows} and {events}, {early:,} of them by the horizon of {data.pairs.horizon:g}"
            )
        return f"{rows}, {events} and {share:.1%} censored{horizon}"
    if data.pairs.order:
        return f"{rows}, in the order {listing(data.pairs.order, 30)}"
    return f"{rows}, from {data.labels[0]} to {data.labels[1]}"


def pairs_in_words(data: Data) -> str:
    """Say which pairs of rows count, and how many there are. Two plain classes need no words."""
    if (pairs := data.pairs) is None:
        return ""
    rule = data.kind.terms.rule.format(target=pairs.columns["target"])
    total = counted(pairs.count, "pair")
    if "within" not in pairs.columns:
        return f"Two rows make a pair if {rule}: {total} in all."
    return (
        f"Two rows of the same {pairs.columns['within']!r} make a pair if {rule}: {total} in "
        f"{counted(pairs.groups, 'group')}, with {counted(pairs.groups_left_out, 'group')} left "
        "out for having no pair."
    )


def sets_in_words(record: Record, label: str) -> str:
    """Say which rows a run used, as in "on credit", or name and size its separate test set."""
    split, test_set = record.split, record.data.test_set
    if test_set is None or not split.n_test or not split.n_train:
        return f"on {label if test_set is None or not split.n_test else test_set}"

    def size(part: str) -> str:
        rows, positives = getattr(split, f"n_{part}"), getattr(split, f"positives_{part}")
        pairs = getattr(split, f"pairs_{part}")
        if pairs is None and positives is not None and record.data.kind.has_roc_curve:
            pairs = positives * (rows - positives)
        return counted(rows, "row") + ("" if pairs is None else f", {counted(pairs, 'pair')}")

    return f"trained on {label} ({size('train')}) and tested on {test_set} ({size('test')})"
