"""A model's settings, checked against what its network can be."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from voicebox.engines.model_files import reading
from voicebox.errors import EngineFailed

Config = TypeVar("Config", bound=BaseModel)


def read_config_file(
    path: Path, kind: type[Config], parse: Callable[[bytes], Any] = json.loads
) -> Config:
    with reading(path):
        content = dict(parse(path.read_bytes()))
    try:
        return kind.model_validate(content)
    except ValidationError as error:
        faults = (f"{'.'.join(map(str, f['loc']))}: {f['msg']}" for f in error.errors())
        raise EngineFailed(f"{path} is not as this engine expects: {'; '.join(faults)}") from error
