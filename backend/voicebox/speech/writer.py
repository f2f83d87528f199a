"""Asks a language model, a slice at a time, in turn with the requests for speech."""

import asyncio
from contextlib import aclosing

from voicebox.chatting import Chat, Reply
from voicebox.models.entries import Model
from voicebox.models.llms import DEFAULT_LLM, MODULE
from voicebox.speech.pipeline import Pipeline


class Writer:
    def __init__(self, pipeline: Pipeline) -> None:
        self._pipeline = pipeline
        self.usual = DEFAULT_LLM  # The last that was used.
        # A model holds one unfinished reply.
        self._writing = asyncio.Lock()

    async def ask(self, model: Model, chat: Chat) -> Reply:
        pipeline = self._pipeline
        await pipeline.downloads.ensure(model, model.files)
        loadable, reply = pipeline.loadable(model, MODULE, uses_gpu=True), None
        async with self._writing, aclosing(pipeline.turns.slices(live=True)) as slices:
            await pipeline.workers.load(loadable)
            while reply is None:
                seconds = await anext(slices)
                async with pipeline.workers.use(loadable) as worker:
                    reply = await worker.chat(chat, seconds)
        self.usual = model
        return reply
