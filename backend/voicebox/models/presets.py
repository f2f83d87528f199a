"""An engine's preset voices, from the catalogue or from the model's own index."""

from voicebox.errors import InvalidInput
from voicebox.models.downloads import Downloads
from voicebox.models.entries import Engine, Preset


async def list_presets(downloads: Downloads, engine: Engine) -> tuple[Preset, ...]:
    if (index := engine.preset_index) is None:
        return engine.presets
    model = engine.models[0]
    await downloads.ensure(model, [index.file])
    return index.parse((downloads.store.snapshot(model) / index.file).read_bytes())


async def find_preset(downloads: Downloads, engine: Engine, voice_id: str) -> Preset:
    if engine.preset_index and (named := engine.preset_index.from_id(voice_id)):
        on_disk = not downloads.store.missing(engine.models[0], named.files)
        if on_disk or voice_id == engine.default_preset:
            return named
    for preset in await list_presets(downloads, engine):
        if preset.voice_id == voice_id:
            return preset
    raise InvalidInput(f"{engine.name} has no preset voice {voice_id!r}")
