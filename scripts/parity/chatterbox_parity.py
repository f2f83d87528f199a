"""Chatterbox beside its makers' package, in float32: text, DSP, modules and whole takes."""

import argparse
import sys
from collections.abc import Callable
from copy import deepcopy
from itertools import islice
from pathlib import Path
from unittest.mock import patch

import torch
import torch.nn.functional as F
from comparisons import Comparisons
from makers_chatterbox import Case, Detector, MakersChatterbox, Said
from runner import break_a_layer, run, write_takes
from torch import Tensor

from stand_ins import chatterbox as stand_in
from stand_ins.chatterbox import ENGINES, TURBO, write_recording
from stand_ins.inputs import AWKWARD_TEXT, SENTENCES
from voicebox.engines.base import Context
from voicebox.engines.chatterbox.engine import ChatterboxEngine, ChatterboxVoice, fewest_tokens
from voicebox.engines.chatterbox.sizes import LISTENING_RATE, RATE
from voicebox.engines.prompt_cache import samples_of
from voicebox.models.chatterbox import ChatterboxOptions
from voicebox.models.entries import Model
from voicebox.nn.device import open_device
from voicebox.nn.formats import Format, choose_format
from voicebox.nn.mel import kaldi_log_mel
from voicebox.nn.resample import sinc_resample
from voicebox.nn.sampling import Randomness
from voicebox.utterance import Utterance, Voice

TEXT = "The ferry leaves at dawn."
MARKS = "well… “it’s” – no: 3 - 2... so ; yes ,  then"
DEFAULTS = ChatterboxOptions().model_dump()
MOST_TOKENS = 60
# The share of draws that the default's narrower weights may change.
MAX_MOVED_CHANCE = 0.01


def cases_for(model: Model, thorough: bool) -> list[Case]:
    if model == TURBO:
        cases = [Case(TEXT), Case("[laugh] no", seed=2)]
    else:
        cases = [
            Case(TEXT, options=DEFAULTS),
            Case(SENTENCES["zh"], "zh", {"exaggeration": 1.2, "guidance": 0.3}, seed=2),
            Case("Ja", "de", DEFAULTS | {"guidance": 0}, seed=3),
        ]
    # Its prompt ends just short of a cache's end.
    outgrowing = Case("x-" * (55 if model == TURBO else 102), options=cases[0].options)
    return [*cases, outgrowing] if thorough else cases[:2]


def load(model: Model, folder: Path, form: Format | None = None) -> ChatterboxEngine:
    identity = Path(f"{model.name} {form and form.name}")
    return ENGINES[model](Context(folder, identity, lambda: None), form=form)


def compare_text(tally: Comparisons, engine: ChatterboxEngine, makers: MakersChatterbox) -> None:
    cases = [Case(MARKS), Case("hi"), Case("Why? ")]
    if makers.is_turbo:
        cases += [Case(AWKWARD_TEXT), Case("[clear throat] Yes [sigh], [sighing] no [laugh]")]
    else:
        # The makers' default install adds no points to Hebrew, and leaves digits in Japanese.
        cases += [Case(text, code) for code, text in SENTENCES.items() if code not in ("he", "ja")]
        cases += [Case("שָׁלוֹם", "he"), Case("電車は東京へ行きます。花とヴァイオリン。", "ja")]
    for case in cases:
        ours = engine.read(case.text, case.language)
        tally.equal(f"tokens of {case.text[:12]!r}", ours, makers.tokens(case))


def compare_listener(
    tally: Comparisons, engine: ChatterboxEngine, makers: MakersChatterbox, sample: Path
) -> None:
    import torchaudio

    samples = samples_of(sample.read_bytes(), RATE)
    narrow = torchaudio.transforms.Resample(RATE, LISTENING_RATE)(samples)
    tally.close("resampler", sinc_resample(samples, RATE, LISTENING_RATE), narrow)
    banks = torchaudio.compliance.kaldi.fbank(narrow[None], num_mel_bins=80)
    tally.close("Kaldi's mels", kaldi_log_mel(narrow, 80).T, banks)
    tokenizer, theirs = engine.network.listener.tokenizer, makers.model.s3gen.tokenizer
    mels = theirs.log_mel_spectrogram(narrow)
    tally.close("tokenizer's mels", tokenizer.features(narrow), mels)
    states = theirs.encoder(mels[None], torch.tensor([mels.shape[1]]))[0][0]
    tally.close("tokenizer", tokenizer.states(narrow), states)
    for length in (9000, 36_000, 39_000, 50_000):  # The last stretch is kept, or not.
        vector = makers.model.ve.embeds_from_wavs([narrow[-length:].numpy()], LISTENING_RATE)[0]
        ours = engine.network.listener.voice_encoder(narrow[-length:])
        tally.close(f"voice encoder on {length} samples", ours, torch.from_numpy(vector))


def compare_voice(tally: Comparisons, voice: ChatterboxVoice, makers: MakersChatterbox) -> None:
    ours, t3, flow = voice.likeness, makers.model.conds.t3, makers.model.conds.gen
    tally.close("voice vector", ours.vector, t3.speaker_emb[0])
    tally.equal("recording's tokens for T3", ours.t3_tokens, t3.cond_prompt_speech_tokens[0])
    tally.close("CAM++", ours.timbre, F.normalize(flow["embedding"])[0])
    tally.equal("recording's tokens for the flow", ours.flow_tokens, flow["prompt_token"][0].long())
    tally.close("recording's mels", ours.mels, flow["prompt_feat"][0])


def t3_logits(engine: ChatterboxEngine, makers: MakersChatterbox) -> tuple[Tensor, Tensor]:
    t3, theirs = engine.network.t3, makers.model.t3
    rows = Randomness(0).normal(2, 300, t3.decoder.shape.width)
    states = theirs.tfmr(inputs_embeds=rows).last_hidden_state
    if makers.is_turbo:
        rows = rows + theirs.tfmr.wpe.weight[:300]
    ours = t3.logits(t3.decoder.extend(rows, t3.decoder.new_cache(300, sequences=2), 0))
    return ours, theirs.speech_head(states).flatten(0, 1)


def compare_modules(tally: Comparisons, engine: ChatterboxEngine, makers: MakersChatterbox) -> None:
    s3gen, flow, hift = engine.network.s3gen, makers.model.s3gen.flow, makers.model.s3gen.mel2wav
    tally.close("T3", *t3_logits(engine, makers))
    torch.manual_seed(0)
    tokens = torch.randint(6561, (1, 37))
    states, _ = flow.encoder(flow.input_embedding(tokens), torch.tensor([37]))
    tally.close("conformer", s3gen.conformer(tokens[0]), flow.encoder_proj(states)[0])
    x, mu, cond = torch.randn(3, 2, 80, 51)
    colour, times = torch.randn(2, 80), (torch.tensor([time] * 2) for time in (0.25, 0.5))
    velocity = flow.decoder.estimator(
        x, torch.ones(2, 1, 51), mu, next(times), colour, cond, *times
    )
    inputs = torch.cat([x, mu, colour[..., None].expand_as(x), cond], dim=1).mT.contiguous()
    tally.close("estimator", s3gen.estimator(inputs, 0.25, 0.5), velocity.mT)
    mels = x[0].T.contiguous()
    tally.close("pitch", s3gen.vocoder.pitch(mels), pitch := hift.f0_predictor(x[:1])[0])
    torch.manual_seed(1)
    samples, source = hift.inference(x[:1])
    tally.close("source", s3gen.vocoder.source(pitch, Randomness(1)), source[0, 0])
    tally.close("vocoder", s3gen.vocoder.shape(mels, source[0, 0]), samples[0])


def compare_take(
    tally: Comparisons,
    engine: ChatterboxEngine,
    voice: ChatterboxVoice,
    case: Case,
    said: Said,
    is_exact: bool,
) -> Tensor:
    randomness = Randomness(case.seed)
    utterance = Utterance(case.text, Voice(), case.language, case.seed, options=case.options)
    t3, logits = engine.network.t3, []

    def noting(states: Tensor, score: Callable[[Tensor], Tensor] = t3.logits) -> Tensor:
        logits.append(score(states))
        return logits[-1]

    with patch.object(t3, "logits", noting):
        drawn = list(islice(engine.tokens(utterance, voice, randomness), MOST_TOKENS + 1))
    tokens = drawn[:MOST_TOKENS]
    # Without guidance, the makers give the second sequence the text too.
    read = 2 if case.options.get("guidance") else 1
    if is_exact:
        tally.close("logits", torch.stack(logits)[:, :read], said.logits[:, :read])
    closed = torch.tensor([*tokens, *engine.VARIANT.closing_tokens])
    tally.equal("tokens", closed, said.tokens)
    tally.close(
        "mels", engine.network.s3gen.mels(closed, voice.likeness, deepcopy(randomness)), said.mels
    )
    audio = engine.render(tokens, voice, randomness)
    tally.close("samples", torch.from_numpy(audio.samples), said.unmarked[: len(said.samples)])
    marked = torch.from_numpy(engine.watermark(audio).samples)
    tally.close("watermarked samples", marked, said.samples)
    return marked


def compare_sampling(
    tally: Comparisons, engine: ChatterboxEngine, voice: ChatterboxVoice, makers: MakersChatterbox
) -> None:
    """The same few tokens are likely at every step, so the penalty and the cut-offs decide."""
    t3, case = engine.network.t3, Case(TEXT, options=DEFAULTS)
    scores = 4 * Randomness(0).normal(t3.SPEECH_TOKENS)
    with makers.model.t3.speech_head.register_forward_hook(lambda _, __, out: out.copy_(scores)):
        theirs = makers.observe(case, MOST_TOKENS, MOST_TOKENS).tokens[:MOST_TOKENS]
    with patch.object(t3, "logits", return_value=scores[None]):
        ours = t3.tokens(voice.memorised, [1], DEFAULTS, Randomness(case.seed), MOST_TOKENS)
        tally.equal("sampling", list(islice(ours, MOST_TOKENS)), theirs)


def compare_chances(tally: Comparisons, engine: ChatterboxEngine, makers: MakersChatterbox) -> None:
    """Weights that were published in float32 are rounded, so a rare take goes another way."""
    ours, theirs = (logits.softmax(dim=1) for logits in t3_logits(engine, makers))
    moved = float((ours - theirs).abs().sum(dim=1).max() / 2)
    tally.note("T3's chances", moved < MAX_MOVED_CHANCE, f"at most {moved:.2%} moved")


@torch.inference_mode()
def check(
    tally: Comparisons, model: Model, folder: Path, sample: Path, options: argparse.Namespace
) -> None:
    is_tiny = not (options.real or options.published)
    makers = MakersChatterbox(folder, stand_in.sizes_of(model, not is_tiny), model == TURBO)
    voice, cases = write_recording(sample, seconds=16), cases_for(model, is_tiny)
    makers.model.prepare_conditionals(sample)
    takes = [makers.observe(case, fewest_tokens(case.text), MOST_TOKENS) for case in cases]

    default, detect = choose_format(open_device("cpu")), Detector()
    engine = load(model, folder, default.exact)
    if options.break_a_layer:
        break_a_layer(engine.network.t3.decoder)
    tally.subject, prepared = model.name, engine.prepare(voice)
    compare_text(tally, engine, makers)
    compare_listener(tally, engine, makers, sample)
    compare_voice(tally, prepared, makers)
    compare_modules(tally, engine, makers)
    compare_sampling(tally, engine, prepared, makers)
    for form in dict.fromkeys([default.exact, default]):
        subject = tally.subject = f"{model.name} in {form.name}"
        if form is not default.exact:
            del engine
            compare_chances(tally, engine := load(model, folder, form), makers)
            prepared = engine.prepare(voice)
        for number, (case, said) in enumerate(zip(cases, takes, strict=True), start=1):
            tally.subject = f"{subject}, take {number}"
            marked = compare_take(tally, engine, prepared, case, said, form is default.exact)
            found, bare = detect(marked.numpy()), detect(said.unmarked.numpy())
            tally.note("detector", bare < 0.5 < found, f"{found:.2f}, and {bare:.2f} unmarked")


@torch.inference_mode()
def record(scratch: Path) -> None:
    """One short take of each model, for tests that lack the makers' package."""
    takes = {}
    for model in ENGINES:
        stand_in.write(model, folder := scratch / model.name)
        makers = MakersChatterbox(folder, stand_in.TINY, model == TURBO)
        write_recording(scratch / "sample.wav", seconds=6)
        makers.model.prepare_conditionals(scratch / "sample.wav")
        case = cases_for(model, thorough=False)[1]
        said = makers.observe(case, fewest_tokens(case.text), most=1000)
        takes[model.name] = vars(case) | {
            "marks": MARKS,
            "tokens_of_marks": makers.tokens(Case(MARKS)),
            "every_499th_last_logit": [round(n, 5) for n in said.logits[-1, 0, ::499].tolist()],
            "every_499th_sample": [round(n, 6) for n in said.samples[::499].tolist()],
        }
    write_takes("chatterbox", takes)


if __name__ == "__main__":
    sys.exit(run("chatterbox", list(ENGINES), list(ENGINES), stand_in.write, check, record))
