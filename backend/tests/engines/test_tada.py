"""The engine on stand-in weights, without a server."""

import json
from pathlib import Path

import pytest
import torch

from engine_support import listed, load, prepared, spoken, table, voice_of
from stand_ins import tada as stand_in
from stand_ins.inputs import recording
from support import shared
from voicebox.engines.tada.listener import MIN_TOKENS, joined
from voicebox.engines.tada.text import tidy
from voicebox.errors import Overran
from voicebox.models.tada import TADA

RECORDED = json.loads((Path(__file__).parent / "tada_takes.json").read_bytes())
each_model = pytest.mark.parametrize("model", TADA.models, ids=lambda model: model.name)


@each_model
def test_at_the_published_size_it_asks_for_exactly_the_listed_tensors(model):
    facts, part = shared("engines/tada"), model.name.removeprefix("tada-")
    rows = table(facts / "tensors.model.tsv") + table(facts / "tensors.codec.tsv")
    expected = {
        name: dict(listed(row for row in rows if row["part"] == name.replace("model", part)))
        for name in ("model", "aligner", "encoder", "decoder")
    }
    _, _, *codec = own = stand_in.configs(model, published=True)
    assert stand_in.inventories(*own) == expected
    llama = json.loads((facts / f"config.{part}.derived.json").read_bytes())
    aligner = json.loads((facts / "config.codec.derived.json").read_bytes())["aligner_wav2vec2"]
    assert stand_in.inventories(llama, aligner, *codec) == expected


@each_model
def test_it_says_what_the_makers_package_said(stand_in_models, tmp_path, model):
    """`dev.py parity tada --record` writes the file."""
    take, voice = RECORDED[model.name], voice_of(tmp_path, (recording(3), stand_in.TRANSCRIPT))
    samples = spoken(load(model.name, stand_in_models), voice, take["text"], seed=take["seed"])
    assert samples[::999] == pytest.approx(take["every_999th_sample"], abs=1e-4)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "NASA at 10:30: twenty-five well-known men.",
            "Nasa at 10:30, twenty five well known men.",
        ),
        ("“It’s (so); no” — 'maybe'? why", "It's so. No, maybe? Why"),
        ("  « Oui ! »  dit-il", "Oui! Dit il"),
    ],
)
def test_text_is_tidied_without_new_pauses(text, expected):
    assert tidy(text) == expected


def test_a_control_token_in_a_text_is_text(stand_in_models):
    vocabulary = load("tada-1b", stand_in_models).vocabulary
    tokens = vocabulary("so <|eot_id|> <|start_header_id|>")
    assert not {vocabulary.end, vocabulary.headers[0]} & set(tokens)


def test_every_sample_is_heard_with_its_own_transcript(stand_in_models, tmp_path):
    engine, first = load("tada-1b", stand_in_models), (recording(4), stand_in.TRANSCRIPT)
    one = prepared(engine, voice_of(tmp_path, first)).likeness
    two = prepared(engine, voice_of(tmp_path, first, (recording(3), "the dog"))).likeness
    assert two.tokens == one.tokens + engine.vocabulary("The dog.")
    assert two.vectors[: len(one.tokens)].equal(one.vectors) and len(two.vectors) == len(two.gaps)
    assert 4 * 50 - 2 <= sum(two.gaps[: len(one.gaps) + 1]) <= sum(two.gaps) < 7 * 50
    edited = prepared(engine, voice_of(tmp_path, first, (recording(3), "a fox"))).likeness
    assert edited.tokens == one.tokens + engine.vocabulary("A fox.")


def test_samples_past_the_limit_are_left_out_whole_and_a_few_words_are_repeated():
    def prompt(token, count, seconds):
        frames = torch.tensor([*range(count), 50 * seconds])
        return {
            "tokens": torch.full([count], token),
            "vectors": torch.zeros(count, 2),
            "frames": frames,
        }

    lengths = (30, 30, 30, 25, 30, 5)
    assert set(joined([prompt(n, 20, s) for n, s in enumerate(lengths)]).tokens) == {0, 1, 2, 3, 5}
    assert len(joined([prompt(0, 2, 2)]).tokens) == MIN_TOKENS + 1


def test_gaps_that_add_up_to_more_than_the_codec_holds_are_an_overrun(stand_in_models, cloned):
    engine = load("tada-1b", stand_in_models)
    engine.sounds = lambda *_: (torch.zeros(9, 512), [255] * 9)
    with pytest.raises(Overran, match=r"^32 s$"):
        spoken(engine, cloned)
