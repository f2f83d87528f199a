"""TADA beside its makers' package, in float32: text, modules and whole takes."""

import argparse
import sys
from pathlib import Path
from typing import Any

import torch
from comparisons import Comparisons
from makers_tada import MakersTada
from runner import break_a_layer, run, write_takes
from torch import Tensor

from stand_ins import tada as stand_in
from stand_ins.inputs import SENTENCES, recording, stored
from voicebox.engines.base import Context
from voicebox.engines.prompt_cache import samples_of
from voicebox.engines.tada.config import RATE, SAMPLES_PER_FRAME
from voicebox.engines.tada.engine import TadaEngine
from voicebox.engines.tada.speaker import TadaVoice
from voicebox.models.entries import Model
from voicebox.models.tada import TADA, aligner_for
from voicebox.nn.device import open_device
from voicebox.nn.formats import choose_format
from voicebox.nn.sampling import Randomness
from voicebox.utterance import Utterance, Voice

TEXTS = ("The ferry leaves at dawn.", "Hi!", SENTENCES["zh"])
MARKS = "Well… “It’s” (so); NO: yes — 'maybe' ,  then? why. 3.5!"


def write_recording(path: Path, seconds: int, language: str = "en") -> tuple[Voice, Tensor]:
    """The voice, and its samples as stored."""
    sample = stored(path, recording(seconds), stand_in.TRANSCRIPT)
    voice = Voice(files=aligner_for(language), recordings=(sample,))
    return voice, samples_of(path.read_bytes(), RATE)


def compare_listener(
    tally: Comparisons, engine: TadaEngine, makers: MakersTada, voice: Voice, heard: Any
) -> None:
    from tada.utils.text import normalize_text

    for text in (MARKS, *SENTENCES.values()):
        theirs = makers.encoder.tokenizer.encode(normalize_text(text), add_special_tokens=False)
        tally.equal(f"tokens of {text[:12]!r}", engine.vocabulary(text), theirs)
    tokens, likeness = heard.text_tokens[0].tolist(), engine.prepare(voice).likeness
    aligned = makers.encoder.aligner(
        heard.audio, text_tokens=heard.text_tokens, audio_length=heard.audio_len, return_logits=True
    )
    scores = engine.listener.scores(voice.files[0], tokens, heard.audio[0])
    tally.close("aligner", scores, aligned.logits[0][:, tokens])
    tally.equal("frames", torch.tensor(likeness.gaps).cumsum(0), heard.token_positions[0] - 1)
    tally.close("encoder", likeness.vectors, heard.token_values[0])


def compare_modules(tally: Comparisons, engine: TadaEngine, makers: MakersTada) -> None:
    speaker, theirs, randomness = engine.speaker, makers.model, Randomness(0)
    rows = randomness.normal(2, 200, speaker.decoder.shape.width)
    states = speaker.decoder.extend(rows, speaker.decoder.new_cache(200, sequences=2), 0)
    tally.close("backbone", states, theirs.model(inputs_embeds=rows).last_hidden_state)
    told, untold, noise = rows[:1, :1], rows[1:, :1], randomness.normal(1, 528)
    latent = theirs._solve_flow_matching(noise, told, untold, 10, 1.6, 1, "cosine", "logsnr")
    tally.close("flow head", speaker.head(rows[:, 0].contiguous(), noise[0]), latent[0])
    vectors, gaps = randomness.normal(6, 512), [3, 0, 1, 20, 7, 4]
    samples = theirs._decode_wav(vectors, torch.tensor([*gaps, gaps[-1]]))
    tally.close("decoder", engine.codec(vectors, gaps), samples[0, 0])


def compare_take(
    tally: Comparisons, engine: TadaEngine, voice: TadaVoice, utterance: Utterance, said: Any
) -> None:
    vectors, gaps = engine.sounds(utterance, voice)
    tally.equal("gaps", gaps, said.time_before[0, :-1])
    tally.close("vectors", vectors, said.acoustic_features[0, -len(vectors) :])
    tally.close(
        "samples", engine.codec(vectors, gaps)[gaps[0] * SAMPLES_PER_FRAME :], said.audio[0]
    )


@torch.inference_mode()
def check(
    tally: Comparisons, model: Model, folder: Path, sample: Path, options: argparse.Namespace
) -> None:
    language = "de" if model.size == "3B" and not options.real else None
    makers = MakersTada(folder, language)
    voice, samples = write_recording(sample, 8, language or "en")
    heard = makers.hear(samples, stand_in.TRANSCRIPT)
    texts = TEXTS[:2] if options.real or options.published else TEXTS
    takes = [makers.speak(heard, text, seed) for seed, text in enumerate(texts)]
    default = choose_format(open_device("cpu"))
    for form in dict.fromkeys([default.exact, default]):
        subject = tally.subject = f"{model.name} in {form.name}"
        engine = TadaEngine(Context(folder, Path(model.name), lambda: None), form=form)
        if options.break_a_layer:
            break_a_layer(engine.speaker.decoder)
        if form is default.exact:
            compare_listener(tally, engine, makers, voice, heard)
        compare_modules(tally, engine, makers)
        prepared = engine.prepare(voice)
        for seed, (text, said) in enumerate(zip(texts, takes, strict=True)):
            tally.subject = f"{subject}, take {seed + 1}"
            compare_take(tally, engine, prepared, Utterance(text, voice, seed=seed), said)
        del engine


@torch.inference_mode()
def record(scratch: Path) -> None:
    """One short take of each model, for tests that lack the makers' package."""
    takes = {}
    for model in TADA.models:
        stand_in.write(model, scratch / model.name)
        makers = MakersTada(scratch / model.name)
        _, samples = write_recording(scratch / "s.wav", 3)
        said = makers.speak(makers.hear(samples, stand_in.TRANSCRIPT), TEXTS[0], seed=1)
        takes[model.name] = {
            "text": TEXTS[0],
            "seed": 1,
            "every_999th_sample": [round(n, 6) for n in said.audio[0][::999].tolist()],
        }
    write_takes("tada", takes)


if __name__ == "__main__":
    sys.exit(run("tada", TADA.models, TADA.models[:1], stand_in.write, check, record))
