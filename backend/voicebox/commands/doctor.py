"""`doctor`: what this machine offers the server, and what is wrong with it."""

import platform
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import aclosing, closing
from pathlib import Path

from voicebox import APP_NAME, MB, __version__
from voicebox.errors import VoiceboxError, storage_fault
from voicebox.files import write_fault
from voicebox.folders import LEAST_FREE_MB, Folders
from voicebox.library.database import DATABASE_FILE
from voicebox.library.migrations import MIGRATIONS
from voicebox.models.catalogue import DEFAULT_ENGINE, LISTED_MODELS
from voicebox.models.gpu_builds import GpuBuild
from voicebox.models.store import ModelStore
from voicebox.settings import GPU_BUILDS, Limits
from voicebox.worker.client import Worker
from voicebox.worker.pool import Workers
from voicebox.worker.room import available_mb


class Report:
    def __init__(self) -> None:
        self.faults: list[str] = []

    def show(self, subject: str, finding: str) -> None:
        print(f"{subject:<11}{finding}", flush=True)


async def doctor(folders: Folders, limits: Limits) -> None:
    """It changes nothing, and uses no network."""
    report = Report()
    report.show("Version", f"{APP_NAME} {__version__} on {platform.platform()}")
    await _check_hardware(report, limits)
    for subject, folder in (
        ("Data", folders.data),
        ("Cache", folders.cache),
        ("Models", folders.models),
    ):
        _check_folder(report, subject, folder)
    _check_models(report, ModelStore(folders.models))
    report.faults += _database_faults(folders.data / DATABASE_FILE)
    report.faults += filter(
        None, (GpuBuild(k, folders.data, None).displacement() for k in GPU_BUILDS)
    )
    for fault in report.faults:
        report.show("WRONG", fault)
    if count := len(report.faults):
        raise VoiceboxError(f"{count} {'thing is' if count == 1 else 'things are'} wrong")
    print("Nothing is wrong.")


async def _check_hardware(report: Report, limits: Limits) -> None:
    async with aclosing(Workers(limits)) as workers:
        choice = await workers.device_choice()
    report.show("Device", f"{choice.gpu or choice.device or 'none'}: {choice.reason}")
    report.faults += [choice.reason] * choice.has_fault
    worker = await Worker.start(limits.stall_seconds)
    try:
        report.show(
            "Precision", await worker.describe_arithmetic(choice.device and choice.torch_name())
        )
    except VoiceboxError as error:
        report.faults.append(str(error))
    finally:
        await worker.stop()
    free, needed = available_mb(), DEFAULT_ENGINE.model(None).memory_mb
    report.show("Memory", f"{free:,} MB free")
    if free < needed:
        report.faults.append(f"The default model may need {needed:,} MB; close other programs")


def _check_folder(report: Report, subject: str, folder: Path) -> None:
    nearest = next(path for path in (folder, *folder.parents) if path.exists())
    try:
        free = shutil.disk_usage(nearest).free // MB
        report.show(
            subject, f"{folder} ({free:,} MB free{'' if nearest == folder else ', not yet made'})"
        )
        fault = write_fault(nearest)
    except OSError as error:
        fault = storage_fault(error)
    if fault:
        report.faults.append(f"{folder} cannot be written. {fault}")
    elif free < LEAST_FREE_MB:
        report.faults.append(f"{folder} has only {free} MB free; free some space")


def _check_models(report: Report, store: ModelStore) -> None:
    whole = [model.name for model in LISTED_MODELS if store.is_downloaded(model)]
    report.show("Downloaded", ", ".join(whole) or "none; each is fetched at its first use")
    if begun := [m.name for m in LISTED_MODELS if m.name not in whole and store.has_any_of(m)]:
        report.show("In part", f"{', '.join(begun)}; `models download NAME` fetches the rest")


def _database_faults(path: Path) -> Iterator[str]:
    if not path.exists():
        return
    try:
        with closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True)) as database:
            if database.execute("PRAGMA user_version").fetchone()[0] > len(MIGRATIONS):
                yield f"{path} was written by a newer version; upgrade this one"
            if (verdict := database.execute("PRAGMA quick_check(1)").fetchone()[0]) != "ok":
                yield f"{path} is damaged ({verdict}); restore it from a backup"
    except sqlite3.Error as error:
        yield f"{path} cannot be read ({error}); restore it from a backup"
