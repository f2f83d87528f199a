"""The makers' `chatterbox-tts` package, behind the calls that the checks and the benchmark need.

It is 0.1.7 with the three changes that the makers have made since: no alignment check, a lower
repetition penalty and no last token in the multilingual model's audio.
"""

import contextlib
import io
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any
from unittest.mock import patch

import rjieba
import torch
from makers import override_arguments, prepare_imports, watch
from torch import Tensor

from voicebox.engines.chatterbox.languages import CANGJIE_FILE
from voicebox.engines.chatterbox.sizes import (
    CODES,
    HEAD_SIZE,
    MLP_GROWTH,
    RATE,
    SAMPLES_PER_TOKEN,
    S3GenSizes,
    T3Sizes,
)
from voicebox.engines.chatterbox.t3 import END
from voicebox.utterance import Samples


@dataclass(frozen=True)
class Case:
    text: str
    language: str = "en"
    options: dict[str, float] = field(default_factory=dict)
    seed: int = 1


@dataclass(frozen=True)
class Said:
    logits: Tensor  # At each step, for each sequence.
    tokens: Tensor
    mels: Tensor
    unmarked: Tensor
    samples: Tensor


class Detector:
    def __init__(self) -> None:
        prepare_imports()
        from perth import PerthImplicitWatermarker

        with contextlib.redirect_stdout(io.StringIO()):
            self._perth = PerthImplicitWatermarker()

    def __call__(self, samples: Samples) -> float:
        """Its confidence in a watermark, from 0 to 1."""
        return float(self._perth.get_watermark(samples, RATE, round=False))


class MakersChatterbox:
    def __init__(
        self, folder: Path, sizes: tuple[T3Sizes, S3GenSizes], is_turbo: bool, device: str = "cpu"
    ) -> None:
        prepare_imports()
        from chatterbox.mtl_tts import ChatterboxMultilingualTTS
        from chatterbox.tts_turbo import ChatterboxTurboTTS

        self.is_turbo = is_turbo
        table = patch(
            "chatterbox.models.tokenizers.tokenizer.hf_hub_download",
            return_value=folder / CANGJIE_FILE,
        )
        with _resized(*sizes), table, contextlib.redirect_stdout(io.StringIO()):
            kind = ChatterboxTurboTTS if is_turbo else ChatterboxMultilingualTTS
            self.model = kind.from_local(folder, device)
        if is_turbo:
            # With numpy 2 their gain turns the samples into float64, which their model refuses.
            level = self.model.norm_loudness
            self.model.norm_loudness = lambda *given: level(*given).astype("float32")
        else:
            self.model.t3.hp.text_tokens_dict_size = 0  # By this it would know to check alignment.
            self.model.tokenizer.cangjie_converter.segmenter = rjieba  # Theirs fetches a model.
            mark = self.model.watermarker.apply_watermark
            self.model.watermarker.apply_watermark = lambda samples, sample_rate: mark(
                samples[:-SAMPLES_PER_TOKEN], sample_rate
            )

    def tokens(self, case: Case) -> list[int]:
        tidy = sys.modules[type(self.model).__module__].punc_norm
        language = {} if self.is_turbo else {"language_id": case.language}
        return list(self.model.tokenizer.encode(tidy(case.text), **language))

    def speak(self, case: Case, fewest: int, most: int) -> Tensor:
        """As ours, it draws only speech tokens, and its end no sooner than `fewest`."""
        steps = count()

        def restrict(head: Any, states: Any, logits: Tensor) -> None:
            step, end = next(steps), logits[..., END].clone()
            logits[..., CODES:] = -1e9
            logits[..., END] = -1e9 if step < fewest else 1e9 if step >= most else end

        settings: dict[str, Any] = {}
        if not self.is_turbo:
            settings = {"language_id": case.language, "repetition_penalty": 1.2}
            settings["exaggeration"] = case.options["exaggeration"]
            settings["cfg_weight"] = case.options["guidance"]
        torch.manual_seed(case.seed)
        with (
            self.model.t3.speech_head.register_forward_hook(restrict),
            # Turbo draws noise for the new frames twice. Without the second, the seeds line up.
            patch("torch.randn", return_value=None),
            contextlib.redirect_stdout(io.StringIO()),
            contextlib.redirect_stderr(io.StringIO()),
        ):
            samples: Tensor = self.model.generate(case.text, **settings)[0]
        return samples

    def observe(self, case: Case, fewest: int, most: int) -> Said:
        """`speak`, with what passed between its stages."""
        seen: dict[str, Any] = {}
        logits: list[Tensor] = []
        hook = self.model.t3.speech_head.register_forward_hook(
            lambda head, states, scores: logits.append(scores[:, -1].clone())
        )
        with (
            hook,
            watch(self.model.s3gen, "inference", seen, "whole"),
            watch(self.model.s3gen, "flow_inference", seen, "flow"),
        ):
            samples = self.speak(case, fewest, most)
        (named, (unmarked, _)), (_, mels) = seen["whole"], seen["flow"]
        return Said(torch.stack(logits), named["speech_tokens"], mels[0].T, unmarked[0], samples)


@contextlib.contextmanager
def _resized(t3: T3Sizes, s3gen: S3GenSizes) -> Iterator[None]:
    """Their dimensions are written into the calls of their constructors."""
    from chatterbox.models.s3gen import f0_predictor, hifigan, xvector
    from chatterbox.models.s3gen.decoder import ConditionalDecoder
    from chatterbox.models.s3gen.flow import CausalMaskedDiffWithXvec
    from chatterbox.models.s3gen.transformer import upsample_encoder as conformer
    from chatterbox.models.t3.llama_configs import LLAMA_CONFIGS
    from chatterbox.models.t3.modules.perceiver import Perceiver
    from chatterbox.models.t3.modules.t3_config import T3Config
    from s3tokenizer.model_v2 import ModelConfig, S3TokenizerV2

    heads, width, growth = t3.width // HEAD_SIZE, s3gen.conformer_width, s3gen.campplus_growth
    tokenizer = ModelConfig(
        n_audio_state=s3gen.tokenizer_width,
        n_audio_head=s3gen.tokenizer_width // HEAD_SIZE,
        n_audio_layer=s3gen.tokenizer_layers,
    )
    with contextlib.ExitStack() as stack:
        override = partial(override_arguments, stack)

        def configure(name: str, **values: int) -> None:
            stack.enter_context(patch.dict(LLAMA_CONFIGS[name], values, hidden_size=t3.width))

        configure(
            "Llama_520M", intermediate_size=MLP_GROWTH * t3.width, num_hidden_layers=t3.layers,
            num_attention_heads=heads, num_key_value_heads=heads,
        )  # fmt: skip
        configure(
            "GPT2_medium", n_embd=t3.width, n_head=heads, n_layer=t3.layers,
            vocab_size=t3.text_tokens,
        )  # fmt: skip
        override(T3Config, text_tokens_dict_size=t3.text_tokens)
        override(Perceiver, pre_attention_query_size=t3.width, embedding_dim=t3.width)
        override(S3TokenizerV2, config=tokenizer)
        override(xvector.CAMPPlus, growth_rate=growth, init_channels=4 * growth)
        override(CausalMaskedDiffWithXvec, input_size=width)
        override(
            conformer.UpsampleConformerEncoder, input_size=width, output_size=width,
            attention_heads=width // HEAD_SIZE, linear_units=MLP_GROWTH * width,
            num_blocks=s3gen.conformer_layers,
        )  # fmt: skip
        override(conformer.PreLookaheadLayer, channels=width)
        override(conformer.Upsample1D, channels=width, out_channels=width)
        override(
            ConditionalDecoder, channels=[s3gen.estimator_width], num_heads=s3gen.estimator_heads,
            n_blocks=s3gen.estimator_stage_layers, num_mid_blocks=s3gen.estimator_middle_stages,
        )  # fmt: skip
        override(f0_predictor.ConvRNNF0Predictor, cond_channels=s3gen.vocoder_width)
        override(hifigan.HiFTGenerator, base_channels=s3gen.vocoder_width)
        yield
