"""Named chains of effects: four that are built in, and the user's."""

from dataclasses import dataclass, replace

from voicebox.chains import Chain, effect
from voicebox.clock import now
from voicebox.errors import InvalidInput
from voicebox.library.database import Database, insert, new_id, only, update


@dataclass(frozen=True)
class EffectPreset:
    id: str
    name: str
    description: str | None
    effects_chain: Chain
    created_at: str = "2026-01-01T00:00:00.000000"
    is_builtin: bool = True


# The desktop app translates these by their names.
BUILT_IN = (
    EffectPreset("6b1f6c0e-52d4-4f0b-8c57-0a3e9d41b701", "Robotic", "A slow metallic sweep", [
        effect("chorus", 0.2, 1, 0.35, 7, 0.5),
    ]),
    EffectPreset("6b1f6c0e-52d4-4f0b-8c57-0a3e9d41b702", "Radio", "Thin and compressed", [
        effect("highpass", 300), effect("lowpass", 3500),
        effect("compressor", -15, 6, 5, 50), effect("gain", 6),
    ]),
    EffectPreset("6b1f6c0e-52d4-4f0b-8c57-0a3e9d41b703", "Echo Chamber", "A hall with an echo", [
        effect("reverb", 0.85, 0.3, 0.45, 0.55, 1), effect("delay", 0.25, 0.3, 0.2),
    ]),
    EffectPreset("6b1f6c0e-52d4-4f0b-8c57-0a3e9d41b704", "Deep Voice", "Lower and warmer", [
        effect("pitch_shift", -3), effect("lowpass", 6000), effect("compressor", -18, 3, 10, 150),
    ]),
)  # fmt: skip


class EffectPresets:
    def __init__(self, database: Database) -> None:
        self._database = database

    def all(self) -> list[EffectPreset]:
        own = self._database.select(EffectPreset, "SELECT * FROM effect_presets ORDER BY name")
        return [*BUILT_IN, *(replace(preset, is_builtin=False) for preset in own)]

    def get(self, preset_id: str) -> EffectPreset:
        return only([preset for preset in self.all() if preset.id == preset_id], "Preset")

    def create(self, name: str, description: str | None, chain: Chain) -> EffectPreset:
        row = {"id": (preset_id := new_id()), "created_at": now()}
        with self._database.claiming("preset", name) as connection:
            insert(connection, "effect_presets", row | _columns(name, description, chain))
            return self.get(preset_id)

    def update(
        self, preset_id: str, name: str | None, description: str | None, chain: Chain | None
    ) -> EffectPreset:
        """None keeps what it has."""
        with self._database.claiming("preset", name or "") as connection:
            old = self._own(preset_id)
            columns = _columns(name or old.name, description, chain)
            changes = {column: value for column, value in columns.items() if value is not None}
            update(connection, "effect_presets", preset_id, changes)
            return self.get(preset_id)

    def delete(self, preset_id: str) -> None:
        with self._database.urgent_transaction() as connection:
            connection.execute(
                "DELETE FROM effect_presets WHERE id = ?", (self._own(preset_id).id,)
            )

    def _own(self, preset_id: str) -> EffectPreset:
        if (preset := self.get(preset_id)).is_builtin:
            raise InvalidInput("A built-in preset cannot be changed or deleted")
        return preset


def _columns(name: str, description: str | None, chain: Chain | None) -> dict[str, object]:
    if any(preset.name == name for preset in BUILT_IN):
        raise InvalidInput(f"A preset named {name!r} already exists")
    return {"name": name, "description": description, "effects_chain": chain}
