"""Moves our models to another folder. They stay usable where they were until all have arrived."""

import asyncio
import os
import shutil
from collections.abc import Awaitable, Callable, Iterator
from contextlib import suppress
from pathlib import Path

from voicebox.errors import Conflict, InvalidInput, NotFound, storage_fault
from voicebox.files import atomic_file
from voicebox.models.catalogue import LISTED_MODELS
from voicebox.models.downloads import Downloads
from voicebox.models.progress import Progress, Reporter
from voicebox.watched import Watched

BLOCK_BYTES = 2**24


class Mover:
    def __init__(self, downloads: Downloads, unload: Callable[[str, str], Awaitable[None]]) -> None:
        self._downloads, self._store, self._unload = downloads, downloads.store, unload
        self.progress = Watched[Progress | None](None)
        self._task: asyncio.Task[None] | None = None

    async def start(self, destination: Path) -> bool:
        """False if there is nothing to move."""
        folders = await asyncio.to_thread(self._checked_folders, destination)
        if not self._downloads.unpaused.is_set():
            raise Conflict("The models are already being moved")
        if any(map(self._downloads.is_running, LISTED_MODELS)):
            raise Conflict("A model is downloading; wait for it, or cancel it")
        if folders:
            self._downloads.unpaused.clear()
            self.progress.set(Progress("downloading"))
            self._task = asyncio.create_task(self._move(folders, destination))
        return bool(folders)

    async def aclose(self) -> None:
        if self._task and self._task.cancel():
            await asyncio.wait([self._task])

    def _checked_folders(self, destination: Path) -> list[Path]:
        if not destination.is_absolute() or "\0" in str(destination):
            raise InvalidInput("The destination must be an absolute path")
        if not (source := self._store.root.resolve()).is_dir():
            raise NotFound("The models folder does not exist")
        if (target := destination.resolve()).is_relative_to(source):
            raise InvalidInput("The destination is the models folder, or is inside it")
        folders = list(
            filter(Path.exists, dict.fromkeys(map(self._store.repository, LISTED_MODELS)))
        )
        for folder in folders:
            if (target / folder.name).resolve().is_relative_to(folder.resolve()):
                raise InvalidInput(f"{folder.name} is already there, by way of a link")
        return folders

    async def _move(self, folders: list[Path], destination: Path) -> None:
        made: list[Path] = []
        try:
            try:
                total = await self._copy_all(folders, destination, made)
            except BaseException:
                await asyncio.to_thread(_remove_files, made)
                raise
            self._store.root = destination
            for model in LISTED_MODELS:
                await self._unload(model.name, "as it has moved")
            await asyncio.to_thread(_remove_folders, folders)
            self.progress.set(Progress("complete", total, total))
        except OSError as error:
            self.progress.set(
                Progress("error", error=f"No model was moved. {storage_fault(error)}")
            )
        finally:
            self._downloads.unpaused.set()

    async def _copy_all(self, folders: list[Path], destination: Path, made: list[Path]) -> int:
        sizes, done = await asyncio.to_thread(_sizes, folders), 0
        for (folder, name), size in sizes.items():
            source, target = folder / name, destination / folder.name / name
            start = Progress("downloading", done, sum(sizes.values()), folder.name)
            if not os.path.lexists(target):
                made.append(target)
            if not await asyncio.to_thread(_link, source, target, folder):
                await _copy(source, target, Reporter(self.progress, start))
            done += size
        return done


def _sizes(folders: list[Path]) -> dict[tuple[Path, Path], int]:
    files = ((folder, path) for folder in folders for path in folder.rglob("*") if path.is_file())
    return {(folder, path.relative_to(folder)): path.lstat().st_size for folder, path in files}


def _link(source: Path, target: Path, folder: Path) -> bool:
    """Within one disk no byte need move. The hub's own links stay links where they can."""
    target.parent.mkdir(parents=True, exist_ok=True)
    with suppress(OSError):
        if source.is_symlink() and source.resolve().is_relative_to(folder.resolve()):
            target.symlink_to(os.path.relpath(source.resolve(), source.parent.resolve()))
        else:
            target.hardlink_to(source.resolve())
        return True
    return False


async def _copy(source: Path, target: Path, report: Callable[[int], None]) -> None:
    def blocks() -> Iterator[int]:
        with source.open("rb") as old, atomic_file(target) as new:
            while new.write(old.read(BLOCK_BYTES)):
                yield new.tell()

    copying = blocks()
    while held := await asyncio.to_thread(next, copying, 0):
        report(held)


def _remove_files(files: list[Path]) -> None:
    for file in files:
        with suppress(OSError):
            file.unlink()


def _remove_folders(folders: list[Path]) -> None:
    """What cannot be removed is only a spare copy."""
    _remove_files([folder for folder in folders if folder.is_symlink()])
    for folder in folders:
        shutil.rmtree(folder, ignore_errors=True)
