"""GPU builds of this server, in the folder from which the desktop app prefers to launch one."""

import asyncio
import json
import os
import shutil
import subprocess
import tarfile
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from voicebox import APP_NAME, BUILD_FILE, __version__
from voicebox.errors import Conflict, DownloadFailed, InvalidInput, NotFound
from voicebox.models.progress import Progress, Reporter
from voicebox.settings import GPU_BUILDS, BuildSource
from voicebox.watched import Watched

# The desktop app allows 10 s, but a virus scanner may hold up a first run.
VERSION_SECONDS = 120


class GpuBuild:
    def __init__(self, kind: str, data_folder: Path, source: BuildSource | None) -> None:
        self.kind, self.source, self._name = kind, source, f"The {GPU_BUILDS[kind]} build"
        self._folder = data_folder / "backends" / kind
        self._staging = self._folder.with_name(f".{kind}.partial")
        self.program = self._folder / f"{APP_NAME}-{kind}{'.exe' if os.name == 'nt' else ''}"
        self.progress = Watched[Progress | None](None)
        self._task: asyncio.Task[None] | None = None

    @property
    def is_downloading(self) -> bool:
        return bool(self._task and not self._task.done())

    def libraries_version(self) -> str | None:
        """None for a build that is not ours."""
        with suppress(OSError, ValueError, KeyError):
            return str(json.loads((self._folder / BUILD_FILE).read_bytes())["libraries"])
        return None

    def displacement(self) -> str | None:
        """A warning, if the folder holds a build that is not ours."""
        if not self.program.exists() or self.libraries_version():
            return None
        return (
            f"{self._folder} is Voicebox's own GPU build. The desktop app launches that in place "
            "of this server unless it is set to the CPU; delete the folder to use this one"
        )

    def download(self) -> None:
        if self.is_downloading:
            raise Conflict(f"{self._name} is being downloaded")
        if self.program.exists():
            raise Conflict(f"{self._name} is already downloaded; delete it to fetch it again")
        if not self.source:
            raise InvalidInput(
                f"{self._name} has no download address; give this server --{self.kind}-build "
                f"(VOICEBOX_{self.kind.upper()}_BUILD) as URL#sha256=CHECKSUM"
            )
        self.progress.set(Progress("downloading"))
        self._task = asyncio.create_task(self._install(self.source))

    def delete(self) -> None:
        if self.is_downloading:
            raise Conflict(f"{self._name} is being downloaded")
        if not self._folder.exists():
            raise NotFound(f"{self._name} is not installed")
        # Gone at one stroke: the desktop app must never find half of it.
        shutil.rmtree(self._staging, ignore_errors=True)
        shutil.rmtree(self._folder.rename(self._staging))

    async def aclose(self) -> None:
        if self._task and self._task.cancel():
            await asyncio.wait([self._task])

    async def _install(self, source: BuildSource) -> None:
        from voicebox.models import hub  # httpx is too slow to import at start-up.

        archive = self._folder.with_name(f".{source.sha256}.incomplete")
        try:
            archive.parent.mkdir(exist_ok=True)
            async with await asyncio.to_thread(hub.connect) as client:
                remote = await hub.describe(client, source.url, f"{self.program.stem}.tar.gz")
                start = Progress("downloading", total=remote.size, filename=remote.name)
                pinned = replace(remote, digest=source.sha256)
                await hub.fetch(client, pinned, archive, Reporter(self.progress, start))
            self.progress.set(Progress("extracting", remote.size, remote.size, remote.name))
            await asyncio.to_thread(self._unpack, archive)
            self.progress.set(Progress("complete", remote.size, remote.size))
        except Exception as error:  # Whatever the cause, those who wait must hear of the end.
            cause = hub.cause_of(error).replace("the hub", "its server")
            self.progress.set(Progress("error", error=f"{self._name} was not installed: {cause}"))

    def _unpack(self, archive: Path) -> None:
        try:
            shutil.rmtree(self._staging, ignore_errors=True)
            with tarfile.open(archive, "r|gz") as members:
                members.extractall(self._staging, filter="data")
            _check_version(self._staging / self.program.name)
            shutil.rmtree(self._folder, ignore_errors=True)  # Voicebox leaves an empty one.
            self._staging.rename(self._folder)
        finally:
            archive.unlink()
            shutil.rmtree(self._staging, ignore_errors=True)


def _check_version(program: Path) -> None:
    """As the desktop app will, before it launches a build."""
    if not program.is_file():
        raise DownloadFailed(f"the archive holds no {program.name}")
    result = subprocess.run(
        [program, "--version"], cwd=program.parent, capture_output=True, timeout=VERSION_SECONDS
    )
    if result.stdout.split()[-1:] != [__version__.encode()]:
        raise DownloadFailed(f"its --version does not answer {__version__}")
