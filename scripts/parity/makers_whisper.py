"""Whisper as transformers runs it, in float32."""

import soxr
import torch
from transformers import WhisperForConditionalGeneration, WhisperProcessor

from gate.words import word_errors
from voicebox.utterance import Audio

WHISPER_RATE, WINDOW_SECONDS = 16_000, 30


class Listener:
    def __init__(self, model: str) -> None:
        self._processor = WhisperProcessor.from_pretrained(model)
        self._model = WhisperForConditionalGeneration.from_pretrained(model).float().eval()

    def word_errors(self, audio: Audio, text: str) -> int:
        return word_errors(text, self.transcribe(audio, "en"))

    @torch.inference_mode()
    def transcribe(self, audio: Audio, language: str) -> str:
        samples = soxr.resample(audio.samples, audio.rate, WHISPER_RATE)
        is_long = audio.seconds > WINDOW_SECONDS
        whole = {"truncation": False, "padding": "longest", "return_attention_mask": True}
        features = self._processor(
            samples, sampling_rate=WHISPER_RATE, return_tensors="pt", **(whole if is_long else {})
        )
        tokens = self._model.generate(
            **features, language=language, task="transcribe", return_timestamps=is_long
        )
        return str(self._processor.decode(tokens[0], skip_special_tokens=True)).strip()
