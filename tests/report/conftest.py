import pytest
from made_up import MadeUp

from aucopt.records.store import read_record


@pytest.fixture
def study(root, tmp_path):
    return MadeUp(read_record(root / "tests/fixtures/format_1/runs/loans"), tmp_path / "study")
