import time
from collections.abc import Generator, Iterator

import torch
from torch import Tensor

from voicebox.chatting import Chat, Reply
from voicebox.engines.base import Context
from voicebox.engines.chat.chatml import ChatMl
from voicebox.engines.chat.network import Config, Network
from voicebox.engines.checkpoint import Checkpoint, model_file
from voicebox.engines.config_file import read_config_file
from voicebox.engines.unfinished import Unfinished
from voicebox.errors import TooLarge
from voicebox.nn.continuation import Continuation
from voicebox.nn.device import open_device
from voicebox.nn.formats import Format, choose_format
from voicebox.nn.placement import Placement
from voicebox.nn.sampling import Randomness, Sampler
from voicebox.nn.weights import Weights

# Qwen3's own top-k, and the top-p that Voicebox 0.5.0 gave it.
TOP_K, TOP_P = 20, 0.9
COLDEST = 1e-3
PROMPT_ROWS = 128
WORKING_BYTES = 600 * 2**20
# The cache of a longer chat is not kept for the next.
KEPT_TOKENS = 2048


class ChatModel:
    def __init__(self, context: Context, form: Format | None = None) -> None:
        folder, device = context.model_folder, open_device(context.device)
        self._context, self._format = context, form or choose_format(device)
        self._config = read_config_file(folder / "config.json", Config)
        self.chatml = ChatMl(folder / "tokenizer.json")
        self._placement = Placement(device, context.check_cancelled)
        with Checkpoint(model_file(folder)) as file:
            file.leave_out("lm_head.")  # Some sizes hold a second copy of the embeddings.
            size = self._format.bytes_per_weight * file.count("model.")
            self._bytes = device.left_in_ram(size) + WORKING_BYTES
            context.require_memory(self._bytes)
            self._network = Network(self._config, Weights(file, self._format), self._placement)
        self.description = self._placement.describe(self._format.name)
        self._continuation = Continuation(self._network.decoder, self._placement)
        self._remembered: tuple[list[int], Tensor] | None = None
        self._unfinished = Unfinished[Iterator[Reply | None]]()

    def chat(self, chat: Chat, seconds: float) -> Reply | None:
        deadline = time.monotonic() + seconds
        steps = self._unfinished.take(chat) or self._placement.persist(lambda: self._steps(chat))
        while not (reply := next(steps)):
            if time.monotonic() > deadline:
                self._unfinished.put(chat, steps)
                break
        return reply

    @torch.inference_mode()
    def _steps(self, chat: Chat) -> Iterator[Reply | None]:
        """None after each step of the work, and then the reply."""
        preamble, question = self.chatml.preamble(chat), self.chatml.question(chat)
        self._check_room(length := len(preamble) + len(question) + chat.max_tokens)
        sequence, network = self._continuation, self._network
        if length > KEPT_TOKENS and self._placement.device.is_processor:
            sequence = Continuation(network.decoder, self._placement)
        memory = None
        if self._remembered and self._remembered[0] == preamble:
            memory = self._remembered[1]
        elif preamble:
            yield from self._read(sequence, preamble, None)
            memory = sequence.remember()
            self._remembered = (preamble, memory) if len(preamble) <= KEPT_TOKENS else None
        state = yield from self._read(sequence, question, memory)
        sampler, randomness = Sampler(chat.temperature, TOP_K, TOP_P), Randomness(chat.seed)
        tokens: list[int] = []
        while len(tokens) < chat.max_tokens:
            logits = network.logits(state).cpu()
            if chat.temperature < COLDEST:
                token = int(logits.argmax())
            else:
                token = int(sampler.choose(logits, randomness.draw(1, len(logits))[0]))
            if token in self.chatml.endings:
                break
            tokens.append(token)
            yield None
            state = sequence.step(network.embed([token]))
        yield Reply(self.chatml.text(tokens), len(tokens) == chat.max_tokens)

    def _read(
        self, sequence: Continuation, tokens: list[int], memory: Tensor | None
    ) -> Generator[None, None, Tensor]:
        state = sequence.start(self._network.embed(tokens[:PROMPT_ROWS]), memory)
        for start in range(PROMPT_ROWS, len(tokens), PROMPT_ROWS):
            yield None
            state = sequence.extend(self._network.embed(tokens[start : start + PROMPT_ROWS]))
        return state

    def _check_room(self, tokens: int) -> None:
        if tokens > (limit := self._config.max_position_embeddings):
            raise TooLarge(
                f"With its reply the prompt takes {tokens:,} tokens, of {limit:,} at most"
            )
        if self._placement.device.is_processor and tokens > KEPT_TOKENS:
            shape = self._network.decoder.shape
            row = 2 * shape.layers * shape.kv_heads * shape.head_size * self._format.floats.itemsize
            # A cache doubles as it grows, and for a moment the old one is there too.
            self._context.require_memory(self._bytes + 3 * tokens * row)


ENGINE = ChatModel
