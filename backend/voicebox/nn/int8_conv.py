"""A convolution whose products are 8-bit integers, for processors with VNNI instructions."""

import torch
from torch import Tensor

from voicebox.nn.conv import Convolution, windows
from voicebox.nn.tiled_conv import TiledConv

LARGEST = 127
# oneDNN has a fast kernel only for unsigned inputs.
ZERO_POINT = 128
# Each segment is scaled to its own peak, so that quiet sounds keep their detail. Its margins
# are quantised twice; at this length they add a quarter.
SEGMENT_ROWS_PER_MARGIN_ROW = 8
TINY = 1e-20


class Int8Conv(TiledConv):
    """Needs no calibration: scales come from the weights and from the signal at hand."""

    def __init__(self, conv: Convolution) -> None:
        super().__init__(conv, SEGMENT_ROWS_PER_MARGIN_ROW * max(conv.margin, 1))
        weight = conv.weight.detach()
        # Each input is weighed by how much it counts, so one scale can serve all channels.
        self.importance = weight.square().mean(dim=(0, 2)).sqrt() + TINY
        levelled = (weight.mT / self.importance).flatten(1)
        self.weight_scales = levelled.abs().amax(dim=1) / LARGEST + TINY
        self.weight_zeros = torch.zeros(self.outputs, dtype=torch.int64)
        quantised = (levelled / self.weight_scales[:, None]).round().to(torch.int8)
        self.packed = torch.ops.onednn.qlinear_prepack(quantised, None)
        self.rounding_offset = torch.tensor(ZERO_POINT + 0.5)

    def convolve(self, tile: Tensor, out: Tensor) -> None:
        span = self.row_step + 2 * self.margin
        weighed = tile * self.importance
        peaks = weighed.abs().amax(dim=1).unfold(0, span, self.row_step).amax(dim=1)
        scales = (peaks / LARGEST + TINY)[:, None, None]
        segments = weighed.unfold(0, span, self.row_step).mT
        levels = torch.addcmul(self.rounding_offset, segments, scales.reciprocal())
        # torch has no vector code from float to uint8, but has for each of these two steps.
        quantised = levels.to(torch.int16).to(torch.uint8)
        products = torch.ops.onednn.qlinear_pointwise(
            windows(quantised, 2 * self.margin, self.dilation), 1.0, ZERO_POINT,
            self.packed, self.weight_scales, self.weight_zeros,
            None, 1.0, 0, torch.float32, "none", [], "",
        )  # fmt: skip
        shape = (len(scales), self.row_step, self.outputs)
        torch.mul(products.view(shape), scales, out=out.view(shape))
