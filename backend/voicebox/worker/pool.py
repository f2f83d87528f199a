"""The loaded models, each in a process of its own so that one crash costs one model."""

import asyncio
import logging
import time
from collections import defaultdict
from pathlib import Path

from voicebox.worker.client import Worker

log = logging.getLogger(__name__)


class Workers:
    def __init__(self) -> None:
        self._by_model: dict[str, Worker] = {}
        self._loading = defaultdict[str, asyncio.Lock](asyncio.Lock)

    def is_loaded(self, model: str) -> bool:
        return model in self._by_model and self._by_model[model].alive

    async def get(self, model: str, module: str, model_folder: Path, cache_folder: Path) -> Worker:
        async with self._loading[model]:
            if not self.is_loaded(model):
                started = time.monotonic()
                worker = await Worker.start()
                try:
                    description = await worker.load(module, model_folder, cache_folder)
                except BaseException:
                    await worker.stop()
                    raise
                self._by_model[model] = worker
                log.info("Loaded %s (%s) in %.1f s", model, description, time.monotonic() - started)
            return self._by_model[model]

    async def close(self) -> None:
        while self._by_model:
            await self._by_model.popitem()[1].stop()
