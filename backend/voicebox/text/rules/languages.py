"""Which rules a language gets. Each set is imported on first use, to keep start-up quick."""

from voicebox.text.traced import Rewrite


def rules_for(language: str) -> tuple[Rewrite, ...]:
    """In other languages numbers inflect in ways that are better left to the engine."""
    if language == "en":
        from voicebox.text.rules.english.order import ENGLISH

        return ENGLISH
    if language in ("zh", "ja", "hi"):
        from voicebox.text.rules.asian import asian_rules

        return asian_rules(language)
    from voicebox.text.rules.european import european_rules

    return european_rules(language)
