"""The models that judge a clip. The server has none of them but Whisper and the pitch tracker."""

import math
from contextlib import redirect_stdout
from io import BytesIO, StringIO

import httpx
import numpy as np
import soxr
import torch
from comparison import Clip
from makers import prepare_imports
from swift_f0 import SwiftF0

from gate import client
from gate.words import word_errors, words
from voicebox.audio.decode import decode
from voicebox.audio.meter import measure_loudness
from voicebox.text.passages import spoken_form
from voicebox.utterance import Audio, Samples

JUDGED_RATE, RATE = 16_000, 24_000
# Resemblyzer takes mel powers without a logarithm, so it would hear a level as part of a voice.
JUDGED_RMS = 10 ** (-30 / 20)


def read(content: bytes) -> Audio:
    return decode(BytesIO(content), RATE, math.inf)


class Judges:
    def __init__(self, whisper: str) -> None:
        prepare_imports()
        import distillmos
        import resemblyzer

        self._whisper, self._pitch = whisper, SwiftF0(spin=False)
        self._trim = resemblyzer.preprocess_wav
        with redirect_stdout(StringIO()):
            self._speakers = resemblyzer.VoiceEncoder("cpu")
            self._mos = distillmos.ConvTransformerSQAModel().eval()

    def speaker(self, audio: Audio) -> Samples:
        """A unit vector."""
        return np.asarray(self._speakers.embed_utterance(self._trim(_judged(audio))))

    @torch.inference_mode()
    def naturalness(self, audio: Audio) -> float:
        return float(self._mos(torch.tensor(_judged(audio))[None]))

    def clip(
        self, http: httpx.Client, wav: bytes, voice: str, text: str, seed: int, speaker: Samples
    ) -> Clip:
        audio = read(wav)
        heard = spoken_form(client.transcribe(http, wav, "en", self._whisper), "en")
        found = self._pitch.detect(audio.samples, audio.rate)
        voiced = found.pitch_hz[found.confidence >= 0.5]
        return Clip(
            voice,
            text,
            seed,
            errors=word_errors(text, heard) / len(words(text)),
            similarity=float(self.speaker(audio) @ speaker),
            naturalness=self.naturalness(audio),
            loudness=measure_loudness(audio),
            pitch=12 * math.log2(np.median(voiced) / 100) if len(voiced) else 0,
        )


def _judged(audio: Audio) -> Samples:
    samples: Samples = soxr.resample(audio.samples, audio.rate, JUDGED_RATE)
    return samples * np.float32(JUDGED_RMS / max(float(samples.std()), 1e-9))
