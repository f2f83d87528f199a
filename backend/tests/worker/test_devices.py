"""The trials are real. No test here has a GPU that passes one."""

import asyncio
import sys

import pytest
import torch

from voicebox.errors import EngineFailed
from voicebox.worker import client, devices
from voicebox.worker.devices import built_for, choose_device

pytestmark = pytest.mark.skipif(bool(built_for()), reason="needs torch's build for the CPU")


def choose(asked, kinds):
    return asyncio.run(choose_device(asked, kinds, stall_seconds=60))


def test_having_no_gpu_is_no_fault():
    choice = choose("auto", ["cuda", "mps"])
    assert (choice.device, choice.gpu, choice.has_fault) == ("cpu", None, False)
    assert choice.reason == "No CUDA or MPS device was found"


def test_a_gpu_that_is_listed_and_cannot_compute_leaves_the_cpu_and_says_why(monkeypatch):
    listing = "import torch, voicebox.cli; torch.cuda.is_available = lambda: True; "
    command = [sys.executable, "-c", listing + "voicebox.cli.main(['worker'])"]
    monkeypatch.setattr(client, "own_command", lambda _: command)
    choice = choose("auto", ["cuda"])
    assert (choice.device, choice.gpu, choice.has_fault) == ("cpu", None, True)
    assert "CUDA failed a trial operation: Torch not compiled with CUDA" in choice.reason


def test_a_trial_that_crashes_costs_only_that_device(monkeypatch):
    monkeypatch.setattr(client, "own_command", lambda _: [sys.executable, "-c", "exit(139)"])
    choice = choose("auto", ["rocm"])
    assert choice.device == "cpu" and "ROCm failed" in choice.reason and "139" in choice.reason


def test_a_device_that_computes_is_chosen(monkeypatch):
    monkeypatch.setattr(devices, "_torch_name", lambda device: "cpu")
    choice = choose("auto", ["mps"])
    assert (choice.device, choice.gpu, choice.has_fault) == ("mps", "MPS (Apple Silicon)", False)


def test_a_device_that_was_asked_for_is_never_replaced():
    with pytest.raises(EngineFailed, match="--device cuda:1 cannot be used"):
        choose("cuda:1", ["cuda"]).torch_name()
    assert choose("cpu", ["cuda"]).torch_name() == "cpu"


@pytest.mark.frozen
def test_health_gives_the_device_and_the_reason(api, start_api):
    assert not (torch.version.cuda or torch.version.hip)
    health = api.ok("GET", "/health")
    assert (health["device"], health["gpu_available"]) == ("cpu", False)
    assert health["device_reason"] == "This build of torch has no GPU support"
    other = start_api(VOICEBOX_DEVICE="CUDA")
    health = other.ok("GET", "/health")
    assert health["device"] is None and "no CUDA support" in health["gpu_compatibility_warning"]
    other.finish(other.preset())  # Engines that never use a GPU still speak.
