from collections.abc import Iterator
from functools import partial

import torch
from torch import Tensor

from voicebox.audio.edit import trim_silence
from voicebox.engines.base import Context
from voicebox.engines.checkpoint import Checkpoint, model_file
from voicebox.engines.config_file import read_config_file
from voicebox.engines.prompt_cache import cached_prompt
from voicebox.engines.tada.codec_decoder import CodecDecoder, frame_count
from voicebox.engines.tada.config import (
    FRAMES_PER_SECOND,
    RATE,
    SAMPLES_PER_FRAME,
    CodecSizes,
    ModelConfig,
)
from voicebox.engines.tada.listener import Listener, joined
from voicebox.engines.tada.speaker import Speaker, TadaVoice
from voicebox.engines.tada.text import Vocabulary
from voicebox.errors import Overran
from voicebox.nn.device import Device, open_device
from voicebox.nn.formats import Format, choose_format
from voicebox.nn.placement import Placement
from voicebox.nn.sampling import Randomness
from voicebox.nn.weights import Weights
from voicebox.text.sentences import with_full_stop
from voicebox.utterance import Audio, Take, Utterance, Voice

# A take has a fixed number of tokens, but any gap can be five seconds long.
MAX_FRAMES = 60 * FRAMES_PER_SECOND
EDGE_SILENCE_SECONDS = 0.5
PROMPT_VERSION = 1
# Besides the weights: torch, the tokenizer, the caches and the codec's work.
WORKING_BYTES = 1500 * 2**20


class TadaEngine:
    def __init__(
        self, context: Context, device: Device | None = None, form: Format | None = None
    ) -> None:
        folder, device = context.model_folder, device or open_device(context.device)
        form, check = form or choose_format(device), context.check_cancelled
        config = read_config_file(folder / "config.json", ModelConfig)
        self.vocabulary = Vocabulary(folder / "tokenizer/tokenizer.json")
        self.listener = Listener(folder, config, choose_format(open_device("cpu")).exact, check)
        self.placement = Placement(device, check)
        self._identity = f"{context.cache_folder.name} {PROMPT_VERSION}"
        with (
            Checkpoint(model_file(folder)) as model,
            Checkpoint(folder / "codec/decoder/model.safetensors") as codec,
        ):
            model.leave_out("_decoder.")  # An older copy, which the makers do not use either.
            size = form.bytes_per_weight * model.count("model.layers.", "prediction_head.")
            size += 4 * codec.count(".weight")
            context.require_memory(device.left_in_ram(size) + WORKING_BYTES)
            self.speaker = Speaker(Weights(model, form), config, self.placement)
            sizes, exact = CodecSizes.of(codec, "decoder"), Weights(codec, form.exact)
            self.codec = CodecDecoder(exact, sizes, config.acoustic_dim, self.placement)
        self._max_frames = min(MAX_FRAMES, sizes.positions)
        self.description = self.placement.describe(form.name)

    def prepare(self, voice: Voice) -> TadaVoice:
        (aligner,), prompts = voice.files, []
        for recording in voice.recordings:
            # A take starts at the transcript's last token, which must not be a word.
            tokens = self.vocabulary(with_full_stop(recording.transcript))
            hear = partial(self.listener.hear, aligner, tokens)
            prompts.append(
                cached_prompt(recording, RATE, f"{self._identity} {aligner} {tokens}", hear)
            )
        likeness = joined(prompts)
        memorised = self.placement.compute(lambda: self.speaker.memorise(likeness, self.vocabulary))
        return TadaVoice(likeness, memorised)

    def speak(self, utterance: Utterance, voice: TadaVoice) -> Iterator[Take]:
        return self.placement.persist(lambda: self._speak(utterance, voice))

    def sounds(self, utterance: Utterance, voice: TadaVoice) -> tuple[Tensor, list[int]]:
        text = self.vocabulary(with_full_stop(utterance.text))
        randomness = Randomness(utterance.seed)
        sounds = list(self.speaker.sounds(voice, text, self.vocabulary, randomness))
        return torch.stack([vector for vector, _ in sounds]), [gap for _, gap in sounds]

    @torch.inference_mode()
    def _speak(self, utterance: Utterance, voice: TadaVoice) -> Iterator[Take]:
        vectors, gaps = self.sounds(utterance, voice)
        if frame_count(gaps) > self._max_frames:
            raise Overran(f"{self._max_frames / FRAMES_PER_SECOND:.0f} s")
        samples = self.codec(vectors, gaps)[gaps[0] * SAMPLES_PER_FRAME :]
        audio = Audio(samples.numpy(), RATE)
        yield Take(trim_silence(audio, EDGE_SILENCE_SECONDS, EDGE_SILENCE_SECONDS))


ENGINE = TadaEngine
