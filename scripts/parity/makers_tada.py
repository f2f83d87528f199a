"""The makers' `hume-tada` package, behind the calls that the checks and the benchmark need."""

import importlib
import sys
import sysconfig
from contextlib import ExitStack
from pathlib import Path
from typing import Any
from unittest.mock import patch

import torch
from makers import bare_package, override_arguments, prepare_imports
from torch import Tensor

from voicebox.engines.checkpoint import Checkpoint
from voicebox.engines.tada.config import CodecSizes
from voicebox.engines.tada.listener import NOISE_SEED


class MakersTada:
    def __init__(self, folder: Path, language: str | None = None) -> None:
        prepare_imports()
        # Of the package that has their Snake, only that one file runs without audiotools.
        for name in ("dac", "dac.nn", "dac.model"):
            bare_package(name, Path(sysconfig.get_path("purelib"), *name.split(".")))
        sys.modules["dac.model.dac"] = importlib.import_module("dac.nn.layers")
        import transformers
        from tada.modules import decoder, encoder, tada

        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        tokenizer = transformers.PreTrainedTokenizerFast(
            tokenizer_file=str(folder / "tokenizer/tokenizer.json"),
            bos_token="<|begin_of_text|>",
            eos_token="<|end_of_text|>",
        )
        aligner = transformers.AutoConfig.from_pretrained(folder / "wav2vec2")
        sizes = CodecSizes.of(Checkpoint(folder / "codec/encoder/model.safetensors"), "encoder")
        with ExitStack() as stack:
            override_arguments(stack, encoder.WavEncoder, d_model=sizes.conv_width)
            override_arguments(stack, encoder.LocalAttentionEncoder, max_seq_len=sizes.positions)
            # Our download has no configuration for this part, so the sizes are given.
            own = CodecSizes.of(Checkpoint(folder / "codec/decoder/model.safetensors"), "decoder")
            config = decoder.DecoderConfig(
                hidden_dim=own.width, num_attn_layers=own.layers,
                num_attn_heads=own.width // own.head_size, attn_dim_feedforward=own.mlp_width,
                wav_decoder_channels=own.conv_width,
            )  # fmt: skip
            codec = decoder.Decoder.from_pretrained(folder / "codec/decoder", config=config)
            # Their code names these on the hub.
            for kind, found in (
                (transformers.AutoTokenizer, tokenizer),
                (transformers.AutoConfig, aligner),
                (decoder.Decoder, codec),
            ):
                stack.enter_context(patch.object(kind, "from_pretrained", return_value=found))
            empty: Any = encoder.AlignerConfig(), {}
            stack.enter_context(
                patch.object(encoder.AlignerConfig, "from_pretrained", return_value=empty)
            )
            self.encoder = encoder.Encoder.from_pretrained(str(folder / "codec"), language=language)
            settings = {"config": tada.TadaConfig.from_pretrained(folder), "dtype": torch.float32}
            self.model = tada.TadaForCausalLM.from_pretrained(folder, **settings)
        # They round a gap's bits without a bound, which random weights pass.
        decode = tada.decode_gray_code_to_time
        tada.decode_gray_code_to_time = lambda bits, count: decode(bits.clamp(-1, 1), count)

    def hear(self, samples: Tensor, transcript: str) -> Any:
        add_noise = self.encoder.sample

        def seeded(*given: Any, **named: Any) -> Any:
            torch.manual_seed(NOISE_SEED)  # Only now, as the aligner draws numbers too.
            return add_noise(*given, **named)

        with patch.object(self.encoder, "sample", seeded):
            return self.encoder(samples[None], text=[transcript])

    def speak(self, prompt: Any, text: str, seed: int) -> Any:
        torch.manual_seed(seed)
        return self.model.generate(prompt, text)
