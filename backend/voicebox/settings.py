"""What the user can choose about one running server."""

from collections.abc import Sequence
from dataclasses import dataclass
from ipaddress import IPv4Network, IPv6Network

Network = IPv4Network | IPv6Network
AUTOMATIC = "auto"
GPU_BUILDS = {"cuda": "CUDA", "rocm": "ROCm"}


@dataclass(frozen=True)
class Access:
    host: str = "127.0.0.1"
    api_key: str | None = None
    trusted_networks: Sequence[Network] = ()
    host_names: Sequence[str] = ()


@dataclass(frozen=True)
class BuildSource:
    """Where a GPU build of this server can be fetched."""

    url: str
    sha256: str


@dataclass(frozen=True)
class Limits:
    max_queue: int = 256
    stall_seconds: int = 300
    idle_seconds: int = 600  # 0 keeps models loaded.
    model_memory_mb: int = 0  # 0 leaves it to the memory that is free.
    device: str = AUTOMATIC
