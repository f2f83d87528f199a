"""Takes kept on disk, so that an interrupted run need not make them again."""

import hashlib
from dataclasses import replace
from pathlib import Path

from voicebox.files import write_atomically
from voicebox.speech.script import Script
from voicebox.utterance import Take, Utterance
from voicebox.worker.protocol import Message, decode_take, encode_take

SUFFIX = ".take"


class SavedTakes:
    """A take is found by what decides its sound, so an edited text reuses those that still fit."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def count(self) -> int:
        return sum(1 for _ in self._folder.glob(f"*{SUFFIX}"))

    def find(self, script: Script, utterance: Utterance) -> Take | None:
        if not (path := self._path(script, utterance)).exists():
            return None
        with path.open("rb") as file:
            return decode_take(Message.read(file))

    def keep(self, script: Script, utterance: Utterance, take: Take) -> None:
        write_atomically(self._path(script, utterance), encode_take(take).encode())

    def clear(self) -> None:
        for path in self._folder.glob(f"*{SUFFIX}"):
            path.unlink()

    def _path(self, script: Script, utterance: Utterance) -> Path:
        if script.plan.seed is None:
            utterance = replace(utterance, seed=0, position=0)
        identity = repr((script.model.name, script.model.revision, utterance))
        return self._folder / f"{hashlib.sha256(identity.encode()).hexdigest()[:32]}{SUFFIX}"
