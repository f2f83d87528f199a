import json
import re
from collections.abc import Iterator

import numpy as np
from piper import PiperConfig, PiperVoice, SynthesisConfig

from voicebox.engines.base import Context
from voicebox.engines.piper.seeded import SeededSession
from voicebox.errors import EngineFailed
from voicebox.text.espeak import safe_pieces
from voicebox.utterance import Audio, Utterance, Voice

SENTENCE_PAUSE_SECONDS = 0.2
# The others need packages that the executable lacks, and download files by themselves.
PHONEME_TYPES = ("espeak", "text", "hebrew")
# The library reads text between double brackets as raw phonemes.
DOUBLED_BRACKET = re.compile(r"\[(?=\[)")


class PiperEngine:
    description = "onnxruntime"

    def __init__(self, context: Context) -> None:
        self._folder = context.model_folder

    def prepare(self, voice: Voice) -> PiperVoice:
        config_file, model_file = (self._folder / name for name in voice.files)
        config = PiperConfig.from_dict(json.loads(config_file.read_bytes()))
        if config.phoneme_type.value not in PHONEME_TYPES:
            raise EngineFailed(
                f"The Piper voice {voice.preset} needs the {config.phoneme_type.value} "
                "phonemiser, which this server does not have"
            )
        return PiperVoice(SeededSession(model_file), config)

    def speak(self, utterance: Utterance, voice: PiperVoice) -> Iterator[Audio]:
        voice.session.seed(utterance.seed)
        text = DOUBLED_BRACKET.sub("[ ", utterance.text)
        for piece in safe_pieces(text, lambda piece: sum(map(len, voice.phonemize(piece)))):
            # By default the library brings each sentence to full scale, so the level would jump.
            for sentence in voice.synthesize(piece, SynthesisConfig(normalize_audio=False)):
                pause = round(SENTENCE_PAUSE_SECONDS * sentence.sample_rate)
                yield Audio(np.pad(sentence.audio_float_array, (0, pause)), sentence.sample_rate)


ENGINE = PiperEngine
