from types import SimpleNamespace

import pytest

from support import tone, wav
from voicebox.speech.cloners import choose_cloner
from voicebox.utterance import Recording
from voicebox.worker.room import Machine

LAPTOP, WORKSTATION, SMALL = Machine(False, 16_000), Machine(True, 64_000), Machine(True, 2500)


@pytest.mark.parametrize(
    ("machine", "installed", "language", "size", "chosen"),
    [
        (LAPTOP, "", "en", None, "kokoro"),
        (WORKSTATION, "", "en", None, "kokoro"),
        (LAPTOP, "qwen-tts-1.7B", "en", None, "kokoro"),
        (LAPTOP, "kokoro luxtts", "en", None, "luxtts"),
        (LAPTOP, "kokoro luxtts", "es", None, "kokoro"),
        (WORKSTATION, "kokoro qwen-tts-0.6B", "en", None, "qwen-tts-0.6B"),
        (WORKSTATION, "kokoro qwen-tts-design-1.7B", "en", None, "kokoro"),
        (WORKSTATION, "chatterbox-turbo", "en", None, "kokoro"),  # The sample is too short.
        (SMALL, "qwen-tts-1.7B", "en", None, "kokoro"),
        (LAPTOP, "kokoro", "en", "0.6B", "qwen-tts-0.6B"),
        (LAPTOP, "kokoro", "de", None, "qwen-tts-1.7B"),
        (LAPTOP, "kokoro chatterbox-tts", "de", None, "chatterbox-tts"),
    ],
)
def test_the_engine_suits_the_machine(tmp_path, machine, installed, language, size, chosen):
    (tmp_path / "a.wav").write_bytes(wav(tone(3)))
    store = SimpleNamespace(is_downloaded=lambda model: model.name in installed.split())
    recordings = [Recording(str(tmp_path / "a.wav"), "A tone.")]
    assert choose_cloner(store, machine, recordings, language, language, size)[1].name == chosen
