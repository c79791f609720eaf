"""Old module paths, which stored records, users' YAML files and pickles still name."""

import sys
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

MOVED = {
    "aucopt.cli.command": "aucopt.cli.hydra.command",
    "aucopt.data.bundled": "aucopt.data.datasets.bundled",
    "aucopt.data.columns": "aucopt.data.features.columns",
    "aucopt.data.encoding": "aucopt.data.features.encoding",
    "aucopt.data.files": "aucopt.data.datasets.files",
    "aucopt.data.frames": "aucopt.data.datasets.frames",
    "aucopt.data.nystroem": "aucopt.data.features.nystroem",
    "aucopt.data.synthetic": "aucopt.data.datasets.synthetic",
    "aucopt.records.model": "aucopt.models.model",
    "aucopt.records.trees": "aucopt.core.trees",
    "aucopt.studies": "aucopt.analysis",
    "aucopt.studies.running": "aucopt.running",
    "aucopt.studies.running.fitting": "aucopt.running.fitting",
    "aucopt.study": "aucopt.api.study",
}


def current_path(path: str) -> str:
    """The dotted path of a class or function, as it is spelt today."""
    module, _, name = path.rpartition(".")
    return f"{MOVED[module]}.{name}" if module in MOVED else path


class _OldPaths:
    """An import hook that answers an old path with the module at its new one."""

    def find_spec(self, name: str, *_: Any) -> ModuleSpec | None:
        return ModuleSpec(name, self) if name in MOVED else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        sys.modules[module.__name__] = import_module(MOVED[module.__name__])


def keep_old_paths() -> None:
    sys.meta_path.insert(0, _OldPaths())
