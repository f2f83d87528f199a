"""How fast Kokoro would be if it did only its matrix products, at the processor's best rate."""

import math
import time
from collections import Counter
from collections.abc import Sequence
from typing import Any

import torch
from sides import VOICE
from torch.utils._python_dispatch import TorchDispatchMode

from voicebox.audio.edit import trim_silence
from voicebox.engines.base import Context
from voicebox.engines.kokoro.engine import KokoroEngine
from voicebox.folders import find_folders
from voicebox.models.kokoro import KOKORO
from voicebox.models.store import ModelStore
from voicebox.nn.tiled_conv import packed_product
from voicebox.utterance import Utterance, Voice

# The LSTMs and attention, which do about 2% of the products, are not counted.
PRODUCTS = {"bmm", "mm", "matmul", "_linear_pointwise", "qlinear_pointwise"}
ROWS, WIDTH, TRIES = 4096, 512, 30


class ProductCounter(TorchDispatchMode):
    def __init__(self) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self.operations: Counter[torch.dtype] = Counter()

    def __torch_dispatch__(self, call: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        result = call(*args, **kwargs or {})
        if call.overloadpacket.__name__ in PRODUCTS:
            self.operations[args[0].dtype] += 2 * result.numel() * args[0].shape[-1]
        return result


def best_rate(dtype: torch.dtype) -> float:
    """Operations a second. For int8 it is inferred: a vector holds twice as many as of bfloat16."""
    if dtype == torch.uint8:
        has_bfloat16 = torch.cpu.get_capabilities().get("avx512_bf16")
        return 2 * best_rate(torch.bfloat16) if has_bfloat16 else 4 * best_rate(torch.float32)
    product = packed_product(torch.randn(WIDTH, WIDTH, dtype=dtype))
    x, least = torch.randn(ROWS, WIDTH, dtype=dtype), math.inf
    for _ in range(TRIES):
        started = time.perf_counter()
        product(x)
        least = min(least, time.perf_counter() - started)
    return 2 * ROWS * WIDTH**2 / least


def report_ceiling(texts: Sequence[str], our_speed: float) -> None:
    model, folders = KOKORO.model(None), find_folders()
    cache = folders.converted(model.name, model.revision)
    engine = KokoroEngine(Context(ModelStore(folders.models).snapshot(model), cache, lambda: None))
    voice = Voice(VOICE, (f"voices/{VOICE}.bin",))
    prepared = engine.prepare(voice)
    with ProductCounter() as counter:
        takes = [take for text in texts for take in engine.speak(Utterance(text, voice), prepared)]
    spoken = sum(trim_silence(take.audio, 0, 0).seconds for take in takes)
    work, total = counter.operations, counter.operations.total()
    least = sum(count / best_rate(dtype) for dtype, count in work.items())
    print(
        f"  ceiling: {total / spoken / 1e9:.1f} GFLOP for a second of speech, at "
        f"{total / least / 1e9:.0f} a second: {spoken / least:.2f}x real time; "
        f"we reach {our_speed * least / spoken:.0%}"
    )
