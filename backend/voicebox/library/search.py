"""Finds the generations whose text holds a string, in any case."""

from typing import NamedTuple

from voicebox.library.database import Database

TRIGRAM = 3
LAST_CHARACTER = "\U0010ffff"
# In an average text. A scan meets a letter that is more common than this early, and so is faster.
MOST_OCCURRENCES = 5


class Matches(NamedTuple):
    total: int
    condition: str  # On a row of generations.
    parameters: list[str]


def matching(database: Database, text: str) -> Matches:
    phrases = [text] if len(text) >= TRIGRAM else _trigrams_from(database, text.lower())
    if phrases is None:
        condition, cases = "(instr(text, ?) OR instr(text, ?))", [text.lower(), text.upper()]
        ((total,),) = database.query(f"SELECT count(*) FROM generations WHERE {condition}", *cases)
        return Matches(total, condition, cases)
    quoted = ('"{}"'.format(phrase.replace('"', '""')) for phrase in phrases or [text])
    sql = "SELECT count(*), json_group_array(rowid) FROM generation_texts(?)"
    ((total, rowids),) = database.query(sql, " OR ".join(quoted))
    # The plus keeps a query on the index by time, where it can stop after a page.
    return Matches(total, "+rowid IN (SELECT value FROM json_each(?))", [rowids])


def _trigrams_from(database: Database, start: str) -> list[str] | None:
    """None for a letter that is too common."""
    ((texts,),) = database.query("SELECT count(*) FROM generations")
    sql = "SELECT term, cnt FROM trigrams WHERE term >= ? AND term <= ?"
    found, room = [], MOST_OCCURRENCES * texts
    with database.transaction() as connection:
        for trigram, occurrences in connection.execute(sql, (start, start + LAST_CHARACTER)):
            found.append(trigram)
            if (room := room - occurrences) < 0 and len(start) == 1:
                return None
    return found
