"""`voices` and `models`."""

import logging
from collections.abc import Sequence
from contextlib import closing

from voicebox import MB
from voicebox.commands.progress import ProgressLine
from voicebox.errors import DownloadFailed
from voicebox.folders import Folders
from voicebox.library.library import library_if_any
from voicebox.models.catalogue import LISTED_ENGINES, LISTED_MODELS, find_engine, find_model
from voicebox.models.downloads import Downloads
from voicebox.models.presets import list_presets, presets_at_hand
from voicebox.models.store import ModelStore

log = logging.getLogger(__name__)


async def list_voices(folders: Folders, engine_name: str | None, language: str | None) -> None:
    """Naming an engine brings its whole list, from the hub if need be."""
    store = ModelStore(folders.models)
    with library_if_any(folders.data) as library:
        profiles = library.profiles.all() if library else []
    rows = [
        (p.name, p.default_engine or "", p.language, f"{p.voice_type} profile") for p in profiles
    ]
    for engine in [find_engine(engine_name)] if engine_name else LISTED_ENGINES:
        if engine_name:
            presets = await list_presets(Downloads(store), engine)
        else:
            presets = presets_at_hand(store, engine)
        rows += ((p.voice_id, engine.name, p.language, p.gender or "") for p in presets)
    wanted = [row for row in rows if engine_name in (None, row[1]) and language in (None, row[2])]
    _print_table([("VOICE", "ENGINE", "LANGUAGE", "KIND"), *wanted])


def list_models(folders: Folders) -> None:
    store, rows = ModelStore(folders.models), [("MODEL", "NAME", "STATE", "ON DISK")]
    for model in LISTED_MODELS:
        size, state = store.size_in_bytes(model), "downloaded"
        if not store.is_downloaded(model):
            state = "partial" if size else "not downloaded"
        rows.append((model.name, model.display_name, state, f"{size / MB:.0f} MB" if size else ""))
    _print_table(rows)
    for engine in LISTED_ENGINES:
        for notice in {model.notice for model in engine.models if model.notice}:
            log.info("%s: %s", engine.name, notice)


async def download_model(folders: Folders, name: str) -> None:
    model = find_model(name)
    downloads = Downloads(ModelStore(folders.models))
    downloads.request(model)
    try:
        with closing(ProgressLine(model.display_name)) as line:
            async for progress in downloads.follow(model.name):
                line.show(progress.percent / 100, f"{progress.current / MB:.0f} MB")
                if progress.error:
                    raise DownloadFailed(progress.error)
    finally:
        await downloads.close()
    log.info("%s is in %s", model.display_name, downloads.store.snapshot(model))


def remove_model(folders: Folders, name: str) -> None:
    model = find_model(name)
    store = ModelStore(folders.models)
    size = store.size_in_bytes(model)
    store.remove(model, folders.converted(model.name, model.revision))
    log.info("Removed %.0f MB of %s", size / MB, model.display_name)


def _print_table(rows: Sequence[Sequence[str]]) -> None:
    # A profile's name must not be able to steer the terminal.
    rows = [["".join(c if c.isprintable() else " " for c in cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print("  ".join(map(str.ljust, row, widths)).rstrip())
