"""The loaded models, each in a process of its own: a crash costs one, and unloading frees all."""

import asyncio
import logging
import time
from collections import defaultdict
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from voicebox.errors import NoRoom
from voicebox.settings import Limits
from voicebox.worker.client import Worker
from voicebox.worker.devices import CPU, Choice, built_for, choose_device
from voicebox.worker.room import Machine, available_mb, usual_room_mb

IDLE_POLL_SECONDS = 1

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Loadable:
    name: str
    module: str
    model_folder: Path
    cache_folder: Path
    memory_mb: int
    uses_gpu: bool = False


@dataclass
class Resident:
    model: Loadable
    worker: Worker
    device: str
    gpu_mb: float
    last_used: float = field(default_factory=time.monotonic)


class Workers:
    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._residents: dict[str, Resident] = {}
        # Whoever holds one of these never waits for `_loading`, whose holder may wait for them.
        self._in_use = defaultdict[str, asyncio.Lock](asyncio.Lock)
        self._loading = asyncio.Lock()
        self._idle_watch: asyncio.Task[None] | None = None
        self._choosing: asyncio.Task[Choice] | None = None

    def device_choice(self) -> asyncio.Task[Choice]:
        """The first call starts the trials."""
        limits = self._limits
        self._choosing = self._choosing or asyncio.create_task(
            choose_device(limits.device, built_for(), limits.stall_seconds)
        )
        return self._choosing

    def device_so_far(self) -> Choice:
        choosing = self.device_choice()
        return choosing.result() if choosing.done() else Choice(None, "The GPU is being tried")

    async def machine(self) -> Machine:
        choice = await asyncio.shield(self.device_choice())
        return Machine(choice.gpu is not None, self._limits.model_memory_mb or usual_room_mb())

    def is_loaded(self, name: str) -> bool:
        return name in self._residents and self._residents[name].worker.alive

    @property
    def gpu_mb(self) -> float:
        """What the loaded models took when they were loaded."""
        return sum(resident.gpu_mb for resident in self._loaded())

    @asynccontextmanager
    async def use(self, model: Loadable) -> AsyncIterator[Worker]:
        """Nothing unloads the model until the block ends."""
        while True:
            async with self._in_use[model.name]:
                if self.is_loaded(model.name):
                    resident = self._residents[model.name]
                    try:
                        yield resident.worker
                    finally:
                        resident.last_used = time.monotonic()
                    return
            await self.load(model)

    async def load(self, model: Loadable) -> None:
        async with self._loading:
            if self.is_loaded(model.name):
                return
            device = CPU
            if model.uses_gpu:
                device = (await asyncio.shield(self.device_choice())).torch_name()
            await self._make_room(model, device)
            try:
                await self._start(model, device)
            except NoRoom:
                # The catalogue's figure is for the usual precision. This one needs more.
                if not (others := self._loaded()):
                    raise
                for other in others:
                    await self.unload(other.model.name, f"to make room for {model.name}")
                await self._start(model, device)
            if self._limits.idle_seconds and not self._idle_watch:
                self._idle_watch = asyncio.create_task(self._unload_idle())

    async def unload(self, name: str, reason: str) -> None:
        """After the chunk that it is speaking."""
        async with self._in_use[name]:
            if self.is_loaded(name):
                await self._residents.pop(name).worker.stop()
                log.info("Unloaded %s %s", name, reason)

    async def aclose(self) -> None:
        if self._idle_watch:
            self._idle_watch.cancel()
        if self._choosing and self._choosing.cancel():
            await asyncio.wait([self._choosing])
        while self._residents:
            await self._residents.popitem()[1].worker.stop()

    async def _start(self, model: Loadable, device: str) -> None:
        started, worker = time.monotonic(), await Worker.start(self._limits.stall_seconds)
        try:
            folders, free = (model.model_folder, model.cache_folder), self._free_mb()
            machine: dict[str, Any] = {"device": device, "free_memory_mb": free}
            manner, gpu_mb = await worker.load(model.module, *folders, **machine)
        except BaseException:
            await worker.stop()
            raise
        self._residents[model.name] = Resident(model, worker, device, gpu_mb)
        log.info("Loaded %s (%s) in %.1f s", model.name, manner, time.monotonic() - started)

    def _loaded(self) -> list[Resident]:
        """The least recently used first."""
        alive = (resident for resident in self._residents.values() if resident.worker.alive)
        return sorted(alive, key=lambda resident: resident.last_used)

    async def _make_room(self, model: Loadable, device: str) -> None:
        """A GPU holds one model at a time: a second would have to stream its weights."""
        reason = f"to make room for {model.name}"
        for resident in self._loaded():
            if resident.device == device != CPU:
                await self.unload(resident.model.name, reason)
        while (loaded := self._loaded()) and model.memory_mb > self._free_mb():
            await self.unload(loaded[0].model.name, reason)

    def _free_mb(self) -> int:
        if not (budget := self._limits.model_memory_mb):
            return available_mb()
        taken = sum(resident.model.memory_mb for resident in self._loaded())
        return min(available_mb(), budget - taken)

    async def _unload_idle(self) -> None:
        seconds = self._limits.idle_seconds
        while True:
            await asyncio.sleep(IDLE_POLL_SECONDS)
            for resident in self._loaded():
                name, idle = resident.model.name, time.monotonic() - resident.last_used
                if idle >= seconds and not self._in_use[name].locked():
                    await self.unload(name, f"after {seconds} s without use")
