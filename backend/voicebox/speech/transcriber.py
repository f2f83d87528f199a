"""From a recording to its words, a window at a time, in turn with the requests for speech."""

import os
from asyncio import to_thread
from collections.abc import AsyncGenerator
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO

from voicebox.errors import InvalidInput
from voicebox.files import nameless_file
from voicebox.hearing import (
    HEARING_RATE,
    PCM_TYPE,
    WINDOW_SAMPLES,
    Heard,
    Listening,
    from_pcm,
    to_pcm,
)
from voicebox.models.entries import Model
from voicebox.models.whisper import DEFAULT_WHISPER, MODULE, WHISPERS
from voicebox.speech.pipeline import Pipeline
from voicebox.speech.turns import Claim
from voicebox.utterance import Samples


class Transcriber:
    def __init__(self, pipeline: Pipeline) -> None:
        self._pipeline = pipeline
        self.usual = DEFAULT_WHISPER  # The last that was used.

    def at_hand(self) -> Model | None:
        """One that needs no download."""
        models = (self.usual, DEFAULT_WHISPER, *WHISPERS.values())
        return next(filter(self._pipeline.store.is_downloaded, models), None)

    async def hear(
        self, pcm: BinaryIO, model: Model, listening: Listening
    ) -> AsyncGenerator[Heard, None]:
        pipeline, claim = self._pipeline, Claim(live=True)
        position, length = 0, pcm.seek(0, os.SEEK_END) // PCM_TYPE.itemsize
        if not length:
            raise InvalidInput("Invalid audio: the file holds no audio")
        await pipeline.downloads.ensure(model, model.files)
        pipeline.turns.admit_listener()
        while position < length:
            window, offset = await to_thread(_window, pcm, position), position / HEARING_RATE
            try:
                await pipeline.turns.take(claim)
                async with pipeline.workers.use(pipeline.loadable(model, MODULE)) as worker:
                    heard = await worker.hear(window, offset, listening)
            finally:
                pipeline.turns.leave(claim)
            self.usual = model
            claim.add_audio(heard.until - offset)
            listening = replace(listening, language=listening.language or heard.language)
            position = round(heard.until * HEARING_RATE)
            yield heard

    async def hear_all(self, pcm: BinaryIO, model: Model, listening: Listening) -> Heard:
        return Heard.join([part async for part in self.hear(pcm, model, listening)])

    async def hear_stored(self, path: Path, model: Model, listening: Listening) -> Heard:
        with nameless_file() as pcm:
            await to_thread(_write_pcm, path, pcm)
            return await self.hear_all(pcm, model, listening)


def _write_pcm(path: Path, pcm: BinaryIO) -> None:
    from voicebox.audio.stored import read_stored  # FFmpeg is too slow to import at start-up.

    pcm.writelines(to_pcm(piece.samples) for piece in read_stored(path, HEARING_RATE))


def _window(pcm: BinaryIO, position: int) -> Samples:
    pcm.seek(position * PCM_TYPE.itemsize)
    return from_pcm(pcm.read(WINDOW_SAMPLES * PCM_TYPE.itemsize))
