"""The shared decoder beside transformers, on real language models, at each precision."""

import argparse
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
import torch.nn.functional as F
import transformers
from comparisons import Comparisons
from torch import Tensor

from voicebox.engines.checkpoint import Checkpoint
from voicebox.nn import formats
from voicebox.nn.architecture import GPT2, LLAMA, Architecture
from voicebox.nn.continuation import Continuation
from voicebox.nn.decoder import Decoder
from voicebox.nn.device import open_device
from voicebox.nn.placement import Placement
from voicebox.nn.sampling import Randomness, Sampler
from voicebox.nn.weights import Weights

MODELS = ("openai-community/gpt2", "HuggingFaceTB/SmolLM2-135M-Instruct")
TOKENS, PROMPT_TOKENS, NEW_TOKENS = 768, 16, 48
# How far each may move the perplexity from that of transformers in float32.
FORMATS = {
    formats.PACKED_FLOAT32: 1e-4,
    formats.MIXED: 1e-3,
    formats.BFLOAT16: 0.02,
    formats.INT8: 0.02,
}
SAMPLER = Sampler(temperature=0.9, top_k=50, top_p=0.9, repetition_penalty=1.05)


@dataclass
class LanguageModel:
    """Our decoder, between a checkpoint's own embeddings."""

    continuation: Continuation
    words: Tensor
    places: Tensor | None
    floats: torch.dtype

    def logits(self, tokens: Tensor, start: int) -> Tensor:
        rows = self.words[tokens]
        rows = rows if self.places is None else rows + self.places[start : start + len(rows)]
        step = self.continuation.step if start else self.continuation.start
        return F.linear(step(rows.to(self.floats))[0].float(), self.words)


def load(name: str, config: Any, form: formats.Format) -> LanguageModel:
    width, heads = config.hidden_size, config.num_attention_heads
    layers, size = config.num_hidden_layers, width // heads
    placement, places = Placement(open_device("cpu"), lambda: None), None
    with Checkpoint(Path(transformers.utils.cached_file(name, "model.safetensors"))) as file:
        if config.model_type == "gpt2":
            weights, context = Weights(file, form), config.n_positions
            epsilon = config.layer_norm_epsilon
            shape = Architecture(GPT2, layers, width, 4 * width, heads, heads, size, epsilon)
            words = weights.stored("wte.weight", config.vocab_size, width)
            places = weights.stored("wpe.weight", context, width)
            for n in range(layers):
                weights.ignore(f"h.{n}.attn.bias", 1, 1, context, context)
        else:
            weights = Weights(file, form) / "model"
            shape = Architecture(
                LLAMA, layers, width, config.intermediate_size, heads, config.num_key_value_heads,
                size, config.rms_norm_eps, config.rope_parameters["rope_theta"],
            )  # fmt: skip
            words = weights.stored("embed_tokens.weight", config.vocab_size, width)
        decoder = Decoder(weights, shape, placement)
    return LanguageModel(Continuation(decoder, placement), words.float(), places, form.floats)


def stepwise_logits(model: LanguageModel, tokens: Tensor) -> Tensor:
    """A prompt, and then a token at a time, as an engine runs it."""
    steps = [model.logits(tokens[:PROMPT_TOKENS], 0)]
    steps += [model.logits(tokens[n : n + 1], n) for n in range(PROMPT_TOKENS, len(tokens) - 1)]
    return torch.stack(steps)


def continued(model: LanguageModel, prompt: Tensor) -> Tensor:
    tokens, start, randomness = prompt, 0, Randomness(0)
    for _ in range(NEW_TOKENS):
        logits = model.logits(tokens[start:], start)
        used = torch.zeros(len(logits), dtype=torch.bool).index_fill_(0, tokens, True)
        chosen = SAMPLER.choose(logits, randomness.draw(1, len(logits))[0], used)
        tokens, start = torch.cat([tokens, chosen]), len(tokens)
    return tokens


@torch.inference_mode()
def check(tally: Comparisons, name: str, text: str) -> None:
    reference = transformers.AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32).eval()
    tokens = torch.tensor(transformers.AutoTokenizer.from_pretrained(name).encode(text)[:TOKENS])
    expected = reference(tokens[None]).logits[0, PROMPT_TOKENS - 1 : -1]
    answers = tokens[PROMPT_TOKENS:]
    theirs = float(F.cross_entropy(expected, answers).exp())
    torch.manual_seed(0)
    prompt, choices = tokens[:PROMPT_TOKENS], vars(SAMPLER) | {"do_sample": True}
    sampled = reference.generate(prompt[None], max_new_tokens=NEW_TOKENS, **choices)[0]
    for form, allowed in FORMATS.items():
        tally.subject = f"{name} in {form.name}"
        model = load(name, reference.config, form)
        logits = stepwise_logits(model, tokens)
        ours = float(F.cross_entropy(logits, answers).exp())
        tally.note(
            "perplexity", abs(ours / theirs - 1) <= allowed, f"{ours:.3f} against {theirs:.3f}"
        )
        if form is formats.PACKED_FLOAT32:
            tally.close("logits", logits, expected)
            tally.equal("sampled tokens", continued(model, prompt)[: len(sampled)], sampled)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("text", type=Path, help=f"a file; its first {TOKENS} tokens are scored")
    text, tally = parser.parse_args().text.read_text("utf-8-sig"), Comparisons()
    transformers.logging.set_verbosity_error()
    for name in MODELS:
        check(tally, name, " ".join(text.split()))
    return tally.conclude("decoder")


if __name__ == "__main__":
    sys.exit(main())
