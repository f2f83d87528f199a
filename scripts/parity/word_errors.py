"""Counts the words that Whisper hears differently from a text."""

import re
from collections.abc import Sequence

import soxr
import torch
from transformers import WhisperForConditionalGeneration, WhisperProcessor

from voicebox.utterance import Audio

WHISPER_RATE = 16_000


class Listener:
    def __init__(self, model: str) -> None:
        self._processor = WhisperProcessor.from_pretrained(model)
        self._model = WhisperForConditionalGeneration.from_pretrained(model).eval()

    def word_errors(self, audio: Audio, text: str) -> int:
        return edit_distance(words(text), words(self.transcribe(audio, "en")))

    @torch.inference_mode()
    def transcribe(self, audio: Audio, language: str) -> str:
        samples = soxr.resample(audio.samples, audio.rate, WHISPER_RATE)
        features = self._processor(samples, sampling_rate=WHISPER_RATE, return_tensors="pt")
        tokens = self._model.generate(features.input_features, language=language, task="transcribe")
        return str(self._processor.decode(tokens[0], skip_special_tokens=True)).strip()


def words(text: str) -> list[str]:
    return re.findall(r"\w+", text.lower().replace("'", ""))


def edit_distance(said: Sequence[str], heard: Sequence[str]) -> int:
    costs = list(range(len(heard) + 1))
    for word in said:
        above, costs = costs, [costs[0] + 1]
        for index, other in enumerate(heard):
            costs.append(min(above[index] + (word != other), above[index + 1] + 1, costs[-1] + 1))
    return costs[-1]
