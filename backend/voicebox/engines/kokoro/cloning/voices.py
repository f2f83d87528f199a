"""The cloned voices of one loaded network: each is fitted a slice at a time, and then kept."""

import hashlib
import json
import time
from collections.abc import Callable, Generator
from pathlib import Path

import torch
from torch import Tensor

from voicebox.engines.kokoro.cloning.fit import fit
from voicebox.engines.kokoro.cloning.lesson import Example, voiced_pitch
from voicebox.engines.kokoro.cloning.likeness import Likeness
from voicebox.engines.kokoro.network import Kokoro
from voicebox.engines.kokoro.styled import STYLE_SIZE
from voicebox.engines.kokoro.vocoder import SAMPLE_RATE
from voicebox.engines.prompt_cache import keep, read_kept, read_sample, samples_of
from voicebox.engines.unfinished import Unfinished
from voicebox.errors import EngineFailed
from voicebox.utterance import FITTED_STEM, Voice

# Raise it whenever a kept voice would no longer sound as it was fitted.
FORMAT_VERSION = 1
# Of a profile's newest samples. The last that is needed to reach this is used whole.
ENOUGH_SECONDS = 90
HIGH_VOICE_HZ = 160


class ClonedVoices:
    def __init__(
        self,
        revision: str,
        make_learner: Callable[[], Generator[float, None, Kokoro]],
        read_styles: Callable[[str], Tensor],
        read_transcript: Callable[[str, str], list[Tensor]],
    ) -> None:
        self._revision, self._make_learner = revision, make_learner
        self._read_styles, self._read_transcript = read_styles, read_transcript
        self._unfinished = Unfinished[Generator[float, None, Likeness]]()
        self._last: dict[Voice, Likeness] = {}  # In case the disk had no room for it.

    def work_on(self, voice: Voice, seconds: float) -> float:
        """Returns the share that is done. Given no time, it only looks for a finished fit."""
        if not self._unfinished.holds(voice) and self._finished(voice):
            return 1
        if not seconds:
            return 0
        # A fit that raises is forgotten.
        fitting = self._unfinished.take(voice) or self._fit(voice)
        deadline = time.monotonic() + seconds
        try:
            share = next(fitting)
            while time.monotonic() < deadline:
                share = next(fitting)
        except StopIteration as finished:
            self._last = {voice: finished.value}
            return 1
        self._unfinished.put(voice, fitting)
        return share

    def likeness(self, voice: Voice) -> Likeness:
        while not (likeness := self._finished(voice)):
            self.work_on(voice, 1)
        return likeness

    def _finished(self, voice: Voice) -> Likeness | None:
        digest, kept = self._digest(voice), read_kept(_path(voice)) or {}
        if digest.equal(kept.pop("digest", digest[:0])):
            return Likeness(**kept)
        return self._last.get(voice)

    def _digest(self, voice: Voice) -> Tensor:
        transcripts = [recording.transcript for recording in voice.recordings]
        facts = [FORMAT_VERSION, self._revision, voice.language, transcripts]
        digest = hashlib.sha256(json.dumps(facts).encode())
        for recording in voice.recordings:
            digest.update(read_sample(recording))
        return torch.tensor(list(digest.digest()), dtype=torch.uint8)

    def _fit(self, voice: Voice) -> Generator[float, None, Likeness]:
        digest, examples, seconds = self._digest(voice), [], 0.0
        for recording in reversed(voice.recordings):
            if not (passes := self._read_transcript(recording.transcript, voice.language or "en")):
                raise EngineFailed("A sample's transcript has nothing to read; correct it")
            samples = samples_of(read_sample(recording), SAMPLE_RATE)
            examples.append(Example.of(recording.transcript, passes, samples))
            yield 0
            if (seconds := seconds + len(samples) / SAMPLE_RATE) >= ENOUGH_SECONDS:
                break
        styles = self._start(voice, bool(voiced_pitch(examples).median() > HIGH_VOICE_HZ))
        likeness = yield from fit((yield from self._make_learner()), examples, styles)
        keep(_path(voice), likeness._asdict() | {"digest": digest}, voice.recordings)
        return likeness

    def _start(self, voice: Voice, is_high: bool) -> Tensor:
        """Which stock voices it starts from hardly matters, but rhythm needs the language's own."""

        def blend(files: list[str]) -> Tensor:
            alike = [file for file in files if (Path(file).name[1] == "f") == is_high]
            return torch.stack([self._read_styles(file) for file in alike or files]).mean(dim=0)

        english = [file for file in voice.files if Path(file).name.startswith("a")]
        own = [file for file in voice.files if file not in english] or english
        return torch.cat([blend(english)[:, :STYLE_SIZE], blend(own)[:, STYLE_SIZE:]], dim=1)


def _path(voice: Voice) -> Path:
    return Path(voice.recordings[0].path).with_name(f"{FITTED_STEM}.kokoro")
