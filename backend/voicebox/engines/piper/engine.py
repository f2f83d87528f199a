import json
import re
from collections.abc import Iterator

import numpy as np
from piper import PiperConfig, PiperVoice, SynthesisConfig

from voicebox.engines.base import Context
from voicebox.engines.model_files import reading
from voicebox.engines.piper.seeded import SeededSession
from voicebox.errors import EngineFailed
from voicebox.text.espeak import safe_pieces
from voicebox.text.lexicon import LETTER_A
from voicebox.utterance import Audio, Take, Utterance, Voice

SENTENCE_PAUSE_SECONDS = 0.2
# The others need packages that the executable lacks, and download files by themselves.
PHONEME_TYPES = ("espeak", "text", "hebrew")
# The library reads text between double brackets as raw phonemes.
DOUBLED_BRACKET = re.compile(r"\[(?=\[)")


class PiperEngine:
    description = "onnxruntime"

    def __init__(self, context: Context) -> None:
        self._folder, self._cache = context.model_folder, context.cache_folder

    def prepare(self, voice: Voice) -> PiperVoice:
        config_file, model_file = (self._folder / name for name in voice.files)
        with reading(config_file):
            config = PiperConfig.from_dict(json.loads(config_file.read_bytes()))
        if config.phoneme_type.value not in PHONEME_TYPES:
            raise EngineFailed(
                f"The Piper voice {voice.preset} needs the {config.phoneme_type.value} "
                "phonemiser, which this server does not have"
            )
        return PiperVoice(SeededSession(model_file, self._cache), config)

    def speak(self, utterance: Utterance, voice: PiperVoice) -> Iterator[Take]:
        voice.session.seed(utterance.seed)
        text = DOUBLED_BRACKET.sub("[ ", utterance.text)
        if utterance.language == "en":
            # eSpeak takes any lone A for the article.
            text = LETTER_A.sub("eigh", text)
        # By default the library brings each sentence to full scale, so the level would jump.
        config = SynthesisConfig(normalize_audio=False)
        for piece in safe_pieces(text, lambda piece: sum(map(len, voice.phonemize(piece)))):
            for sentence in voice.synthesize(piece, config):
                pause = round(SENTENCE_PAUSE_SECONDS * sentence.sample_rate)
                samples = np.pad(sentence.audio_float_array, (0, pause))
                yield Take(Audio(samples, sentence.sample_rate))


ENGINE = PiperEngine
