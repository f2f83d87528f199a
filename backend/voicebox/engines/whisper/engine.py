"""Whisper through faster-whisper, given only what Silero's detector takes for speech."""

import json
import shutil
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

import ctranslate2
from faster_whisper import WhisperModel
from faster_whisper.vad import VadOptions, get_speech_timestamps
from filelock import FileLock

from voicebox.engines.base import Context
from voicebox.engines.model_files import reading
from voicebox.errors import EngineFailed, storage_fault
from voicebox.hearing import HEARING_RATE, WINDOW_SAMPLES, Heard, Listening, Said
from voicebox.utterance import Samples

# Part of the converted folder's name: raise it whenever the conversion's result changes.
LAYOUT_VERSION = 1
# Shorter than a window, so that each window holds the end of a stretch.
STRETCHES = VadOptions(max_speech_duration_s=28, min_silence_duration_ms=250, speech_pad_ms=400)
# A word may have begun this long before a window's end without being noticed.
UNSURE_SAMPLES = HEARING_RATE // 2
# A window whose speech starts later than this is moved there, so that it holds more.
LATE_SAMPLES = 5 * HEARING_RATE
# Whisper pads every clip to 30 s, and most of its time goes to that silence. Up to `small`, it
# hears as well with this much of it. The larger sizes have not been tried.
ENOUGH_PADDING_SAMPLES, MAX_BRIEF_LAYERS = 4 * HEARING_RATE, 12
SHORTEST_BRIEF_SAMPLES, LONGEST_BRIEF_SAMPLES = 10 * HEARING_RATE, 22 * HEARING_RATE
# Telling the language of a word or two takes a little more.
SHORTEST_TO_TELL_SAMPLES = 15 * HEARING_RATE
# A brief hearing that is less sure or more repetitive than this is done again in full.
SURE_LOG_PROBABILITY, REPETITIVE_COMPRESSION = -0.5, 1.6


class Model(WhisperModel):  # type: ignore[misc]
    padded_samples = WINDOW_SAMPLES

    def encode(self, features: Samples) -> Any:
        frames = self.padded_samples // self.feature_extractor.hop_length
        return super().encode(features[..., :frames])

    def get_prompt(self, tokenizer: Any, *arguments: Any, **options: Any) -> Any:
        """Asked to name the language first, the library would encode the audio twice."""
        self.language = tokenizer.language_code
        return super().get_prompt(tokenizer, *arguments, **options)


class WhisperEngine:
    description = "int8 on cpu"

    def __init__(self, context: Context) -> None:
        self._check_cancelled = context.check_cancelled
        with reading(context.model_folder / "config.json") as path:
            self._can_be_brief = json.loads(path.read_bytes())["encoder_layers"] <= MAX_BRIEF_LAYERS
        folder = context.cache_folder / f"ctranslate2-{LAYOUT_VERSION}"
        with suppress(RuntimeError, ValueError):
            self._model = _open(folder)
            return
        _convert(context.model_folder, folder)
        self._model = _open(folder)

    def hear(self, samples: Samples, offset: float, listening: Listening) -> Heard:
        """A whole window is heard up to its last pause; a shorter one ends its recording."""
        stretches, end = get_speech_timestamps(samples, STRETCHES), len(samples)
        if end == WINDOW_SAMPLES:
            if stretches and stretches[0]["start"] > LATE_SAMPLES:
                return Heard(offset + stretches[0]["start"] / HEARING_RATE)
            end -= UNSURE_SAMPLES
            if len(stretches) > 1 and stretches[-1]["end"] > end:
                end = stretches.pop()["start"]
        if not stretches:
            return Heard(offset + end / HEARING_RATE)
        first, last = stretches[0]["start"], stretches[-1]["end"]
        segments = self._segments(samples[first:last], listening)
        start, stop = offset + first / HEARING_RATE, offset + last / HEARING_RATE

        def placed(text: str, timed: Any) -> Said:
            return Said(text, *(round(min(start + t, stop), 3) for t in (timed.start, timed.end)))

        return Heard(
            offset + max(end, last) / HEARING_RATE,
            self._model.language if segments else None,
            tuple(placed(segment.text, segment) for segment in segments),
            tuple(placed(word.word, word) for segment in segments for word in segment.words or ()),
        )

    def _segments(self, samples: Samples, listening: Listening) -> list[Any]:
        shortest = SHORTEST_BRIEF_SAMPLES if listening.language else SHORTEST_TO_TELL_SAMPLES
        padded = max(len(samples) + ENOUGH_PADDING_SAMPLES, shortest)
        is_timed = listening.time_segments or listening.time_words
        if self._can_be_brief and padded <= LONGEST_BRIEF_SAMPLES and not is_timed:
            found = self._run(samples, listening, padded, without_timestamps=True, temperature=0)
            if found and all(map(_is_sure, found)):
                return found
        # Without timestamps it may stop early in a full window, and nothing would show it.
        return self._run(samples, listening, WINDOW_SAMPLES, word_timestamps=listening.time_words)

    def _run(
        self, samples: Samples, listening: Listening, padded: int, **options: Any
    ) -> list[Any]:
        ctranslate2.set_random_seed(0)
        self._model.padded_samples = padded
        found: Iterable[Any] = self._model.transcribe(
            samples,
            language=listening.language or "en",
            multilingual=listening.language is None,
            initial_prompt=listening.prompt,
            beam_size=1,
            **options,
        )[0]
        self._check_cancelled()
        return list(found)


def _is_sure(segment: Any) -> bool:
    is_likely = segment.avg_logprob > SURE_LOG_PROBABILITY
    return bool(is_likely and segment.compression_ratio < REPETITIVE_COMPRESSION)


def _open(folder: Path) -> Model:
    if not (folder / "tokenizer.json").is_file():
        raise ValueError("The library would look for it on the hub")
    return Model(str(folder), "cpu", compute_type="int8")


def _convert(published: Path, folder: Path) -> None:
    from voicebox.engines.whisper.conversion import convert  # It brings in torch.

    partial = folder.with_suffix(".partial")
    try:
        with FileLock(folder.with_name("convert.lock")):
            shutil.rmtree(partial, ignore_errors=True)
            partial.mkdir()
            convert(published, partial)
            shutil.rmtree(folder, ignore_errors=True)
            partial.rename(folder)
    except OSError as error:
        shutil.rmtree(partial, ignore_errors=True)
        raise EngineFailed(f"Could not prepare Whisper: {storage_fault(error)}") from error


ENGINE = WhisperEngine
