"""Fetches single files from a Hugging Face hub.

`huggingface_hub` reports and can be stopped only every 10 MB, starts again after an interruption
and checks no digest, so this speaks the hub's two requests itself.
"""

import asyncio
import hashlib
import os
import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import httpx

from voicebox.errors import DownloadFailed, storage_fault

DEFAULT_ENDPOINT = "https://huggingface.co"
STALL_SECONDS = 60
CONNECT_SECONDS = 10
# The waits after each attempt in a row that brought nothing.
RETRY_SECONDS = (0.5, 1, 2)
LONGEST_RETRY_AFTER_SECONDS = 30
PASSING_STATUSES = (429, 500, 502, 503, 504)
# The hub tags a large file with its SHA-256, and a small one with its id in git.
SHA256, GIT_ID = re.compile(r"[0-9a-f]{64}"), re.compile(r"[0-9a-f]{40}")

T = TypeVar("T")


@dataclass(frozen=True)
class RemoteFile:
    name: str
    url: str
    size: int  # 0 if the hub does not say.
    digest: str | None


class FileFailed(DownloadFailed):
    """The hub works, but does not deliver this file."""

    def __init__(self, message: str, name: str) -> None:
        super().__init__(message)
        self.name = name


class HubBusy(DownloadFailed):
    def __init__(self, message: str, retry_after: str) -> None:
        self.wait_seconds = int(retry_after) if retry_after.isdecimal() else 0
        when = f"in {self.wait_seconds} s" if self.wait_seconds else "later"
        super().__init__(f"{message}; try again {when}")


def connect() -> httpx.AsyncClient:
    """It blocks while it reads the certificates."""
    stall_seconds = float(os.environ.get("HF_HUB_DOWNLOAD_TIMEOUT") or STALL_SECONDS)
    return httpx.AsyncClient(
        base_url=os.environ.get("HF_ENDPOINT") or DEFAULT_ENDPOINT,
        headers={"Accept-Encoding": "identity"},
        timeout=httpx.Timeout(stall_seconds, connect=CONNECT_SECONDS),
        follow_redirects=True,
    )


def held_bytes(partial: Path) -> int:
    return partial.stat().st_size if partial.exists() else 0


async def describe(client: httpx.AsyncClient, url: str, name: str) -> RemoteFile:
    return await _persistently(lambda: _describe(client, url, name))


async def fetch(
    client: httpx.AsyncClient, remote: RemoteFile, partial: Path, report: Callable[[int], None]
) -> None:
    """Completes and verifies `partial`, reporting how many bytes it holds."""
    # What an earlier run left may be the damaged part, so then there is a second try, from nothing.
    for _ in range(2 if held_bytes(partial) else 1):
        await _persistently(
            lambda: _transfer(client, remote, partial, report), lambda: held_bytes(partial)
        )
        if await asyncio.to_thread(_is_intact, remote, partial):
            return
        partial.unlink()
    raise FileFailed(f"{remote.name} arrived damaged: its size or checksum is wrong", remote.name)


def cause_of(error: Exception) -> str:
    if isinstance(error, httpx.TimeoutException):
        return "the hub stopped answering"
    if isinstance(error, httpx.ConnectError):
        return f"the hub cannot be reached ({error})"
    if isinstance(error, OSError):
        return storage_fault(error)
    return str(error) or type(error).__name__


async def _persistently(
    attempt: Callable[[], Awaitable[T]], progress: Callable[[], int] = lambda: 0
) -> T:
    """Outlasts a busy hub and dropped connections. A stall or no network fails at once."""
    waits, furthest = list(RETRY_SECONDS), progress()
    while True:
        try:
            return await attempt()
        except HubBusy as busy:
            if not waits or busy.wait_seconds > LONGEST_RETRY_AFTER_SECONDS:
                raise
            await asyncio.sleep(max(waits.pop(0), busy.wait_seconds))
        except (httpx.ReadError, httpx.RemoteProtocolError) as error:
            if progress() > furthest:
                waits, furthest = list(RETRY_SECONDS), progress()
            if not waits:
                raise DownloadFailed("the connection keeps being cut short") from error
            await asyncio.sleep(waits.pop(0))


async def _describe(client: httpx.AsyncClient, url: str, name: str) -> RemoteFile:
    response = await client.head(url, follow_redirects=False)
    # A large file redirects to storage, whose own ETag is not the digest of its content.
    for _ in range(client.max_redirects):
        if response.next_request is None or "x-linked-size" in response.headers:
            break
        response = await client.send(response.next_request, follow_redirects=False)
    _check(response, name)
    headers = response.headers
    size = int(headers.get("x-linked-size") or headers.get("content-length") or 0)
    tag = (headers.get("x-linked-etag") or headers.get("etag", "")).removeprefix("W/").strip('"')
    # A plain web server's tag may look like git's by chance.
    is_digest = SHA256.fullmatch(tag) or (GIT_ID.fullmatch(tag) and "x-repo-commit" in headers)
    return RemoteFile(name, url, size, tag if is_digest else None)


async def _transfer(
    client: httpx.AsyncClient, remote: RemoteFile, partial: Path, report: Callable[[int], None]
) -> None:
    held = held_bytes(partial)
    if 0 < remote.size <= held:
        return
    headers = {"Range": f"bytes={held}-"} if held and remote.size else {}
    async with client.stream("GET", remote.url, headers=headers) as response:
        _check(response, remote.name)
        resumed = response.status_code == httpx.codes.PARTIAL_CONTENT
        with partial.open("ab" if resumed else "wb") as file:
            async for chunk in response.aiter_bytes():
                await asyncio.to_thread(file.write, chunk)
                if 0 < remote.size < file.tell():
                    return
                report(file.tell())
    if held_bytes(partial) < remote.size:
        raise httpx.ReadError("The response ended early")


def _is_intact(remote: RemoteFile, partial: Path) -> bool:
    size = held_bytes(partial)
    is_git = GIT_ID.fullmatch(remote.digest or "")
    start = hashlib.sha1(b"blob %d\0" % size) if is_git else hashlib.sha256()
    with partial.open("r+b") as file:
        os.fsync(file.fileno())
        digest = hashlib.file_digest(file, lambda: start).hexdigest()
    return size > 0 and remote.size in (0, size) and remote.digest in (None, digest)


def _check(response: httpx.Response, name: str) -> None:
    answer = f"the hub answered {response.status_code} {response.reason_phrase} for {name}"
    if response.status_code in PASSING_STATUSES:
        raise HubBusy(answer, response.headers.get("retry-after", ""))
    if response.is_error:
        raise FileFailed(answer, name)
    if response.is_success and response.headers.get("content-type", "").startswith("text/html"):
        raise DownloadFailed(
            f"a web page came in place of {name}; check HF_ENDPOINT, or sign in to the network"
        )
