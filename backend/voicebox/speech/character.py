"""Lines in the character of a profile's personality."""

from dataclasses import replace

import regex

from voicebox.chatting import Chat
from voicebox.errors import EngineFailed, InvalidInput
from voicebox.speech.writer import Writer
from voicebox.text.portions import portions

MAX_REWRITTEN_CHARS = 50_000
PORTION_CHARS = 1200
ATTEMPTS = 3
ROLE = (
    "You are this character: {}\n\n"
    "What you write will be read aloud. Write only the words that the character says, with no "
    "stage directions, quotation marks, lists or explanations."
)
COMPOSE = "Say one or two sentences of your own, on anything that is on your mind."
REWRITE = (
    'Here is a message: "{}"\n\n'
    "Pass it on as your character would, in your own words and in its language. Keep every fact, "
    "name and number. Do not answer it."
)
COMPOSED_TOKENS = 96
QUOTED = regex.compile(r'^["“]([^"“”]*)["”]?$')
LAST_SENTENCE_END = regex.compile(r"(?r)[.!?。！？]")


async def compose(writer: Writer, personality: str) -> str:
    chat = Chat(COMPOSE, ROLE.format(personality), [], COMPOSED_TOKENS, temperature=0.9)
    reply = await writer.ask(writer.usual, chat)
    # Nothing is lost by ending a line of its own early.
    end = LAST_SENTENCE_END.search(reply.text) if reply.is_cut else None
    return _unquoted(reply.text[: end.end()] if end else reply.text)


async def rewrite(writer: Writer, personality: str, text: str, seed: int | None = None) -> str:
    if len(text) > MAX_REWRITTEN_CHARS:
        raise InvalidInput(f"A text to rewrite may have {MAX_REWRITTEN_CHARS:,} characters at most")
    said = ""
    for portion, space in portions(text, PORTION_CHARS):
        room = 128 + len(portion.encode())
        chat = Chat(REWRITE.format(portion), ROLE.format(personality), [], room, temperature=0.3)
        said += (
            await _whole_line(writer, chat if seed is None else replace(chat, seed=seed)) + space
        )
    return said.strip()


async def _whole_line(writer: Writer, chat: Chat) -> str:
    """One that was cut short would be spoken as if it were whole."""
    for attempt in range(ATTEMPTS):
        reply = await writer.ask(writer.usual, replace(chat, seed=chat.seed + attempt))
        if not reply.is_cut and any(map(str.isalnum, reply.text)):
            return _unquoted(reply.text)
    raise EngineFailed(
        f"{writer.usual.display_name} gave no finished line in {ATTEMPTS} tries; "
        "reword the personality, or use a larger model"
    )


def _unquoted(text: str) -> str:
    return QUOTED.sub(r"\1", text)
