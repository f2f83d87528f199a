"""The fast CPU replacement for a two-way `nn.LSTM`, which repacks its weights at every call."""

import torch
from torch import Tensor, nn

from voicebox.nn.conv import Convolution
from voicebox.nn.factors import direct_factors
from voicebox.nn.kernels.launch import launch
from voicebox.nn.kernels.recurrence import GATES, RecurrenceKernel
from voicebox.nn.kernels.target import host_target
from voicebox.nn.tiled_conv import TiledConv


class FusedLstm(nn.Module):
    """One layer, on one signal, in float32."""

    def __init__(self, lstm: nn.LSTM) -> None:
        super().__init__()
        self.kernel = RecurrenceKernel(host_target(), lstm.hidden_size)

        def both_ways(name: str) -> Tensor:
            return torch.cat([getattr(lstm, f"{name}_l0{way}") for way in ("", "_reverse")])

        bias = both_ways("bias_ih") + both_ways("bias_hh")
        drive = Convolution(both_ways("weight_ih")[:, :, None], bias)
        self.drive = TiledConv(drive, direct_factors(1), torch.float32)
        units, group = lstm.hidden_size, self.kernel.group
        grouped = both_ways("weight_hh").view(2, GATES, units // group, group, units)
        self.words = grouped.permute(0, 2, 4, 1, 3).contiguous().view(torch.int32)

    def forward(self, x: Tensor) -> tuple[Tensor]:
        """Without the last state, which `nn.LSTM` gives second."""
        y, cells = (x.new_zeros(rows, 2 * self.kernel.units) for rows in (len(x) + 2, 1))
        drives = self.drive(x)
        launch(
            self.kernel, tasks=2, length=len(x), drives=drives, words=self.words, y=y, cells=cells
        )
        return (y[1:-1],)
