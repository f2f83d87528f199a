"""Counts the words that Whisper hears differently from a text."""

import re

import soxr
import torch
from transformers import WhisperForConditionalGeneration, WhisperProcessor

from voicebox.utterance import Audio

WHISPER_RATE = 16_000


class Listener:
    def __init__(self, model: str) -> None:
        self._processor = WhisperProcessor.from_pretrained(model)
        self._model = WhisperForConditionalGeneration.from_pretrained(model).eval()

    @torch.inference_mode()
    def word_errors(self, audio: Audio, text: str) -> int:
        samples = soxr.resample(audio.samples, audio.rate, WHISPER_RATE)
        features = self._processor(samples, sampling_rate=WHISPER_RATE, return_tensors="pt")
        tokens = self._model.generate(features.input_features, language="en", task="transcribe")
        heard = self._processor.decode(tokens[0], skip_special_tokens=True)
        return _edit_distance(words(text), words(heard))


def words(text: str) -> list[str]:
    return re.findall(r"\w+", text.lower().replace("'", ""))


def _edit_distance(said: list[str], heard: list[str]) -> int:
    costs = list(range(len(heard) + 1))
    for word in said:
        above, costs = costs, [costs[0] + 1]
        for index, other in enumerate(heard):
            costs.append(min(above[index] + (word != other), above[index + 1] + 1, costs[-1] + 1))
    return costs[-1]
