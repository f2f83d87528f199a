"""Groups of output devices, and the voices that the desktop app plays on each."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from voicebox.clock import now
from voicebox.errors import InvalidInput, unknown_as_invalid
from voicebox.library.database import Database, insert, new_id, only, update
from voicebox.library.profiles import require_profile


@dataclass(frozen=True)
class Channel:
    id: str
    name: str
    is_default: bool
    device_ids: list[str]
    created_at: str


class Channels:
    def __init__(self, database: Database) -> None:
        self._database = database

    def all(self) -> list[Channel]:
        return self._database.select(Channel, "SELECT * FROM channels ORDER BY rowid")

    def get(self, channel_id: str) -> Channel:
        return only([channel for channel in self.all() if channel.id == channel_id], "Channel")

    def create(self, name: str, device_ids: list[str]) -> Channel:
        row = {"id": (channel_id := new_id()), "name": name, "device_ids": device_ids}
        with self._database.claiming("channel", name) as connection:
            insert(connection, "channels", row | {"created_at": now()})
            return self.get(channel_id)

    def update(self, channel_id: str, name: str | None, device_ids: list[str] | None) -> Channel:
        """None keeps what it has."""
        with self._database.claiming("channel", name or "") as connection:
            old = self._changeable(channel_id)
            devices = old.device_ids if device_ids is None else device_ids
            update(
                connection, "channels", old.id, {"name": name or old.name, "device_ids": devices}
            )
            return self.get(channel_id)

    def delete(self, channel_id: str) -> None:
        with self._database.urgent_transaction():
            self._database.query(
                "DELETE FROM channels WHERE id = ?", self._changeable(channel_id).id
            )

    def voices_of(self, channel_id: str) -> list[str]:
        return self._linked("profile_id", "channel_id", self.get(channel_id).id)

    def of_voice(self, profile_id: str) -> list[str]:
        with self._database.transaction() as connection:
            require_profile(connection, profile_id)
            return self._linked("channel_id", "profile_id", profile_id)

    def set_voices(self, channel_id: str, profile_ids: Sequence[str]) -> None:
        self._relink("channel_id", channel_id, [channel_id], profile_ids)

    def set_for_voice(self, profile_id: str, channel_ids: Sequence[str]) -> None:
        self._relink("profile_id", profile_id, channel_ids, [profile_id])

    def _linked(self, wanted: str, column: str, value: str) -> list[str]:
        sql = f"SELECT {wanted} FROM channel_voices WHERE {column} = ? ORDER BY rowid"
        return [found for (found,) in self._database.query(sql, value)]

    def _relink(
        self, column: str, value: str, channel_ids: Iterable[str], profile_ids: Iterable[str]
    ) -> None:
        channel_ids, profile_ids = dict.fromkeys(channel_ids), dict.fromkeys(profile_ids)
        with self._database.transaction() as connection:
            with unknown_as_invalid():
                for channel_id in channel_ids:
                    self.get(channel_id)
                for profile_id in profile_ids:
                    require_profile(connection, profile_id)
            connection.execute(f"DELETE FROM channel_voices WHERE {column} = ?", (value,))
            links = ((channel, profile) for channel in channel_ids for profile in profile_ids)
            connection.executemany("INSERT INTO channel_voices VALUES (?, ?)", links)

    def _changeable(self, channel_id: str) -> Channel:
        if (channel := self.get(channel_id)).is_default:
            raise InvalidInput("The default channel cannot be changed or deleted")
        return channel
