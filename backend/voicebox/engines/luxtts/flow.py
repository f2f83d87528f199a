"""From phonemes to mels: ZipVoice fills in the frames that follow a recording's."""

import torch
import torch.nn.functional as F
from torch import Tensor

from voicebox.engines.luxtts.config import FlowConfig
from voicebox.engines.luxtts.zipformer import CoarseStack, Stack
from voicebox.engines.luxtts.zipformer_layer import SWOOSH_RIGHT, LayerSizes
from voicebox.nn.block import Block
from voicebox.nn.flow import solve, time_waves
from voicebox.nn.placement import Placement
from voicebox.nn.sampling import Randomness
from voicebox.nn.weights import Weights

TIMES = (0, 1 / 7, 1 / 3, 0.6, 1)
# Distillation has made guidance an input, so a step is one pass.
GUIDANCE, GUIDANCE_WAVES = 3.0, 192


class Ends(Block):
    def __init__(self, weights: Weights, inputs: int, width: int, outputs: int) -> None:
        self.widen = weights.linear(inputs, {"in_proj": width}, bias=True)
        self.narrow = weights.linear(width, {"out_proj": outputs}, bias=True)


class Clock(Block):
    def __init__(self, weights: Weights, size: int) -> None:
        self.guided = weights.linear(GUIDANCE_WAVES, {"guidance_scale_embed": size})
        self.guidance = time_waves(torch.tensor([GUIDANCE]), GUIDANCE_WAVES)
        self.widen = weights.linear(size, {"time_embed.0": 2 * size}, bias=True)
        self.narrow = weights.linear(2 * size, {"time_embed.2": size}, bias=True)

    def __call__(self, waves: Tensor) -> Tensor:
        return self.narrow(SWOOSH_RIGHT(self.widen(waves + self.guided(self.guidance))))


class Flow:
    def __init__(
        self, weights: Weights, config: FlowConfig, phonemes: int, placement: Placement
    ) -> None:
        self._config, self._put, add = config, placement.device.put, placement.add
        decoder, encoder, bands = weights / "fm_decoder", weights / "text_encoder", config.feat_dim
        self._ends = add(Ends(decoder, 3 * bands, config.fm_decoder_dim, bands))
        self._clock = add(Clock(decoder, config.time_embed_dim))
        self._stacks: list[Stack | CoarseStack] = []
        widths = (
            config.fm_decoder_dim,
            config.fm_decoder_feedforward_dim,
            config.fm_decoder_num_heads,
        )
        for n, factor in enumerate(config.fm_decoder_downsampling_factor):
            sizes = LayerSizes(*widths, config.fm_decoder_cnn_module_kernel[n], config)
            parts = decoder / "encoders" / n, sizes, config.fm_decoder_num_layers[n]
            self._stacks.append(
                CoarseStack(*parts, factor, placement)
                if factor > 1
                else Stack(*parts, True, placement)
            )

        self._table = weights.take("embed.weight", phonemes, config.text_embed_dim)
        self._text_ends = add(Ends(encoder, config.text_embed_dim, config.text_encoder_dim, bands))
        sizes = LayerSizes(
            config.text_encoder_dim, config.text_encoder_feedforward_dim,
            config.text_encoder_num_heads, config.text_encoder_cnn_module_kernel, config,
        )  # fmt: skip
        layers = config.text_encoder_num_layers
        self.text_stack = Stack(encoder / "encoders.0", sizes, layers, False, placement)

    def __call__(
        self, tokens: list[int], known: Tensor, new_frames: int, randomness: Randomness
    ) -> Tensor:
        """`tokens` are the recording's, the text's and one pad."""
        frames, last = len(known) + new_frames, len(tokens) - 1
        # The tokens share the frames evenly, and the pad has what is left over.
        owners = (torch.arange(frames) // max(frames // last, 1)).clamp(max=last)
        heard = self._put(F.pad(known, (0, 0, 0, new_frames)))
        hints = torch.cat([self.read(tokens)[self._put(owners)], heard], dim=1)
        noise = self._put(randomness.normal(*heard.shape))
        mels = solve(lambda x, now, _: self.velocity(torch.cat([x, hints], 1), now), noise, TIMES)
        return mels[len(known) :]

    def read(self, tokens: list[int]) -> Tensor:
        x = self._text_ends.get().widen(self._put(self._table[tokens]))
        return self._text_ends.get().narrow(self.text_stack(x, None, padding=1))

    def velocity(self, inputs: Tensor, now: float) -> Tensor:
        waves = time_waves(torch.tensor([float(now)]), self._config.time_embed_dim)
        x, time = self._ends.get().widen(inputs), self._clock.get()(self._put(waves))
        for stack in self._stacks:
            x = stack(x, time)
        return self._ends.get().narrow(x)
