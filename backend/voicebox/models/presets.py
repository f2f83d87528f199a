"""An engine's preset voices, from the catalogue or from the model's own index."""

import re

from voicebox.errors import DownloadFailed, InvalidInput, damaged_file
from voicebox.models.downloads import Downloads
from voicebox.models.entries import Engine, Preset
from voicebox.models.store import ModelStore

# "af_bella", "af_bella(2)" or "af_bella:0.7".
INGREDIENT = re.compile(r" *(\w+) *(?:\( *(\d*\.?\d+) *\)|: *(\d*\.?\d+))? *")


async def list_presets(downloads: Downloads, engine: Engine) -> tuple[Preset, ...]:
    if (index := engine.preset_index) is None:
        return engine.presets
    model = engine.models[0]
    await downloads.ensure(model, [index.file])
    path = downloads.store.snapshot(model) / index.file
    try:
        return index.parse(path.read_bytes())
    except (ValueError, TypeError):
        raise DownloadFailed(damaged_file(path)) from None


def presets_at_hand(store: ModelStore, engine: Engine) -> tuple[Preset, ...]:
    """Those that can be named without asking the hub: listed, default, or on disk."""
    if (index := engine.preset_index) is None:
        return engine.presets
    model = engine.models[0]
    names = {path.stem for path in store.snapshot(model).rglob("*")} | {engine.default_preset or ""}
    return tuple(
        preset
        for preset in filter(None, map(index.from_id, sorted(names)))
        if preset.voice_id == engine.default_preset or not store.missing(model, preset.files)
    )


async def find_preset(downloads: Downloads, engine: Engine, voice_id: str) -> Preset:
    if is_blend(engine, voice_id):
        return await _blend(downloads, engine, voice_id)
    if engine.preset_index and (named := engine.preset_index.from_id(voice_id)):
        on_disk = not downloads.store.missing(engine.models[0], named.files)
        if on_disk or voice_id == engine.default_preset:
            return named
    for preset in await list_presets(downloads, engine):
        if preset.voice_id == voice_id:
            return preset
    raise InvalidInput(f"{engine.name} has no preset voice {voice_id!r}")


def is_blend(engine: Engine, voice_id: str) -> bool:
    first, *rest = re.split(r" *[+(:]", voice_id)
    return engine.blends_presets and bool(rest) and any(p.voice_id == first for p in engine.presets)


async def _blend(downloads: Downloads, engine: Engine, recipe: str) -> Preset:
    presets, weights = [], []
    for text in recipe.split("+"):
        ingredient = INGREDIENT.fullmatch(text)
        if not ingredient or not (weight := float(ingredient[2] or ingredient[3] or 1)):
            raise InvalidInput(
                f"Cannot read {text!r} in the blend: write voices with weights above zero, "
                "as in af_bella(2)+af_sky(1)"
            )
        presets.append(await find_preset(downloads, engine, ingredient[1]))
        weights.append(weight)
    files = tuple(preset.files[0] for preset in presets)
    shares = tuple(weight / sum(weights) for weight in weights)
    return Preset(recipe, recipe, presets[0].gender, presets[0].language, files, shares)
