"""Stories: named timelines. `story_items` has what lies on them."""

from dataclasses import dataclass

from voicebox.clock import now
from voicebox.library.database import Database, insert, new_id, only, update

SELECT = """
    SELECT *, (SELECT count(*) FROM story_items WHERE story_id = stories.id) AS item_count
    FROM stories
"""


@dataclass(frozen=True)
class Story:
    id: str
    name: str
    description: str | None
    created_at: str
    updated_at: str
    item_count: int


class Stories:
    def __init__(self, database: Database) -> None:
        self._database = database

    def all(self) -> list[Story]:
        return self._database.select(Story, f"{SELECT} ORDER BY updated_at DESC")

    def get(self, story_id: str) -> Story:
        return only(self._database.select(Story, f"{SELECT} WHERE id = ?", story_id), "Story")

    def create(self, name: str, description: str | None) -> Story:
        story_id, time = new_id(), now()
        row = {"id": story_id, "name": name, "description": description}
        with self._database.transaction() as connection:
            insert(connection, "stories", row | {"created_at": time, "updated_at": time})
            return self.get(story_id)

    def update(self, story_id: str, name: str, description: str | None) -> Story:
        changes = {"name": name, "description": description, "updated_at": now()}
        with self._database.transaction() as connection:
            update(connection, "stories", story_id, changes)
            return self.get(story_id)

    def delete(self, story_id: str) -> None:
        """Its generations stay."""
        with self._database.urgent_transaction() as connection:
            connection.execute("DELETE FROM stories WHERE id = ?", (self.get(story_id).id,))
