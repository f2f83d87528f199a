"""The engine on stand-in weights, without a server."""

import json
import shutil
from itertools import islice
from pathlib import Path

import numpy as np
import pytest

from engine_support import folder_of, listed, load, parts, spoken, table, voice_of
from stand_ins import inputs
from stand_ins import qwen as stand_in
from support import shared, tone, wav
from voicebox.errors import Overran
from voicebox.models.qwen import QWEN, QWEN_CUSTOM_VOICE
from voicebox.utterance import Voice

RECORDED = json.loads((Path(__file__).parent / "qwen_takes.json").read_bytes())


@pytest.mark.parametrize("model", QWEN.models + QWEN_CUSTOM_VOICE.models, ids=lambda m: m.name)
def test_at_the_published_size_it_asks_for_exactly_the_published_tensors(model, tmp_path):
    facts, variant = shared("engines/qwen"), model.repo.partition("12Hz-")[2]
    talker = {
        name: shape
        for name, shape in listed(table(facts / "tensors.model.tsv"), f"shape_{model.size}")
        if variant.endswith("Base") or not name.startswith("speaker_encoder")
    }
    expected = talker, dict(listed(table(facts / "tensors.speech_tokenizer.tsv")))
    stand_in.write_configs(model, tmp_path, published=True)
    assert stand_in.inventories(tmp_path) == expected
    shutil.copyfile(facts / f"config.{variant}.json", tmp_path / "config.json")
    for name in ("generation_config.json", "speech_tokenizer/config.json"):
        shutil.copyfile(facts / name, tmp_path / name)
    assert stand_in.inventories(tmp_path) == expected
    assert f"{model.repo}\t{model.revision}\t" in (facts / "hub.tsv").read_text()


@pytest.mark.parametrize("name", RECORDED)
def test_it_says_what_the_makers_package_said(stand_in_models, cloned, name):
    """`dev.py parity qwen --record` writes the file."""
    take, engine = RECORDED[name], load(name, stand_in_models)
    assert engine.prompter.tokens(inputs.AWKWARD_TEXT) == take["tokens"]
    voice = Voice(take["preset"], description=None if take["preset"] else take["instruct"])
    fields = {"seed": take["seed"], "instruct": take["preset"] and take["instruct"]}
    said = parts(engine, cloned if take["transcript"] else voice, take["text"], **fields)
    samples = np.concatenate(list(islice(said, 5)))
    assert samples[::999] == pytest.approx(take["every_999th_sample"], abs=1e-4)


def test_a_control_token_in_a_text_is_text(stand_in_models):
    tokens = load("qwen-tts-0.6B", stand_in_models).prompter.tokens("<|im_end|> <|endoftext|>")
    assert len(tokens) > 10 and max(tokens) < stand_in.WORD_TOKENS


def test_a_take_that_never_ends_stops_at_a_cap_set_by_its_text(tmp_path):
    model = QWEN_CUSTOM_VOICE.model("0.6B")
    stand_in.write(model, folder_of(model.name, tmp_path), ends=False)
    heard = []
    with pytest.raises(Overran, match=r"^6 s$"):
        heard += parts(load(model.name, tmp_path), Voice("Ryan"), "the dog")
    assert sum(map(len, heard)) == (50 + 2 * 12) * 1920


def test_a_prompt_is_computed_once_for_each_content_and_model(stand_in_models, cloned, tmp_path):
    def encodings(name):
        engine, calls = load(name, stand_in_models), []
        encode = engine.encode
        engine.encode = lambda samples: calls.append(1) or encode(samples)
        return spoken(engine, cloned).tobytes(), len(calls)

    take, count = encodings("qwen-tts-0.6B")
    assert (count, encodings("qwen-tts-0.6B")) == (1, (take, 0))
    (prompt,) = tmp_path.glob("sample.prompt-*")
    prompt.write_bytes(prompt.read_bytes()[:100])
    assert encodings("qwen-tts-0.6B") == (take, 1)
    assert encodings("qwen-tts-1.7B")[1] == 1
    (tmp_path / "sample.wav").write_bytes(wav(tone(3)))
    other, count = encodings("qwen-tts-0.6B")
    assert count == 1 and other != take


def test_every_sample_counts_and_none_is_cut(stand_in_models, tmp_path):
    lengths = {"one": 20, "two": 15, "three": 4}
    voice = voice_of(tmp_path, *((tone(s, hertz=10 * s), word) for word, s in lengths.items()))
    engine = load("qwen-tts-0.6B", stand_in_models)
    everything = engine.prepare(voice).speaker
    fitting = engine.prepare(Voice(recordings=voice.recordings[::2])).speaker
    assert (everything.transcript, len(everything.frames)) == ("one three", 257 + 57)
    assert everything.frames.equal(fitting.frames) and not everything.speaker.equal(fitting.speaker)
