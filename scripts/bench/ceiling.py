"""How fast Kokoro would be if it did only its matrix products, at the processor's best rate."""

import math
import time
from collections import Counter
from collections.abc import Sequence

import torch
from sides import VOICE
from torch import Tensor, nn

from voicebox.audio.edit import trim_silence
from voicebox.engines.base import Context
from voicebox.engines.kokoro.engine import KokoroEngine
from voicebox.folders import find_folders
from voicebox.models.kokoro import KOKORO
from voicebox.models.store import ModelStore
from voicebox.nn.linear import PackedLinear
from voicebox.nn.tiled_conv import TiledConv
from voicebox.utterance import Utterance, Voice

ROWS, WIDTH, TRIES = 4096, 512, 30


def count_products(network: nn.Module) -> Counter[torch.dtype]:
    """It grows as the network runs. Attention and the LSTMs' steps, about 1%, are left out."""
    operations: Counter[torch.dtype] = Counter()

    def count(conv: TiledConv, given: tuple[Tensor, ...]) -> None:
        factors = conv.kernel.factors
        products = len(given[0]) * conv.inputs * conv.outputs * factors.terms // factors.hop
        operations[conv.kernel.dtype] += 2 * products

    for module in network.modules():
        if isinstance(module, TiledConv):
            module.register_forward_pre_hook(count)
    return operations


def best_rate(dtype: torch.dtype) -> float:
    """Operations a second: oneDNN's in float32, and in proportion for a narrower type."""
    product = PackedLinear(torch.randn(WIDTH, WIDTH), None, torch.float32)
    x, least = torch.randn(ROWS, WIDTH), math.inf
    for _ in range(TRIES):
        started = time.perf_counter()
        product(x)
        least = min(least, time.perf_counter() - started)
    return 2 * ROWS * WIDTH**2 / least * 4 / dtype.itemsize


def report_ceiling(texts: Sequence[str], our_speed: float) -> None:
    model, folders = KOKORO.model(None), find_folders()
    cache = folders.converted(model.name, model.revision)
    engine = KokoroEngine(Context(ModelStore(folders.models).snapshot(model), cache, lambda: None))
    voice = Voice(VOICE, (f"voices/{VOICE}.bin",))
    prepared = engine.prepare(voice)
    work = count_products(engine.network)
    takes = [take for text in texts for take in engine.speak(Utterance(text, voice), prepared)]
    spoken = sum(trim_silence(take.audio, 0, 0).seconds for take in takes)
    total = work.total()
    least = sum(count / best_rate(dtype) for dtype, count in work.items())
    print(
        f"  ceiling: {total / spoken / 1e9:.1f} GFLOP for a second of speech, at "
        f"{total / least / 1e9:.0f} a second: {spoken / least:.2f}x real time; "
        f"we reach {our_speed * least / spoken:.0%}"
    )
