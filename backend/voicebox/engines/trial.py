"""The worker's way to `nn.device`, whose import of torch only some workers should pay for."""

from voicebox.errors import EngineFailed


def run_trial(device: str) -> str:
    from voicebox.nn.device import try_device

    try:
        return try_device(device)
    except EngineFailed:
        raise
    except Exception as error:  # Each backend has its own kinds, and pages of advice.
        raise EngineFailed(str(error).strip().partition("\n")[0]) from error


def gpu_megabytes(device: str) -> float:
    if device == "cpu":
        return 0
    from voicebox.nn.device import Device

    return Device(device).allocated_bytes() / 2**20


def arithmetic(device: str) -> str:
    import torch

    from voicebox.nn.device import open_device
    from voicebox.nn.formats import choose_format
    from voicebox.nn.precision import choose_precision

    return (
        f"{choose_precision().name} for Kokoro, {choose_format(open_device(device)).name} for the "
        f"larger engines; torch {torch.__version__} on {torch.get_num_threads()} threads"
    )
