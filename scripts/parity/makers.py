"""What it takes to run the makers' packages on a processor, and at other sizes than their own."""

import logging
import sys
import warnings
from contextlib import ExitStack
from importlib.machinery import ModuleSpec
from importlib.util import module_from_spec
from pathlib import Path
from typing import Any
from unittest.mock import MagicMock, patch


def prepare_imports() -> None:
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    # torchaudio's compiled part needs CUDA, and none of it is used.
    sys.modules["torchaudio._extension"] = MagicMock(_IS_TORCHAUDIO_EXT_AVAILABLE=False)


def bare_package(name: str, folder: Path) -> None:
    """Makes its modules importable without its `__init__`, which would import much more."""
    spec = ModuleSpec(name, None, is_package=True)
    spec.submodule_search_locations = [str(folder)]
    sys.modules[name] = module_from_spec(spec)


def override_arguments(stack: ExitStack, kind: Any, **values: Any) -> None:
    """For dimensions that are written into the call of a constructor."""
    make = kind.__init__
    stack.enter_context(patch.object(kind, "__init__", lambda *a, **k: make(*a, **k | values)))


def watch(owner: Any, name: str, seen: dict[str, Any], key: str) -> Any:
    """A patch that notes a method's named arguments and its result in `seen[key]`."""
    inner = getattr(owner, name)

    def call(*given: Any, **named: Any) -> Any:
        seen[key] = named, (result := inner(*given, **named))
        return result

    return patch.object(owner, name, call)
