import pytest

from aucopt.data.datasets.files import load_file


@pytest.fixture
def load(tmp_path):
    def call(content, name="loans.csv", target="status", **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return load_file(tmp_path / name, target, **{"positive": "default", **options})

    return call
