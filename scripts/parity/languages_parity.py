"""Speaks each of Kokoro's languages through the executable, and has Whisper write it down."""

import argparse
import io
import sys
import tempfile
from pathlib import Path

import pyopenjtalk
import regex
from language_texts import TEXTS
from makers_whisper import Listener
from pypinyin import lazy_pinyin

from gate import client
from gate.options import add_binary, find_binary
from gate.server import Server, running
from gate.words import edit_distance
from voicebox.audio.decode import decode
from voicebox.text.passages import spoken_form

MAX_ERROR_RATE = 0.05
# Whisper's small models hear Hindi well but spell it badly.
MAX_HINDI_ERROR_RATE = 0.2


def comparable(text: str, language: str) -> str:
    """Letters alone. Japanese and Chinese go by their sound, since one has many spellings."""
    text = spoken_form(text, language)
    if language == "ja":
        text = str(pyopenjtalk.g2p(text, kana=True))
    elif language == "zh":
        text = "".join(lazy_pinyin(text))
    return regex.sub(r"[^\p{L}\p{M}\p{N}]", "", text.lower())


def check(server: Server, listener: Listener, language: str) -> bool:
    voice, *sentences = TEXTS[language]
    errors = total = 0
    for sentence in sentences:
        body = {"input": sentence, "voice": voice, "response_format": "wav", "seed": 0}
        wav = client.checked(server.client.post("/v1/audio/speech", json=body)).content
        heard = listener.transcribe(decode(io.BytesIO(wav), 24_000, max_seconds=30), language)
        said = comparable(sentence, language)
        if wrong := edit_distance(said, comparable(heard, language)):
            print(f"  {sentence} -> {heard}")
        errors, total = errors + wrong, total + len(said)
    print(f"{language}: {errors} of {total} characters wrong ({errors / total:.1%})", flush=True)
    return errors / total <= (MAX_HINDI_ERROR_RATE if language == "hi" else MAX_ERROR_RATE)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add_binary(parser)
    parser.add_argument("--whisper", default="openai/whisper-small", help="default: %(default)s")
    options = parser.parse_args()
    listener = Listener(options.whisper)
    with (
        tempfile.TemporaryDirectory() as folder,
        running(find_binary(options), Path(folder)) as server,
    ):
        passed = [check(server, listener, language) for language in TEXTS]
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
