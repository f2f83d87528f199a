"""The voice that each agent speaks in, by the id that it sends."""

from dataclasses import dataclass

from voicebox.clock import now
from voicebox.errors import InvalidInput, unknown_as_invalid
from voicebox.library.database import Database, only
from voicebox.library.profiles import require_profile

MAX_CLIENT_ID_CHARS = 64
CREATE = "INSERT OR IGNORE INTO bindings (client_id, created_at, updated_at) VALUES (?1, ?2, ?2)"


@dataclass(frozen=True)
class Binding:
    client_id: str
    label: str | None
    profile_id: str | None
    default_engine: str | None
    default_personality: bool
    last_seen_at: str | None
    created_at: str
    updated_at: str


class Bindings:
    def __init__(self, database: Database) -> None:
        self._database = database

    def all(self) -> list[Binding]:
        return self._database.select(Binding, "SELECT * FROM bindings ORDER BY client_id")

    def put(self, client_id: str, **choices: object) -> Binding:
        with self._database.transaction() as connection:
            with unknown_as_invalid():
                if profile_id := choices.get("profile_id"):
                    require_profile(connection, str(profile_id))
            return self._set(client_id, **choices, updated_at=now())

    def note_seen(self, client_id: str) -> Binding:
        if len(client_id) > MAX_CLIENT_ID_CHARS:
            raise InvalidInput(f"A client id may have {MAX_CLIENT_ID_CHARS} characters at most")
        return self._set(client_id, last_seen_at=now())

    def delete(self, client_id: str) -> None:
        sql = "DELETE FROM bindings WHERE client_id = ? RETURNING 1"
        with self._database.urgent_transaction():
            only(self._database.query(sql, client_id), "Binding")

    def _set(self, client_id: str, **changes: object) -> Binding:
        assignments = ", ".join(f"{column} = ?" for column in changes)
        sql = f"UPDATE bindings SET {assignments} WHERE client_id = ? RETURNING *"
        with self._database.transaction() as connection:
            connection.execute(CREATE, (client_id, now()))
            return self._database.select(Binding, sql, *changes.values(), client_id)[0]
