"""The application as the executable carries it: a marker, a length and a Zstandard-compressed tar.

The marker is the digest of the compressed tar. PyInstaller stores the payload as it is, so the
launcher finds it by searching its own file.
"""

import hashlib
import io
import mmap
import tarfile
from pathlib import Path

import zstandard

# Smaller than level 16 makes it, in less time. The window is the largest that a reader accepts.
COMPRESSION = zstandard.ZstdCompressionParameters.from_level(
    16,
    min_match=3,
    search_log=2,
    target_length=16,
    window_log=27,
    enable_ldm=True,
    write_checksum=True,
    threads=-1,
)
LENGTH_BYTES = 8


def pack(folder: Path, payload: Path) -> str:
    """Returns the digest."""
    compressor = zstandard.ZstdCompressor(compression_params=COMPRESSION)
    buffer = io.BytesIO()
    with (
        compressor.stream_writer(buffer, closefd=False) as stream,
        tarfile.open(fileobj=stream, mode="w|") as archive,
    ):
        archive.add(folder, ".")
    digest = hashlib.sha256(buffer.getbuffer())
    length = buffer.tell().to_bytes(LENGTH_BYTES)
    payload.write_bytes(digest.digest() + length + buffer.getbuffer())
    return digest.hexdigest()


def unpack(executable: Path, digest: str, folder: Path) -> None:
    marker = bytes.fromhex(digest)
    with executable.open("rb") as file:
        with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
            start = content.find(marker)
        if start < 0:
            raise OSError(f"{executable} is damaged: the application is not in it")
        file.seek(start + len(marker))
        compressed = file.read(int.from_bytes(file.read(LENGTH_BYTES)))
    try:
        stream = zstandard.ZstdDecompressor().stream_reader(compressed)
        with tarfile.open(fileobj=stream, mode="r|") as archive:
            archive.extractall(folder, filter="data")
        stream.read()  # The checksum comes after the end of the archive.
    except (zstandard.ZstdError, tarfile.TarError) as error:
        raise OSError(f"{executable} is damaged: {error}") from error
