"""The engine on stand-in weights, without a server."""

import json
import shutil
from unittest.mock import patch

import numpy as np
import pytest
import torch

from engine_support import listed, load, spoken, table, voice_of
from luxtts_probes import RECORDED, Inputs, probe, thinned
from stand_ins import luxtts as stand_in
from stand_ins.inputs import TRANSCRIPT, recording
from support import RATE, shared, tone
from voicebox.engines.luxtts.excerpt import excerpt
from voicebox.engines.luxtts.phonemes import Phonemes
from voicebox.models.luxtts import LUXTTS
from voicebox.nn.formats import INT8

FRAMES_PER_SECOND = 93.75


@pytest.fixture(scope="module")
def engine(stand_in_models):
    return load("luxtts", stand_in_models)


def test_at_the_published_size_it_asks_for_exactly_the_listed_tensors(tmp_path):
    facts, model = shared("engines/luxtts"), LUXTTS.model(None)
    rows = table(facts / "tensors.tsv")
    expected = tuple(
        dict(listed(r for r in rows if r["file"] == f)) for f in ("model.pt", "vocos.bin")
    )
    stand_in.write_configs(tmp_path, published=True)
    assert stand_in.inventories(tmp_path) == expected
    shutil.copyfile(facts / "zipvoice_base.json", tmp_path / "config.json")
    shutil.copyfile(facts / "vocoder_config.reconstructed.yaml", tmp_path / "vocoder/config.yaml")
    assert stand_in.inventories(tmp_path) == expected
    needed = {row["file"] for row in table(facts / "files.tsv") if row["use"] == "needed"}
    assert {file for file in model.files if not file.startswith("wav2vec2/")} == needed
    assert f"`{model.repo}` @ `{model.revision}`" in (facts / "README.md").read_text()


def test_it_gives_what_the_makers_code_gave(engine, tmp_path):
    """`dev.py parity luxtts --record` writes the file."""
    ours = thinned(probe(engine, Inputs(tmp_path)))
    theirs = json.loads(RECORDED.read_bytes())["tiny"]
    assert ours == {part: pytest.approx(numbers, abs=1e-4) for part, numbers in theirs.items()}


def test_the_published_phonemes_are_those_of_the_makers_without_their_faults():
    facts = shared("engines/luxtts")
    phonemes = Phonemes(facts / "tokens.txt")
    lines = (facts / "frontend_cases.jsonl").read_text("utf-8")
    cases = {case["text"]: case["ids"] for case in map(json.loads, lines.splitlines())}
    fixture = json.loads((facts / "luxtts_fixtures.json").read_bytes())["texts"][0]
    assert phonemes(fixture["text"]) == fixture["token_ids"]
    for text in ("Hi.", "Hello there. How are you? Fine!", "Café naïve"):
        assert phonemes(text)[: len(cases[text])] == cases[text]
    assert phonemes("20") == phonemes("twenty") and not cases["123"]
    assert len(phonemes("a < b and c > d")) > 2 * len(cases["a < b and c > d"])


def test_a_take_follows_the_pace_of_its_sample_and_a_word_gets_more_time(engine, cloned):
    voice, text = engine.prepare(cloned), "The ferry to the islands leaves at dawn."

    def seconds(text, **fields):
        return len(spoken(engine, cloned, text, **fields)) / 48_000

    def usual(text):
        return len(voice.mels) / len(voice.tokens) * len(engine.phonemes(text)) / FRAMES_PER_SECOND

    assert seconds(text) == pytest.approx(usual(text), abs=0.02)
    assert seconds(text, speed=1.5) == pytest.approx(usual(text) / 1.5, abs=0.02)
    assert seconds("Hi") == pytest.approx(usual("Hi") / 0.3, abs=0.02)
    assert 1.45 < seconds("Hello there") < 1.55


@pytest.mark.skipif(INT8.for_flows is INT8.exact, reason="needs bfloat16 instructions")
def test_narrow_products_are_asked_for_and_near_to_exact_ones(engine, stand_in_models, tmp_path):
    narrow, inputs = load("luxtts", stand_in_models, form=INT8), Inputs(tmp_path)
    exact, rounded = (probe(each, inputs)["flow decoder"] for each in (engine, narrow))
    assert engine.description == "float32 on cpu"
    assert 0 < (rounded - exact).norm() / exact.norm() < 0.02


def test_a_quiet_sample_gives_the_take_of_a_louder_one(engine, tmp_path):
    samples = [(recording(3) * gain, TRANSCRIPT) for gain in (0.1, 0.6)]
    quiet, louder = (spoken(engine, voice_of(tmp_path, sample)) for sample in samples)
    assert np.std(quiet) == pytest.approx(np.std(louder), rel=0.01)


def test_a_sample_and_its_transcript_are_cut_at_one_word_in_a_pause():
    """Each word is a tone that ends softly, and a pause follows the fifth and the ninth."""
    words = "first second third fourth fifth sixth seventh eighth ninth tenth".split()
    starts = [0.45 * n + 0.4 * (n > 4) + 0.4 * (n > 8) for n in range(len(words))]
    samples, word = np.zeros(6 * RATE, np.float32), np.r_[tone(0.4), tone(0.05, level=0.1)]
    for start in starts:
        samples[round(start * RATE) :][: round(0.45 * RATE)] = word
    frames = [(round(start * 50) + 1, round(start * 50) + 14) for start in starts]
    for seconds, count in ((3, 5), (5, 9), (1.5, 3), (0.1, 1)):
        cut, kept = excerpt(torch.from_numpy(samples), words, frames, seconds)
        assert kept == words[:count]
        assert starts[count - 1] + 0.39 <= len(cut) / RATE <= starts[count] + 0.01


def test_a_long_sample_is_shortened_and_several_share_the_time(engine, tmp_path):
    def spread_evenly(samples, words):
        step = len(samples) / 480 / len(words)
        return [(round(n * step) + 1, round(n * step) + 9) for n in range(len(words))]

    word, transcript = len(engine.phonemes("monkey.")), "monkey " * 50
    samples = [
        (recording(25) * gain, transcript) for gain in np.linspace(0.9, 1, 6, dtype=np.float32)
    ]
    with patch.object(engine.recogniser, "word_frames", spread_evenly):
        for count, least, most in ((1, 5, 6.5), (3, 12, 16), (6, 11, 16)):
            voice = engine.prepare(voice_of(tmp_path, *samples[:count]))
            seconds = len(voice.mels) / FRAMES_PER_SECOND
            assert least < seconds < most
            assert voice.tokens.count(engine.phonemes("monkey.")[-1]) == min(count, 5)
            assert len(voice.tokens) / word / 2 == pytest.approx(seconds, abs=0.35 * count)
