"""The language model beside transformers: on a tiny Qwen3 in each layout, and on SmolLM2."""

import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch
import transformers
from comparisons import Comparisons

from stand_ins import chat as stand_in
from stand_ins.small_chat import SMALL_CHAT_MODEL
from voicebox.chatting import Chat
from voicebox.engines.base import Context
from voicebox.engines.chat.engine import TOP_K, TOP_P, ChatModel
from voicebox.folders import find_folders
from voicebox.models.llms import LLMS
from voicebox.models.store import ModelStore
from voicebox.nn.formats import PACKED_FLOAT32

# Longer than one part of a prompt.
SYSTEM = "You answer travellers' questions about the ferry, which leaves at dawn. " * 12
CHAT = Chat(
    "Tell me about the crossing, café and all.", SYSTEM, [["Is it far?", "No."]], 64, seed=3
)
# Not the engine's own constant, which is under test.
THINKLESS = "<think>\n\n</think>\n\n"


def messages(chat: Chat) -> list[dict[str, str]]:
    turns = [("system", chat.system or "")]
    for said, answer in chat.examples:
        turns += [("user", said), ("assistant", answer)]
    return [{"role": role, "content": text} for role, text in [*turns, ("user", chat.prompt)]]


def their_reply(reference: Any, tokenizer: Any, prompt: list[int], chat: Chat) -> str:
    torch.manual_seed(chat.seed)
    sampling = {"temperature": chat.temperature, "top_k": TOP_K, "top_p": TOP_P, "do_sample": True}
    tokens = reference.generate(
        torch.tensor([prompt]),
        max_new_tokens=chat.max_tokens,
        eos_token_id=tokenizer.convert_tokens_to_ids(["<|im_end|>", "<|endoftext|>"]),
        **(sampling if chat.temperature else {}),
    )
    return str(tokenizer.decode(tokens[0, len(prompt) :], skip_special_tokens=True).strip())


def check(tally: Comparisons, folder: Path, template: str, cue: str) -> None:
    reference = transformers.AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32)
    tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_file=str(folder / "tokenizer.json"))
    text = tokenizer.apply_chat_template(
        messages(CHAT), chat_template=template, add_generation_prompt=True, tokenize=False
    )
    prompt, context = tokenizer.encode(text + cue), Context(folder, folder, lambda: None)
    model = ChatModel(context, PACKED_FLOAT32)
    tally.equal("prompt", model.chatml.preamble(CHAT) + model.chatml.question(CHAT), prompt)
    for name, chat in (("greedy", CHAT), ("sampled", replace(CHAT, temperature=0.9))):
        started, theirs = time.perf_counter(), their_reply(reference, tokenizer, prompt, chat)
        their_seconds, ours = time.perf_counter() - started, model.chat(chat, 600)
        tally.note(name, bool(ours and ours.text == theirs != ""), ascii(theirs[:60]))
        if name == "greedy":
            default, started = ChatModel(context), time.perf_counter()
            ours, ratio = default.chat(chat, 600), their_seconds / (time.perf_counter() - started)
            is_same = bool(ours and ours.text == theirs)
            tally.note(f"greedy in {default.description}", is_same, f"{ratio:.1f} times as fast")


def main() -> int:
    transformers.logging.set_verbosity_error()
    tally, real = Comparisons(), ModelStore(find_folders().models).snapshot(SMALL_CHAT_MODEL)
    # Qwen3's is the same ChatML, with an empty thought after it when thinking is off.
    template = transformers.AutoTokenizer.from_pretrained(SMALL_CHAT_MODEL.repo).chat_template
    for model in LLMS.values():
        with tempfile.TemporaryDirectory() as folder:
            tally.subject = f"a stand-in for {model.name}"
            stand_in.write(model, Path(folder))
            check(tally, Path(folder), template, THINKLESS)
    tally.subject = SMALL_CHAT_MODEL.name
    check(tally, real, template, "")
    return tally.conclude("chat")


if __name__ == "__main__":
    sys.exit(main())
