"""Errors keep the settings that they name, and the cells that they quote, apart from the words."""

import pytest

from aucopt.core.errors import InputError
from aucopt.data.roles import ROLES

FLAGS = {f"dataset.{role}": f"--{role}" for role in ROLES}
LOANS = "rate,status\n1.5,default\n2.5,paid\n3.5,paid\n"
ONLY_AN_ID = "id,status\n" + "".join(f"{k},{['paid', 'default'][k % 2]}\n" for k in range(30))


def message_of(load, content, **options):
    with pytest.raises(InputError) as caught:
        load(content, **options)
    return caught.value.message


@pytest.mark.parametrize(
    ("content", "options", "expected"),
    [
        (LOANS, {"target": None}, "needs --target."),
        (LOANS, {"positive": None}, "the positive class with --positive."),
        (LOANS, {"period": "day"}, "--period needs --time COLUMN."),
        (LOANS, {"positive": None, "multi_class": "all"}, "--multi_class must be one of"),
        (LOANS + "high,paid\n", {}, "a column of codes belongs in --categorical."),
        (ONLY_AN_ID, {}, "(--numeric keeps it)"),
    ],
)
def test_a_command_can_name_a_role_by_its_flag(load, content, options, expected):
    name = "loans" if "target" in options else "loans.csv"
    assert expected in message_of(load, content, name=name, **options).worded(FLAGS)


@pytest.mark.parametrize(
    ("content", "options"),
    [
        (LOANS + "secret,paid\n", {}),
        (LOANS + "4.5,paid,secret\n", {}),
        (LOANS + "4.5,secret\n", {"positive": None}),
        (LOANS + "4.5,secret\n", {"positive": None, "ordered": ["paid", "default"]}),
    ],
)
def test_a_report_can_leave_out_the_cells(load, content, options):
    message = message_of(load, content, **options)
    assert "secret" in str(message)
    assert "secret" not in message.worded(shows_cells=False)
