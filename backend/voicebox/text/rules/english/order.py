"""Each rule leaves words, so what is more particular must come first."""

from voicebox.text.rules.english import abbreviations, amounts, calendar, capitals, numbers, symbols

ENGLISH = (
    *symbols.ADDRESSES,
    *numbers.SPECIAL_FORMS,
    *calendar.DATES,
    *calendar.TIMES,
    *abbreviations.ABBREVIATIONS,
    *numbers.CODES,
    *calendar.YEARS,
    *symbols.MARKS,
    amounts.RATES,
    *numbers.SIGNS,
    *amounts.MONEY,
    *amounts.MEASURES,
    *numbers.ROMAN_NUMERALS,
    *numbers.PLAIN_NUMBERS,
    *calendar.BARE_YEARS,
    *numbers.REMAINING_NUMBERS,
    *capitals.CAPITAL_RULES,
    *symbols.REMAINING_MARKS,
)
