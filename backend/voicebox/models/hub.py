"""Fetches single files from a Hugging Face hub.

`huggingface_hub` reports and can be stopped only every 10 MB, starts again after an interruption
and checks no digest, so this speaks the hub's two requests itself.
"""

import asyncio
import hashlib
import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

import httpx

from voicebox.errors import DownloadFailed
from voicebox.models.entries import Model

DEFAULT_ENDPOINT = "https://huggingface.co"
STALL_SECONDS = 60
CONNECT_SECONDS = 10
SHA256 = re.compile(r"[0-9a-f]{64}")


@dataclass(frozen=True)
class RemoteFile:
    name: str
    url: str
    size: int  # 0 if the hub does not say.
    sha256: str | None


def connect() -> httpx.AsyncClient:
    stall_seconds = float(os.environ.get("HF_HUB_DOWNLOAD_TIMEOUT") or STALL_SECONDS)
    return httpx.AsyncClient(
        base_url=os.environ.get("HF_ENDPOINT") or DEFAULT_ENDPOINT,
        headers={"Accept-Encoding": "identity"},
        timeout=httpx.Timeout(stall_seconds, connect=CONNECT_SECONDS),
        follow_redirects=True,
    )


async def describe(client: httpx.AsyncClient, model: Model, name: str) -> RemoteFile:
    url = f"{model.repo}/resolve/{model.revision}/{quote(name)}"
    response = await client.head(url, follow_redirects=False)
    # A large file redirects to storage, whose own ETag is not the digest of its content.
    for _ in range(client.max_redirects):
        if response.next_request is None or "x-linked-size" in response.headers:
            break
        response = await client.send(response.next_request, follow_redirects=False)
    _check_status(response, name)
    headers = response.headers
    size = int(headers.get("x-linked-size") or headers.get("content-length") or 0)
    tag = (headers.get("x-linked-etag") or headers.get("etag", "")).strip('"')
    return RemoteFile(name, url, size, tag if SHA256.fullmatch(tag) else None)


async def fetch(
    client: httpx.AsyncClient, remote: RemoteFile, partial: Path, report: Callable[[int], None]
) -> None:
    """Completes and verifies `partial`, reporting how many bytes it holds."""
    held = partial.stat().st_size if partial.exists() else 0
    headers = {"Range": f"bytes={held}-"} if 0 < held < remote.size else {}
    async with client.stream("GET", remote.url, headers=headers) as response:
        _check_status(response, remote.name)
        resumed = response.status_code == httpx.codes.PARTIAL_CONTENT
        with partial.open("ab" if resumed else "wb") as file:
            async for chunk in response.aiter_bytes():
                file.write(chunk)
                report(file.tell())
    await asyncio.to_thread(_verify, remote, partial)


def _verify(remote: RemoteFile, partial: Path) -> None:
    with partial.open("r+b") as file:
        os.fsync(file.fileno())
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    if remote.size not in (0, partial.stat().st_size) or remote.sha256 not in (None, digest):
        partial.unlink()
        raise DownloadFailed(f"{remote.name} arrived damaged: its size or checksum is wrong")


def _check_status(response: httpx.Response, name: str) -> None:
    if response.is_error:
        status = f"{response.status_code} {response.reason_phrase}"
        raise DownloadFailed(f"the hub answered {status} for {name}")
