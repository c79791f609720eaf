"""What `compare` says of its arguments is in the words of a Python call."""

import pytest
from noise import signal, study_of
from sklearn.neighbors import KNeighborsClassifier

from aucopt.api.argument_names import as_arguments
from aucopt.core.errors import InputError, Refusal

ROWS = signal(60).assign(w=2.0)


def test_a_refusal_names_the_argument():
    with pytest.raises(Refusal, match="remove weight or this method"):
        study_of(ROWS, [KNeighborsClassifier()], weight="w")
    with pytest.raises(InputError, match="set time=COLUMN"):
        study_of(ROWS, split="time")


def test_a_warning_names_the_argument():
    with pytest.warns(UserWarning, match="list the score in decreasing"):
        study_of(ROWS, [], scores="b")


def test_a_files_name_is_not_reworded():
    text = "There is no file dataset.csv, nor 'dataset.time.csv'."
    assert as_arguments(text) == text


@pytest.mark.parametrize("role", ["target", "within", "weight", "segment", "scores"])
def test_values_in_place_of_a_columns_name_are_refused_as_such(role):
    with pytest.raises(InputError, match=f"^{role} takes the name of a column, and not 60 values"):
        study_of(ROWS, **{role: ROWS.y})
