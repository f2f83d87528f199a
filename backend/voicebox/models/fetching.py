"""One download: a model's missing files, from the hub into the models folder."""

import asyncio
import logging
import shutil
from collections.abc import Sequence
from dataclasses import replace

import httpx
from filelock import AsyncFileLock

from voicebox import MB
from voicebox.errors import DownloadFailed
from voicebox.models import hub
from voicebox.models.entries import Model
from voicebox.models.progress import Progress, Reporter
from voicebox.models.store import ModelStore
from voicebox.watched import Watched

# A download must leave room for whatever else writes to the disk.
SPARE_BYTES = 50 * MB

log = logging.getLogger(__name__)


async def fetch_missing(
    store: ModelStore, model: Model, files: Sequence[str], watched: Watched[Progress | None]
) -> int:
    """Returns the number of bytes that were missing."""
    if not store.missing(model, files):
        return 0
    scratch = store.repository(model) / "blobs"
    scratch.mkdir(parents=True, exist_ok=True)
    # Another process, such as the `say` command, may be fetching the same model.
    async with (
        AsyncFileLock(scratch / "voicebox.lock"),
        await asyncio.to_thread(hub.connect) as client,
    ):
        names = store.missing(model, dict.fromkeys(files))
        remotes, refusal = await _describe_all(client, model, names)
        progress = Progress("downloading", total=sum(remote.size for remote in remotes))
        if remotes:
            _check_space(store, model, remotes)
            log.info("Downloading %s (%.0f MB)", model.display_name, progress.total / MB)
            if model.notice:
                log.info(model.notice)
        for remote in remotes:
            progress = replace(progress, filename=remote.name)
            partial = store.partial(model, remote.name)
            report = Reporter(watched, progress)
            await hub.fetch(client, remote, partial, report)
            target = store.snapshot(model) / remote.name
            target.parent.mkdir(parents=True, exist_ok=True)
            partial.replace(target)
            progress = replace(progress, current=progress.current + remote.size)
    if refusal:
        raise refusal
    return progress.total


def _check_space(store: ModelStore, model: Model, remotes: list[hub.RemoteFile]) -> None:
    held = sum(hub.held_bytes(store.partial(model, remote.name)) for remote in remotes)
    needed = sum(remote.size for remote in remotes) - held + SPARE_BYTES
    free = shutil.disk_usage(store.repository(model)).free
    if free < needed:
        raise DownloadFailed(
            f"not enough disk space: it needs {needed / MB:.0f} MB in {store.root}, "
            f"and {free / MB:.0f} MB are free"
        )


async def _describe_all(
    client: httpx.AsyncClient, model: Model, names: list[str]
) -> tuple[list[hub.RemoteFile], hub.FileFailed | None]:
    """The files before the first that the hub refuses. Those needed most come first."""
    remotes = []
    try:
        for name in names:
            remotes.append(await hub.describe(client, model.address(name), name))
    except hub.FileFailed as refusal:
        return remotes, refusal
    return remotes, None
