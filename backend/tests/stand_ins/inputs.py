"""What stand-ins are given to hear and to read."""

import numpy as np

from voicebox.utterance import Audio, Recording
from wav_file import encode_wav

RATE = 24_000
TRANSCRIPT = "A quick brown fox jumps over the lazy dog."
AWKWARD_TEXT = (
    "She'LL pay $1,204.50 for an iPhone…  cafe\u0301\n\n你好，世界！ こんにちは 안녕 Привет 🙂"
)


def stored(path, samples, transcript=TRANSCRIPT):
    path.write_bytes(encode_wav(Audio(samples, RATE)))
    return Recording(str(path), transcript)


def recording(seconds):
    """A gliding buzz in noise, at 24 kHz, which ends within a frame."""
    times = np.arange(seconds * RATE - 777) / RATE
    buzz = np.tanh(9 * np.sin(2 * np.pi * (140 * times + 9 * np.sin(2 * times))))
    noise = np.random.default_rng(0).normal(0, 0.02, len(times))
    return (0.2 * buzz * np.sin(5 * times) + noise).astype(np.float32)


# One sentence in each language, with a number where a rule or a reader takes it.
SENTENCES = {
    "zh": "火车25分钟后出发。", "en": "The train leaves in 25 minutes.",
    "ja": "電車は25分後に東京へ出ます。", "ko": "기차는 곧 출발합니다.",
    "de": "Der Zug fährt in 25 Minuten.", "fr": "Le train part dans 25 minutes, à côté.",
    "ru": "Поезд уже отошёл от платформы.", "pt": "O trem não sai em 25 minutos.",
    "es": "¿El tren sale mañana?", "it": "Il treno partirà tra 25 minuti.",
    "he": "הרכבת יוצאת בבוקר.", "ar": "يغادر القطار في الصباح.",
    "da": "Toget kører på søndag.", "el": "Το τρένο φεύγει αύριο.",
    "fi": "Juna lähtee myöhään.", "hi": "गाड़ी सुबह चलेगी।",
    "ms": "Kereta api bertolak pagi ini.", "nl": "De trein vertrekt om één uur.",
    "no": "Toget går på lørdag.", "pl": "Pociąg odjeżdża z Łodzi.",
    "sv": "Tåget går på lördag.", "sw": "Treni inaondoka asubuhi.",
    "tr": "İlk tren sabah kalkıyor.",
}  # fmt: skip
