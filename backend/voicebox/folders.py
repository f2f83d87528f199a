"""Where things are kept on this machine."""

import os
from dataclasses import dataclass
from pathlib import Path

import platformdirs

from voicebox import APP_NAME

# With less, a disk is reported as unhealthy.
LEAST_FREE_MB = 500


@dataclass(frozen=True)
class Folders:
    data: Path
    models: Path
    cache: Path

    def make_data(self) -> None:
        self.data.mkdir(mode=0o700, parents=True, exist_ok=True)

    def converted(self, model: str, revision: str) -> Path:
        """For what an engine derives from a model. The models folder may be read-only."""
        return self.cache / "models" / f"{model}-{revision}"


def find_folders(data: Path | None = None) -> Folders:
    data = data or platformdirs.user_data_path(APP_NAME, appauthor=False, roaming=True)
    return Folders(data.expanduser().absolute(), _models().expanduser().absolute(), cache_folder())


def cache_folder() -> Path:
    return platformdirs.user_cache_path(APP_NAME, appauthor=False)


def _models() -> Path:
    """Ours if set, else the folder that Hugging Face's own clients use."""
    environment = os.environ
    if chosen := environment.get("VOICEBOX_MODELS_DIR") or environment.get("HF_HUB_CACHE"):
        return Path(chosen)
    default_home = Path(environment.get("XDG_CACHE_HOME") or "~/.cache", "huggingface")
    return Path(environment.get("HF_HOME") or default_home, "hub")
