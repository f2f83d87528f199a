"""Models on disk, in the layout of the Hugging Face hub cache."""

import shutil
from collections.abc import Iterable
from pathlib import Path

from voicebox.models.entries import Model


class ModelStore:
    def __init__(self, root: Path) -> None:
        self.root = root

    def repository(self, model: Model) -> Path:
        return self.root / f"models--{model.repo or model.name}".replace("/", "--")

    def snapshot(self, model: Model) -> Path:
        return self.repository(model) / "snapshots" / model.revision

    def partial(self, model: Model, name: str) -> Path:
        """Where a file grows until it is whole."""
        flat = f"{model.revision}--{name}.incomplete".replace("/", "--")
        return self.repository(model) / "blobs" / flat

    def missing(self, model: Model, files: Iterable[str]) -> list[str]:
        return [name for name in files if not (self.snapshot(model) / name).is_file()]

    def is_downloaded(self, model: Model) -> bool:
        files = model.files + model.voice_files
        # It stops at the first absent file: /health asks this of every model.
        return bool(files) and all((self.snapshot(model) / name).is_file() for name in files)

    def size_in_bytes(self, model: Model) -> int:
        return sum(
            path.stat().st_size for path in self.snapshot(model).rglob("*") if path.is_file()
        )

    def has_any_of(self, model: Model) -> bool:
        return self.snapshot(model).exists() or any(self._partials(model))

    def remove(self, model: Model, converted: Path) -> None:
        """Its snapshot and unfinished downloads. Other programs may keep other revisions here."""
        repository, snapshot = self.repository(model), self.snapshot(model)
        links = [path for path in repository.glob("snapshots/**/*") if path.is_symlink()]
        shared = {link.resolve() for link in links if not link.is_relative_to(snapshot)}
        blobs = {link.resolve() for link in links} - shared
        for blob in (repository / "blobs").glob("*"):
            if blob.resolve() in blobs:
                blob.unlink()
        for partial in list(self._partials(model)):
            partial.unlink()
        for folder in filter(Path.exists, (snapshot, converted)):
            shutil.rmtree(folder)

    def _partials(self, model: Model) -> Iterable[Path]:
        return self.repository(model).glob(f"blobs/{model.revision}--*")
