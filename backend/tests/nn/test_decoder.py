"""`dev.py parity decoder` compares it with transformers. These need no reference."""

from dataclasses import replace

import pytest
import torch

from simulated_device import SimulatedDevice
from stand_ins.tensors import Invented
from voicebox.nn import formats
from voicebox.nn.architecture import GPT2, LLAMA, MIMI, QWEN3, Architecture
from voicebox.nn.continuation import SMALLEST_CAPACITY, Continuation
from voicebox.nn.decoder import Decoder
from voicebox.nn.device import open_device
from voicebox.nn.placement import Placement
from voicebox.nn.precision import MIXED, native_precisions
from voicebox.nn.sampling import Randomness, Sampler
from voicebox.nn.weights import Weights

SHAPE = Architecture(QWEN3, 2, 64, 96, heads=4, kv_heads=2, head_size=16, norm_epsilon=1e-6)
ROWS = torch.randn(SMALLEST_CAPACITY + 4, 64, generator=torch.Generator().manual_seed(0))
CPU = open_device("cpu")


def build(shape, form=formats.FLOAT32, device=CPU):
    placement = Placement(device, lambda: None)
    return Decoder(Weights(Invented(), form), shape, placement), placement


def at_once(shape, form=formats.FLOAT32, rows=ROWS):
    decoder, _ = build(shape, form)
    return decoder.extend(rows.to(form.floats), decoder.new_cache(len(rows)), 0).float()


@pytest.mark.parametrize("has_graphs", [False, True])
@pytest.mark.parametrize("family", [QWEN3, LLAMA, GPT2, MIMI], ids="qwen3 llama gpt2 mimi".split())
def test_steps_equal_one_pass_even_as_the_cache_grows(family, has_graphs):
    shape = replace(SHAPE, family=family, rope_theta=0 if family is GPT2 else 1e4)
    device = SimulatedDevice(10**8, 0) if has_graphs else CPU
    continuation, rows = Continuation(*build(shape, device=device)), device.put(ROWS)
    continuation.start(rows.flip(0))  # What an earlier request left must not be seen.
    states = [continuation.start(rows[:-8]), *map(continuation.step, rows[-8:].split(1))]
    torch.testing.assert_close(torch.cat(states).cpu(), at_once(shape)[-9:], atol=1e-4, rtol=0)
    assert not has_graphs or device.replays == 8


@pytest.mark.parametrize("has_graphs", [False, True])
def test_sequences_share_a_memorised_opening_and_nothing_else(has_graphs):
    shape = replace(SHAPE, rope_theta=1e4)
    device = SimulatedDevice(10**8, 0) if has_graphs else CPU
    continuation = Continuation(*build(shape, device=device), sequences=2)
    opening, rests = ROWS[:250], torch.stack([ROWS[250:], ROWS[:10]])
    rows, memorised = device.put(rests), continuation.memorise(device.put(opening))
    states = [continuation.start(rows[:, :3], memorised)]
    states += (continuation.step(row.contiguous()) for row in rows[:, 3:].split(1, dim=1))
    alone = torch.stack([at_once(shape, rows=torch.cat([opening, rest]))[-8:] for rest in rests])
    torch.testing.assert_close(torch.cat(states, dim=1).cpu(), alone, atol=1e-4, rtol=0)


def test_a_row_sees_exactly_its_window():
    shape, changed = replace(SHAPE, layers=1, window=5), ROWS.clone()
    changed[10] += 1
    differs = (at_once(shape) != at_once(shape, rows=changed)).any(dim=1)
    assert differs.nonzero().flatten().tolist() == [10, 11, 12, 13, 14]


@pytest.mark.parametrize(
    ("asked", "error"), [("float32", 1e-6), ("mixed", 1e-3), ("int8", 0.03), (None, 1e-3)]
)
def test_each_format_is_near_to_plain_float32(monkeypatch, asked, error):
    monkeypatch.setenv("VOICEBOX_PRECISION", asked or "")
    if asked and MIXED not in native_precisions():
        pytest.skip("needs a processor that runs every precision")
    form, exact = formats.choose_format(CPU), at_once(SHAPE)
    assert form.name == asked or (asked is None and form is not formats.INT8)
    assert (at_once(SHAPE, form) - exact).norm() / exact.norm() < error


@pytest.mark.parametrize("top_p", [1, 0.6])
def test_a_choice_is_that_of_torch_multinomial_for_the_same_seed(top_p):
    sampler, used = Sampler(0.9, 20, top_p, repetition_penalty=1.5), ROWS[0] > 0
    for seed, logits in enumerate(ROWS[:200]):
        scores = (logits * 1.5 ** (-logits.sign() * used)) / 0.9
        ranked = scores.sort(descending=True).values[:20]
        kept = int((ranked.softmax(0).cumsum(0) < top_p).sum()) + 1
        chances = scores.masked_fill(scores < ranked[:kept][-1], -torch.inf).softmax(0)
        expected = chances.multinomial(1, generator=torch.Generator().manual_seed(seed))
        assert sampler.choose(logits, Randomness(seed).draw(1, 64)[0], used) == expected


@pytest.mark.parametrize(
    ("sampler", "chosen"),
    [
        (Sampler(1, min_p=0.3), {0, 1}),
        (Sampler(1, min_p=0.3, repetition_penalty=9), {1, 2}),
        (Sampler(1, top_k=2, repetition_penalty=9), {1, 2}),
        (Sampler(1, top_k=2, repetition_penalty=9, penalises_last=True), {0, 1}),
    ],
)
def test_the_cut_offs_come_after_the_penalty_unless_it_is_last(sampler, chosen):
    logits, used = torch.tensor([4, 3, 2.5, 0]), torch.tensor([True, False, False, False])
    assert {int(sampler.choose(logits, row, used)) for row in Randomness(0).draw(300, 4)} == chosen
