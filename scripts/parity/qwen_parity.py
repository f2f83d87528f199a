"""Qwen3-TTS beside its makers' package, in float32: DSP, prompts, modules and whole takes."""

import argparse
import sys
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F
from comparisons import Comparisons
from makers_qwen import Case, MakersQwen, Said
from runner import break_a_layer, run, write_takes
from torch import Tensor

from stand_ins import inputs
from stand_ins import qwen as stand_in
from stand_ins.inputs import AWKWARD_TEXT, TRANSCRIPT
from voicebox.engines.base import Context
from voicebox.engines.prompt_cache import samples_of
from voicebox.engines.qwen.engine import PAUSE_SECONDS, QwenEngine
from voicebox.engines.qwen.prompt import LANGUAGE_NAMES
from voicebox.models.entries import Model
from voicebox.models.qwen import QWEN, QWEN_CUSTOM_VOICE
from voicebox.nn.device import open_device
from voicebox.nn.formats import choose_format
from voicebox.utterance import Recording, Utterance, Voice

MODELS = QWEN.models + QWEN_CUSTOM_VOICE.models
TEXT = "The ferry leaves at dawn."
RATE = 24_000
# Past the vocoder's window, and within the 300 frames that the makers decode at once.
VOCODER_FRAMES = 90


def cases_for(model: Model, thorough: bool) -> list[Case]:
    if model.only_designs:
        return [Case(TEXT, instruct="A calm, low voice."), Case("Hallo.", "de", instruct="Hell.")]
    if model in QWEN.models:
        # The second outlasts the recording's frames, so its end is fed a token to each new one.
        return [
            Case(TEXT, transcript=TRANSCRIPT),
            Case(f"{AWKWARD_TEXT} " * 3 + TEXT, "ja", transcript=TRANSCRIPT, seed=2),
        ]
    cases = [Case(TEXT, preset="Ryan", instruct="Whisper."), Case("你好。", "zh", "Eric")]
    # The first one's prompt ends just short of the talker's smallest cache.
    more = [Case("x" * 240, preset="Aiden", seed=3)]
    voices = zip(LANGUAGE_NAMES, 2 * QWEN_CUSTOM_VOICE.presets, strict=False)
    more += [Case(TEXT, language, preset.voice_id) for language, preset in voices]
    return cases + more * thorough


def compare_encoders(
    tally: Comparisons, engine: QwenEngine, makers: MakersQwen, samples: Tensor
) -> None:
    from qwen_tts.core.models.modeling_qwen3_tts import mel_spectrogram

    assert engine.network.encoders
    (mimi, speaker), theirs = engine.network.encoders, makers.codec.encoder
    mels = mel_spectrogram(samples[None], 1024, 128, engine.rate, 256, 1024, 0, 12_000)[0]
    tally.close("log-mels", speaker.features(samples), mels)
    vector = makers.model.extract_speaker_embedding(samples.numpy(), engine.rate)
    tally.close("speaker encoder", speaker(samples), vector)
    states = theirs.encoder_transformer(theirs.encoder(samples[None, None]).mT)[0]
    tally.close("Mimi", mimi.latents(samples), theirs.downsample(states.mT)[0].T)


def compare_modules(tally: Comparisons, engine: QwenEngine, makers: MakersQwen) -> None:
    for text in (TEXT, AWKWARD_TEXT):
        tally.equal("tokens", engine.prompter.tokens(text), makers.tokenizer.encode(text))
    talker, theirs = engine.network.talker, makers.model.talker
    torch.manual_seed(0)
    pairs = (("talker", talker, theirs), ("predictor", talker.predictor, theirs.code_predictor))
    for name, part, other in pairs:
        rows = torch.randn(16, part.decoder.shape.width)
        states = part.decoder.extend(rows, part.decoder.new_cache(len(rows)), 0)
        tally.close(name, states, other.model(inputs_embeds=rows[None]).last_hidden_state[0])
    frames = torch.randint(2048, (VOCODER_FRAMES, 16))
    vocoder, past = engine.network.vocoder, engine.network.vocoder.resume(None)
    samples = torch.cat([vocoder.decode(batch, past) for batch in frames.split(7)])
    tally.close("vocoder", samples, makers.codec.decoder(frames.T[None])[0, 0])


def compare_take(
    tally: Comparisons, engine: QwenEngine, voice: Voice, case: Case, said: Said, max_frames: int
) -> None:
    prepared, talker = engine.prepare(voice), engine.network.talker
    instruct = case.instruct if case.preset else None
    prompt = engine.prompt(Utterance(case.text, voice, case.language, instruct=instruct), prepared)
    opening, trailing = talker.embed(prompt)
    tally.close("prompt", opening, said.opening)
    # Both repeat their last row for ever.
    steps = torch.arange(max(len(trailing), len(said.trailing)))
    fed = [rows[steps.clamp(max=len(rows) - 1)] for rows in (trailing, said.trailing)]
    tally.close("text fed later", *fed)
    frames = list(islice(talker.frames(prompt, case.seed), max_frames))
    tally.equal("codes", torch.stack(frames), said.frames)
    parts = [take.audio.samples for take in engine.render(iter(frames), prepared)]
    samples = torch.from_numpy(np.concatenate(parts))
    # They cut the recording off by a ratio in floating point, which can leave its last sample.
    spare = 1 if len(said.samples) == len(samples) + 1 else 0
    tally.close("samples", samples, said.samples[spare:])


@torch.inference_mode()
def check(
    tally: Comparisons, model: Model, folder: Path, sample: Path, options: argparse.Namespace
) -> None:
    makers, is_tiny = MakersQwen(folder), not (options.real or options.published)
    max_frames = 60 if is_tiny else 30
    cases = cases_for(model, is_tiny)
    stored, paused = write_recording(sample, seconds=12)  # Longer than Mimi's unused window.
    likeness = makers.likeness(paused, TRANSCRIPT) if cases[0].transcript else None
    takes = [makers.observe(case, likeness, max_frames) for case in cases]

    tally.subject = f"{model.name}, the makers' twice"
    again = makers.observe(cases[0], likeness, max_frames)
    tally.equal("codes", again.frames, takes[0].frames)
    tally.close("samples", again.samples, takes[0].samples)

    default = choose_format(open_device("cpu"))
    for form in dict.fromkeys([default.exact, default]):
        subject = tally.subject = f"{model.name} in {form.name}"
        engine = QwenEngine(Context(folder, Path(subject), lambda: None), form=form)
        if options.break_a_layer:
            break_a_layer(engine.network.talker.decoder)
        if likeness:
            compare_encoders(tally, engine, makers, paused)
            tally.equal("recording's codes", engine.encode(stored)["frames"], likeness[0].ref_code)
        compare_modules(tally, engine, makers)
        for number, (case, said) in enumerate(zip(cases, takes, strict=True), start=1):
            tally.subject = f"{subject}, take {number}"
            recordings = (Recording(str(sample), TRANSCRIPT),) if likeness else ()
            description = None if case.preset else case.instruct
            voice = Voice(case.preset, recordings=recordings, description=description)
            if not model.follows_instructions:
                case = replace(case, instruct=None)
            compare_take(tally, engine, voice, case, said, max_frames)
        del engine


def record(scratch: Path) -> None:
    """One short take of each kind of model, for tests that lack the makers' package."""
    takes = {}
    for model in (
        QWEN.model("0.6B"),
        QWEN.model(None, designed=True),
        QWEN_CUSTOM_VOICE.model(None),
    ):
        stand_in.write(model, scratch / model.name)
        makers, case = MakersQwen(scratch / model.name), cases_for(model, thorough=False)[0]
        _, paused = write_recording(scratch / "sample.wav", seconds=3)
        likeness = case.transcript and makers.likeness(paused, case.transcript)
        samples = makers.speak(case, likeness, max_frames=20)[::999].tolist()
        takes[model.name] = vars(case) | {
            "tokens": makers.tokenizer.encode(AWKWARD_TEXT),
            "every_999th_sample": [round(sample, 6) for sample in samples],
        }
    write_takes("qwen", takes)


def write_recording(path: Path, seconds: int) -> tuple[Tensor, Tensor]:
    """Its samples as stored, and with the pause that the engine adds."""
    inputs.stored(path, inputs.recording(seconds))
    stored = samples_of(path.read_bytes(), RATE)
    return stored, F.pad(stored, (0, round(PAUSE_SECONDS * RATE)))


if __name__ == "__main__":
    smaller = [model for model in MODELS if model.size == "0.6B"]
    sys.exit(run("qwen", MODELS, smaller, stand_in.write, check, record))
