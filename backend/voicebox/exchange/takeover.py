"""Brings all that Voicebox 0.5.0 kept in a data folder into the library, once.

It is one transaction, so an interrupted import leaves nothing and runs again at the next start.
Voicebox never enforced its foreign keys. What has lost its owner is given one, if it has content.
"""

import logging
import sqlite3
from collections import defaultdict
from contextlib import suppress

from pydantic import BaseModel

from voicebox.clock import now
from voicebox.errors import storage_fault
from voicebox.exchange.old_database import FILE, OldDatabase, Row, reading_old_database
from voicebox.exchange.recordings import absent_profile, insert_finished
from voicebox.library.database import free_name, insert, new_id, update
from voicebox.library.effect_presets import BUILT_IN
from voicebox.library.generations import INTERRUPTED, Status
from voicebox.library.library import Library
from voicebox.library.preferences import CaptureSettings, GenerationSettings
from voicebox.library.profiles import ProfileDraft, insert_profile, profile_names
from voicebox.library.story_items import GAP_MS
from voicebox.library.versions import Version

log = logging.getLogger(__name__)


def take_over(library: Library) -> None:
    """A failure does not keep the server from starting."""
    done = library.database.query("SELECT 1 FROM imports WHERE file = ?", FILE)
    if done or not (library.folder / FILE).is_file():
        return
    try:
        with reading_old_database(library.folder) as old, library.database.transaction() as new:
            Takeover(old, new, library).run()
            insert(new, "imports", {"file": FILE, "created_at": now()})
    except (OSError, sqlite3.Error) as error:
        log.error(
            "%s was not imported, and will be tried at the next start. %s",
            FILE,
            storage_fault(error),
        )
    except Exception:
        log.exception("%s was not imported, and will be tried at the next start", FILE)
    else:
        log.info("Imported %s, which is left as it was", FILE)


class Takeover:
    def __init__(self, old: OldDatabase, new: sqlite3.Connection, library: Library) -> None:
        self._old, self._new, self._library = old, new, library
        self._names = profile_names(new)
        self._voices: set[str] = set()
        self._absent_voices: set[str] = set()
        self._seconds: dict[str, float] = {}  # Of each generation.
        self._versions: set[tuple[str, str]] = set()

    def run(self) -> None:
        self._profiles()
        self._samples()
        self._generations()
        self._stories()
        self._captures()
        self._effect_presets()
        self._channels()
        self._bindings()
        self._preferences()

    def _profiles(self) -> None:
        for row in self._old.rows("profiles"):
            self._profile(row)

    def _profile(self, row: Row) -> None:
        self._names.add(name := free_name(row["name"] or "Recovered voice", self._names))
        kept = (
            "description",
            "preset_engine",
            "preset_voice_id",
            "design_prompt",
            "default_engine",
        )
        fields = row.pick(*kept, "personality", language="en", voice_type="cloned")
        fields["default_engine"] = fields["default_engine"] or fields["preset_engine"]
        draft = ProfileDraft(name=name, effects_chain=self._old.chain(row), **fields)
        picture, times = (
            self._old.path(row["avatar_path"]) or None,
            row.times("created_at", "updated_at"),
        )
        self._voices.add(insert_profile(self._new, draft, row["id"], avatar_path=picture, **times))

    def _samples(self) -> None:
        time = now()  # Their order is that of their rows.
        for row in self._old.rows("profile_samples"):
            path, owner = self._old.path(row["audio_path"]), row["profile_id"]
            if owner not in self._voices:
                if not self._old.has(path):
                    continue
                self._profile(Row(id=owner))
            fields = row.pick("id", "profile_id", reference_text="")
            path = path or f"profiles/lost/{new_id()}.wav"
            insert(self._new, "samples", fields | {"audio_path": path, "created_at": time})

    def _generations(self) -> None:
        versions = defaultdict[str, list[Row]](list)
        for row in self._old.rows("generation_versions"):
            versions[row["generation_id"]].append(row)
        for row in self._old.rows("generations"):
            self._generation(row, versions.pop(row["id"], []))
        for generation_id, rows in versions.items():
            if rows := [row for row in rows if self._old.has(self._old.path(row["audio_path"]))]:
                found = Row(id=generation_id, text="Recovered audio", **rows[0].pick("created_at"))
                self._generation(found, rows)

    def _generation(self, row: Row, version_rows: list[Row]) -> None:
        settings = row.pick("seed", "instruct", "model_size", language="en", engine="qwen")
        if settings["engine"] == "tada" and settings["model_size"] != "3B":
            settings["model_size"] = "1B"  # What it ran, whatever it was asked for.
        owner = row["profile_id"] or "unknown"
        if owner not in self._voices and owner not in self._absent_voices:
            self._absent_voices.add(absent_profile(self._new, "Deleted profile", "en", owner))
        columns = row.pick("id", text="", is_favorited=0, source="manual") | row.times("created_at")
        columns |= {"profile_id": owner, "settings": settings}
        # It marked good takes failed when a later one failed.
        if not (versions := self._versions_of(row, version_rows)):
            columns |= {"status": Status.FAILED, "error": row["error"] or INTERRUPTED}
        insert_finished(self._new, columns, versions)
        self._seconds[row["id"]] = row["duration"] or 0
        self._versions.update((row["id"], version.id) for version in versions)

    def _versions_of(self, generation: Row, rows: list[Row]) -> list[Version]:
        by_path = {self._old.path(row["audio_path"]): row for row in rows}
        if (playing := self._old.path(generation["audio_path"])) not in by_path and (
            generation["status"] in (None, Status.COMPLETED) or self._old.has(playing)
        ):
            by_path[playing] = Row(id=new_id(), label="clean", **generation.pick("created_at"))
        by_path.pop("", None)
        return [
            Version(
                generation_id=generation["id"],
                audio_path=path,
                duration=self._old.seconds(path) or generation["duration"] or 0,
                effects_chain=self._old.chain(row),
                is_default=path == playing if playing else bool(row["is_default"]),
                **row.pick("id", "source_version_id", label="version") | row.times("created_at"),
            )
            for path, row in by_path.items()
        ]

    def _stories(self) -> None:
        stories = {row["id"]: row for row in self._old.rows("stories")}
        items = [
            row for row in self._old.rows("story_items") if row["generation_id"] in self._seconds
        ]
        stories = {item["story_id"]: Row(id=item["story_id"]) for item in items} | stories
        for story in stories.values():
            fields = story.pick("id", "description", name="Recovered story")
            insert(self._new, "stories", fields | story.times("created_at", "updated_at"))
        ends = defaultdict[str, int](int)
        for item in sorted(items, key=lambda item: item["position"] or 0):
            start, generation_id = ends[item["story_id"]], item["generation_id"]
            ends[item["story_id"]] += int(1000 * self._seconds[generation_id]) + GAP_MS
            fields = item.pick(
                "id", "story_id", "generation_id",
                start_time_ms=start, track=0, trim_start_ms=0, trim_end_ms=0, volume=1,
            )  # fmt: skip
            if (generation_id, item["version_id"]) in self._versions:
                fields["version_id"] = item["version_id"]
            insert(self._new, "story_items", fields | item.times("created_at"))

    def _captures(self) -> None:
        for row in self._old.rows("captures"):
            kept = ("id", "language", "duration_ms", "transcript_refined", "stt_model", "llm_model")
            fields = row.pick(*kept, source="file", transcript_raw="") | row.times("created_at")
            path = self._old.path(row["audio_path"]) or f"captures/{new_id()}.wav"
            flags = row.json("refinement_flags")
            flags = flags if isinstance(flags, dict) else None
            insert(self._new, "captures", fields | {"audio_path": path, "refinement_flags": flags})

    def _effect_presets(self) -> None:
        names = {preset.name for preset in self._library.effect_presets.all()}
        built_in = {preset.name for preset in BUILT_IN}
        for row in self._old.rows("effect_presets"):
            if not (row["is_builtin"] and row["name"] in built_in):
                names.add(name := free_name(row["name"], names))
                own = {"name": name, "effects_chain": self._old.chain(row) or []}
                fields = row.pick("id", "description") | row.times("created_at")
                insert(self._new, "effect_presets", fields | own)

    def _channels(self) -> None:
        channels, devices, ids = self._library.channels.all(), defaultdict[str, list[str]](list), {}
        names = {channel.name for channel in channels}
        for row in self._old.rows("channel_device_mappings"):
            devices[row["channel_id"]].append(row["device_id"])
        for row in self._old.rows("audio_channels"):
            ids[row["id"]], own = row["id"], {"device_ids": devices[row["id"]]}
            if row["is_default"]:
                ids[row["id"]] = channels[0].id
                update(self._new, "channels", channels[0].id, own)
            else:
                names.add(name := free_name(row["name"], names))
                insert(
                    self._new,
                    "channels",
                    own | row.times("created_at") | {"id": row["id"], "name": name},
                )
        links = {
            (ids[row["channel_id"]], row["profile_id"]): None
            for row in self._old.rows("profile_channel_mappings")
            if row["channel_id"] in ids and row["profile_id"] in self._voices
        }
        self._new.executemany("INSERT INTO channel_voices VALUES (?, ?)", links)

    def _bindings(self) -> None:
        own = {binding.client_id for binding in self._library.bindings.all()}
        for row in self._old.rows("mcp_client_bindings"):
            if row["client_id"] not in own:
                fields = row.pick("client_id", "label", "default_engine", default_personality=0)
                fields["profile_id"] = (
                    row["profile_id"] if row["profile_id"] in self._voices else None
                )
                times = row.times("created_at", "updated_at") | {
                    "last_seen_at": row.time("last_seen_at")
                }
                insert(self._new, "bindings", fields | times)

    def _preferences(self) -> None:
        """One by one, so that a value that is no longer valid costs only itself."""
        tables: dict[str, type[BaseModel]] = {
            "capture_settings": CaptureSettings,
            "generation_settings": GenerationSettings,
        }
        for table, section in tables.items():
            for row in self._old.rows(table)[:1]:
                if row["default_playback_voice_id"] not in self._voices:
                    row["default_playback_voice_id"] = None
                for name in section.model_fields:
                    value = row.json(name) if name.startswith("chord_") else row[name]
                    with suppress(ValueError):
                        checked = section.model_validate({name: value})
                        self._library.preferences.set(checked.model_dump(include={name}))
