"""The two engines on stand-in weights, without a server."""

import json
import math
import shutil
import unicodedata
from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors.torch import load_file, save_file
from tokenizers import Tokenizer

from engine_support import folder_of, listed, load, spoken, table
from stand_ins import chatterbox as stand_in
from stand_ins.chatterbox import ENGINES, MULTILINGUAL, TURBO, write_recording
from stand_ins.inputs import SENTENCES
from support import RATE, shared, tone
from voicebox.engines.chatterbox import multilingual
from voicebox.engines.chatterbox.engine import FEWEST_TOKENS
from voicebox.engines.chatterbox.languages import CANGJIE_FILE, Respeller
from voicebox.engines.chatterbox.t3 import END, START
from voicebox.errors import Overran
from voicebox.models.chatterbox import CHATTERBOX, CHATTERBOX_TURBO
from voicebox.nn.formats import FLOAT32
from voicebox.nn.sampling import Randomness
from voicebox.utterance import Audio, Utterance, Voice

RECORDED = json.loads((Path(__file__).parent / "chatterbox_takes.json").read_bytes())
each_model = pytest.mark.parametrize("model", ENGINES, ids=lambda model: model.name)


def safetensors_size(inventory):
    """The format puts counters, which are wider, first, and pads its header to eight bytes."""
    header, end = {}, 0
    for name, shape in sorted(inventory.items(), key=lambda item: (bool(item[1]), item[0])):
        start, end = end, end + (4 * math.prod(shape) if shape else 8)
        kind = "F32" if shape else "I64"
        header[name] = {"dtype": kind, "shape": shape, "data_offsets": [start, end]}
    return 8 + math.ceil(len(json.dumps(header, separators=",:")) / 8) * 8 + end


@each_model
def test_at_the_published_size_it_asks_for_exactly_the_published_tensors(model):
    facts, repo = shared("engines/chatterbox"), model.repo.partition("/")[2]
    tensors = table(facts / "tensors.tsv")
    sizes = {row["file"]: row["bytes"] for row in table(facts / "files.tsv") if row["repo"] == repo}
    for file, inventory in stand_in.inventories(model, published=True).items():
        stem = Path(file).stem
        owners = {stem, "s3gen*"} if stem.startswith("s3gen") else {stem}
        assert inventory == dict(listed(row for row in tensors if row["file"] in owners))
        if stem == "s3gen":  # The copy in safetensors lacks a buffer that the .pt file has.
            del inventory["tokenizer.window"]
        assert safetensors_size(inventory) == int(sizes[f"{stem}.safetensors"])
    assert set(model.files) <= set(sizes)
    assert f"`{model.repo}` @ `{model.revision}`" in (facts / "README.md").read_text()


def test_that_size_is_the_size_of_a_written_file(stand_in_models):
    for file, inventory in stand_in.inventories(TURBO, published=False).items():
        written = folder_of(TURBO.name, stand_in_models) / file
        assert written.stat().st_size == safetensors_size(inventory)


@each_model
def test_it_says_what_the_makers_package_said_with_their_watermark(
    stand_in_models, tmp_path, model
):
    """`dev.py parity chatterbox --record` writes the file."""
    take, engine = RECORDED[model.name], load(model.name, stand_in_models, form=FLOAT32)
    assert engine.read(take["marks"], "en") == take["tokens_of_marks"]
    voice = write_recording(tmp_path / "sample.wav", seconds=6)
    t3, score, logits = engine.network.t3, engine.network.t3.logits, []
    t3.logits = lambda states: logits.append(score(states)) or logits[-1]
    fields = {name: take[name] for name in ("text", "language", "options", "seed")}
    samples = spoken(engine, voice, **fields)
    assert logits[-1][0, ::499].tolist() == pytest.approx(take["every_499th_last_logit"], abs=1e-3)
    assert samples[::499] == pytest.approx(take["every_499th_sample"], abs=1e-4)


def test_the_published_vocabulary_has_all_that_each_language_needs(tmp_path):
    vocabulary = shared("engines/chatterbox") / multilingual.VOCABULARY_FILE
    shutil.copy(vocabulary, tmp_path)
    (tmp_path / CANGJIE_FILE).write_text(json.dumps(stand_in.CANGJIE))
    read, names = multilingual.reader(tmp_path), Tokenizer.from_file(str(vocabulary))
    assert set(SENTENCES) == set(CHATTERBOX.languages)
    for language, text in SENTENCES.items():
        first, *rest = map(names.id_to_token, read(text, language))
        assert first == f"[{language}]" and "[UNK]" not in rest, language
    assert names.id_to_token(multilingual.TEXT_START) == "[START]"


@pytest.mark.parametrize(
    ("language", "text", "expected"),
    [
        ("zh", "火车 出发", "[cj_f][cj_.][cj_k][cj_q][cj_.] [cj_u][cj_u][cj_.][cj_v][cj_.]"),
        ("zh", "钟，后", "[cj_c][cj_s][cj_h][cj_1][cj_.] , [cj_u][cj_u][cj_1][cj_.]"),
        ("en", "Say 火", "say [cj_f][cj_.]"),
        ("ja", "私は花を3本、Amazonで1,200円", "わたしは はなをさんぼん、amazonでせんにひゃくえん"),
        ("ja", "東京へ ﾊﾞｽ", "とうきょうへ バス"),
        ("ko", "한 글", "한 글"),
        ("he", "שלום עוּלם 5", "שָׁלוֹם עוּלם 5"),
        ("ru", "Замо́к", "замо́к"),
        ("de", "[music] [fr] Ö", "(music) (fr) ö"),
    ],
)  # fmt: skip
def test_a_script_is_respelled(stand_in_models, language, text, expected):
    respell = Respeller(folder_of(MULTILINGUAL.name, stand_in_models))
    assert respell(text, language) == unicodedata.normalize("NFKD", expected)


def test_turbos_tags_are_single_tokens_and_its_control_token_is_text(stand_in_models):
    published = json.loads((shared("engines/chatterbox") / "turbo_added_tokens.json").read_bytes())
    assert {f"[{tag}]" for tag in CHATTERBOX_TURBO.sound_tags} == set(published)
    read = load(TURBO.name, stand_in_models).read
    own = json.loads((folder_of(TURBO.name, stand_in_models) / "added_tokens.json").read_bytes())
    assert {tag: read(tag, "en")[0] for tag in published} == own
    assert len(read(stand_in.END_OF_TEXT, "en")) > 10


@each_model
def test_a_take_that_never_ends_stops_at_a_cap_set_by_its_text(tmp_path, cloned, model):
    stand_in.write(model, folder_of(model.name, tmp_path), ends=False)
    engine = load(model.name, tmp_path)
    for text, seconds in (("Hi", 2), ("It is 1987.", 8), ("[laugh] Hi", 6)):
        with pytest.raises(Overran, match=f"^{seconds} s$"):
            spoken(engine, cloned, text)


def test_a_take_has_only_speech_tokens_and_cannot_end_before_its_words(tmp_path, cloned):
    stand_in.write(TURBO, folder := folder_of(TURBO.name, tmp_path))
    tensors = {k: t.clone() for k, t in load_file(folder / "t3_turbo_v1.safetensors").items()}
    tensors["speech_head.bias"][[START, END]] = torch.tensor([200.0, 100.0])
    save_file(tensors, folder / "t3_turbo_v1.safetensors")
    engine = load(TURBO.name, tmp_path)
    for text, count in (("A", 4), ("word " * 20, 40), ("[clear throat] Well, yes.", 4)):
        with torch.inference_mode():
            utterance, voice = Utterance(text, cloned), engine.prepare(cloned)
            tokens = list(engine.tokens(utterance, voice, Randomness(0)))
        assert len(tokens) == count and max(tokens) < START


def test_the_shortest_take_at_the_highest_speed_is_marked_after_it_is_stretched(
    stand_in_models, cloned
):
    engine = load(MULTILINGUAL.name, stand_in_models)
    engine.tokens, mark, marked = lambda *_: iter([1] * FEWEST_TOKENS), engine.watermark, []
    engine.watermark = lambda audio: marked.append(len(audio.samples)) or mark(audio)
    assert [len(spoken(engine, cloned, "A", speed=speed)) for speed in (1, 4)] == [2880, 720]
    assert marked == [2880, 720]


def test_trailing_noise_goes_unless_a_tag_may_have_asked_for_it(stand_in_models, cloned):
    engine, hiss = load(TURBO.name, stand_in_models), Randomness(0).normal(2 * RATE).numpy() / 200
    engine.tokens = lambda *_: iter([1])
    engine.render = lambda *_: Audio(np.concatenate([tone(1), hiss]), RATE)
    assert len(spoken(engine, cloned, "Well.")) == 1.5 * RATE
    assert len(spoken(engine, cloned, "Well. [sigh]")) == 3 * RATE


@each_model
def test_short_samples_are_joined_and_every_one_counts(stand_in_models, tmp_path, model):
    engine = load(model.name, stand_in_models)
    recordings = [write_recording(tmp_path / f"{n}.wav", n).recordings[0] for n in (3, 4, 20, 5)]
    two, three, four = (
        engine.prepare(Voice(recordings=tuple(recordings[:count]))).likeness for count in (2, 3, 4)
    )
    assert (len(two.flow_tokens), len(two.mels)) == (74 + 99, 2 * (74 + 99))
    assert (len(four.flow_tokens), len(four.mels)) == (250, 500)
    assert len(four.t3_tokens) == (375 if model == TURBO else 150)
    assert four.mels.equal(three.mels) and four.t3_tokens[:150].equal(two.t3_tokens[:150])
    assert not (four.vector.equal(three.vector) or four.timbre.equal(three.timbre))
