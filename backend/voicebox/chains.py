"""Chains of effects as requests, archives and the library hold them. `audio.effects` plays them."""

from dataclasses import dataclass
from typing import Annotated, Any, NotRequired

from pydantic import AfterValidator, Field
from typing_extensions import TypedDict

from voicebox.errors import InvalidInput

MAX_EFFECTS = 32


@dataclass(frozen=True)
class Parameter:
    default: float
    min: float
    max: float
    step: float
    description: str


@dataclass(frozen=True)
class EffectKind:
    type: str
    label: str
    description: str
    params: dict[str, Parameter]  # By pedalboard's names.


def _share(default: float, description: str, most: float = 1) -> Parameter:
    return Parameter(default, 0, most, 0.01, description)


KINDS = (
    EffectKind("chorus", "Chorus / Flanger", "Adds a wavering copy of the voice", {
        "rate_hz": Parameter(1, 0.01, 20, 0.01, "Speed of the wavering (Hz)"),
        "depth": _share(0.5, "Depth of the wavering"),
        "feedback": _share(0, "Feedback", 0.95),
        "centre_delay_ms": Parameter(7, 0.5, 50, 0.1, "Delay of the copy (ms)"),
        "mix": _share(0.5, "Share of the copy"),
    }),
    EffectKind("reverb", "Reverb", "Puts the voice in a room", {
        "room_size": _share(0.5, "Size of the room"),
        "damping": _share(0.5, "Damping of high notes"),
        "wet_level": _share(0.33, "Level of the room"),
        "dry_level": _share(0.4, "Level of the voice"),
        "width": _share(1, "Stereo width"),
    }),
    EffectKind("delay", "Delay", "Repeats the voice as an echo", {
        "delay_seconds": Parameter(0.3, 0.01, 2, 0.01, "Time between echoes (s)"),
        "feedback": _share(0.3, "Strength of each further echo", 0.95),
        "mix": _share(0.3, "Share of the echo"),
    }),
    EffectKind("compressor", "Compressor", "Evens out loud and quiet parts", {
        "threshold_db": Parameter(-20, -60, 0, 0.5, "Threshold (dB)"),
        "ratio": Parameter(4, 1, 20, 0.1, "Ratio"),
        "attack_ms": Parameter(10, 0.1, 100, 0.1, "Attack (ms)"),
        "release_ms": Parameter(100, 10, 1000, 1, "Release (ms)"),
    }),
    EffectKind("gain", "Gain", "Makes it louder or quieter", {
        "gain_db": Parameter(0, -40, 40, 0.5, "Gain (dB)"),
    }),
    EffectKind("highpass", "High-Pass Filter", "Takes out low notes", {
        "cutoff_frequency_hz": Parameter(80, 20, 8000, 1, "Cutoff (Hz)"),
    }),
    EffectKind("lowpass", "Low-Pass Filter", "Takes out high notes", {
        "cutoff_frequency_hz": Parameter(8000, 200, 20_000, 1, "Cutoff (Hz)"),
    }),
    EffectKind("pitch_shift", "Pitch Shift", "Raises or lowers the voice at the same pace", {
        "semitones": Parameter(0, -12, 12, 0.5, "Semitones"),
    }),
)  # fmt: skip


class Effect(TypedDict):
    type: str
    enabled: NotRequired[Annotated[bool, Field(default=True)]]
    params: NotRequired[Annotated[dict[str, Any], Field(default={})]]


def find_kind(name: str) -> EffectKind:
    for kind in KINDS:
        if kind.type == name:
            return kind
    names = ", ".join(kind.type for kind in KINDS)
    raise InvalidInput(f"Unknown effect {name[:50]!r}; the effects are {names}")


def _checked(effect: Effect) -> Effect:
    """Its error passes through pydantic, since clients expect 400 here and not 422."""
    kind = find_kind(effect["type"])
    for name, value in effect["params"].items():
        if (limits := kind.params.get(name)) is None:
            raise InvalidInput(f"{kind.type} has {', '.join(kind.params)}, not {name[:50]!r}")
        if type(value) not in (int, float) or not limits.min <= value <= limits.max:
            raise InvalidInput(
                f"{kind.type}'s {name} must be a number from {limits.min:g} to {limits.max:g}"
            )
    return effect


Chain = Annotated[list[Annotated[Effect, AfterValidator(_checked)]], Field(max_length=MAX_EFFECTS)]


def enabled(chain: Chain | None) -> Chain:
    return [effect for effect in chain or () if effect.get("enabled", True)]


def effect(name: str, *values: float) -> Effect:
    """With every parameter, in its kind's order."""
    params = dict(zip(find_kind(name).params, values, strict=True))
    return {"type": name, "enabled": True, "params": params}
