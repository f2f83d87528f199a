"""What the model takes from the recordings of a voice."""

from dataclasses import dataclass

import soxr
import torch
import torch.nn.functional as F
from torch import Tensor

from voicebox.audio.meter import measure_loudness
from voicebox.engines.chatterbox.campplus import CampPlus
from voicebox.engines.chatterbox.sizes import (
    FRAMES_PER_TOKEN,
    LISTENING_RATE,
    MEL_BANDS,
    RATE,
    SAMPLES_PER_TOKEN,
    TOKENS_PER_SECOND,
    S3GenSizes,
)
from voicebox.engines.chatterbox.speech_tokenizer import SpeechTokenizer
from voicebox.engines.chatterbox.voice_encoder import VoiceEncoder
from voicebox.engines.prompt_cache import Prompt
from voicebox.nn.mel import log_mel
from voicebox.nn.placement import Placement
from voicebox.nn.resample import sinc_resample
from voicebox.nn.weights import Weights
from voicebox.utterance import Audio

FLOW_SECONDS = 10
MEL_WINDOW, MEL_HOP, MEL_TOP_HZ = 1920, SAMPLES_PER_TOKEN // FRAMES_PER_TOKEN, 8000


@dataclass(frozen=True)
class Hearing:
    t3_seconds: int
    lufs: float | None = None  # The level that recordings are first brought to.


@dataclass(frozen=True)
class Likeness:
    """T3 reads the first two. The flow continues `flow_tokens`, which sounded as `mels`."""

    vector: Tensor
    t3_tokens: Tensor
    timbre: Tensor
    flow_tokens: Tensor
    mels: Tensor


class Listener:
    def __init__(
        self, ve: Weights, s3gen: Weights, sizes: S3GenSizes, hearing: Hearing, cpu: Placement
    ) -> None:
        self._hearing = hearing
        self.voice_encoder = VoiceEncoder(ve)
        self.tokenizer = SpeechTokenizer(s3gen / "tokenizer", sizes, cpu)
        self.campplus = CampPlus(s3gen / "speaker_encoder", sizes)

    @torch.inference_mode()
    def hear(self, samples: Tensor) -> Prompt:
        """The fields of one recording's likeness."""
        samples = samples[: len(samples) // SAMPLES_PER_TOKEN * SAMPLES_PER_TOKEN]
        if (lufs := self._hearing.lufs) is not None:
            samples = samples * 10 ** ((lufs - measure_loudness(Audio(samples.numpy(), RATE))) / 20)
        # The makers resample for T3 and for the flow with different filters.
        for_t3 = torch.from_numpy(soxr.resample(samples.numpy(), RATE, LISTENING_RATE))
        opening = samples[: FLOW_SECONDS * RATE]
        for_flow = sinc_resample(opening, RATE, LISTENING_RATE)
        mels = log_mel(opening, RATE, MEL_WINDOW, MEL_HOP, MEL_BANDS, MEL_TOP_HZ)
        return {
            "vector": self.voice_encoder(for_t3),
            "t3_tokens": self.tokenizer(for_t3[: self._hearing.t3_seconds * LISTENING_RATE]),
            "timbre": self.campplus(for_flow),
            "flow_tokens": self.tokenizer(for_flow),
            "mels": mels.T.contiguous(),
        }

    def likeness(self, prompts: list[Prompt]) -> Likeness:
        """Every recording shapes the two vectors. In order, they fill the seconds that are read."""

        def direction(field: str) -> Tensor:
            return F.normalize(F.normalize(torch.stack([p[field] for p in prompts])).sum(0), dim=0)

        def opening(field: str, seconds: int, rows_per_token: int = 1) -> Tensor:
            joined = torch.cat([prompt[field] for prompt in prompts])
            return joined[: seconds * TOKENS_PER_SECOND * rows_per_token]

        return Likeness(
            direction("vector"),
            opening("t3_tokens", self._hearing.t3_seconds),
            direction("timbre"),
            opening("flow_tokens", FLOW_SECONDS),
            opening("mels", FLOW_SECONDS, FRAMES_PER_TOKEN),
        )
