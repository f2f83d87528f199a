"""The words that `european.py` reads with."""

from collections.abc import Callable
from dataclasses import dataclass

import regex

from voicebox.text.rules.rule import table
from voicebox.text.traced import Match

GERMAN_OBLIQUE = regex.compile(r"(?ri)\b(?:am|vom|zum|im|beim|dem|den|des|bis|seit|ab) $")
GERMAN_ARTICLE = regex.compile(r"(?ri)\b(?:der|die|das) $")


def _by_mark(ordinal: str, match: Match) -> str:
    """1ª and 1re are feminine."""
    if match[0].endswith("ª"):
        return regex.sub(r"o\b", "a", ordinal)
    return "première" if match[0] in ("1re", "1ère") else ordinal


def _by_german_case(ordinal: str, match: Match) -> str:
    before = match.string[max(0, match.start() - 6) : match.start()]
    return ordinal + (
        "n" if GERMAN_OBLIQUE.search(before) else "" if GERMAN_ARTICLE.search(before) else "r"
    )


@dataclass(frozen=True)
class Vocabulary:
    code: str  # As num2words knows the language.
    marks: dict[str, str]  # "¢" is what joins an amount to its cents.
    decimal_mark: str
    units: dict[str, str]  # Singular/plural.
    abbreviations: dict[str, str]
    months: tuple[str, ...]
    date: str
    time: tuple[str, str]  # On the hour and past it, each as singular/plural.
    # The last word of a number, where it changes before a unit or as an hour.
    before_noun: dict[str, str]
    as_hour: dict[str, str]
    of: str = ""  # Between millions and what they count.
    ordinal_mark: str = r"\.?[ºª]"
    last_ordinal_day: int = 1
    inflect: Callable[[str, Match], str] = _by_mark


VOCABULARIES = {
    "es": Vocabulary(
        code="es",
        of="de",
        marks=table(
            """. punto, / barra, @ arroba, - guion, _ guion bajo, – a, − menos, & y, + más,
            = igual a, ¢ con"""
        ),
        decimal_mark="coma",
        units=table(
            """€ euro/euros, $ dólar/dólares, £ libra/libras, ¢ céntimo/céntimos, % por ciento,
            km kilómetro/kilómetros, m metro/metros, cm centímetro/centímetros,
            mm milímetro/milímetros, kg kilo/kilos, g gramo/gramos, l litro/litros,
            ml mililitro/mililitros, min minuto/minutos, °C grado/grados,
            km/h kilómetro por hora/kilómetros por hora"""
        ),
        abbreviations=table(
            """Sr. señor, Sra. señora, Srta. señorita, Dr. doctor, Dra. doctora, Ud. usted,
            Uds. ustedes, núm. número, pág. página, aprox. aproximadamente"""
        ),
        months=(
            "enero", "febrero", "marzo", "abril", "mayo", "junio",
            "julio", "agosto", "septiembre", "octubre", "noviembre", "diciembre",
        ),
        date="{} de {} de {}",
        time=("{}", "{} y {}"),
        before_noun=table("uno un, veintiuno veintiún"),
        as_hour=table("uno una, veintiuno veintiuna"),
    ),
    "fr": Vocabulary(
        code="fr",
        of="de",
        marks=table(
            """. point, / slash, @ arobase, - tiret, _ tiret bas, – à, − moins, & et, + plus,
            = égale, ¢ et"""
        ),
        decimal_mark="virgule",
        units=table(
            """€ euro/euros, $ dollar/dollars, £ livre/livres, ¢ centime/centimes, % pour cent,
            km kilomètre/kilomètres, m mètre/mètres, cm centimètre/centimètres,
            mm millimètre/millimètres, kg kilo/kilos, g gramme/grammes, l litre/litres,
            ml millilitre/millilitres, h heure/heures, min minute/minutes, °C degré/degrés,
            km/h kilomètre-heure/kilomètres-heure"""
        ),
        abbreviations=table(
            """M. monsieur, MM. messieurs, Mme madame, Mlle mademoiselle, Dr docteur, Dr. docteur,
            n° numéro, env. environ"""
        ),
        months=(
            "janvier", "février", "mars", "avril", "mai", "juin",
            "juillet", "août", "septembre", "octobre", "novembre", "décembre",
        ),
        date="{} {} {}",
        time=("{} heures", "{} heures {}"),
        before_noun={},
        as_hour=table("un une"),
        ordinal_mark=r"(?:er|re|ère|e|ème)\b",
    ),
    "it": Vocabulary(
        code="it",
        of="di",
        marks=table(
            """. punto, / barra, @ chiocciola, - trattino, _ trattino basso, – a, − meno, & e,
            + più, = uguale a, ¢ e"""
        ),
        decimal_mark="virgola",
        units=table(
            """€ euro, $ dollaro/dollari, £ sterlina/sterline, ¢ centesimo/centesimi, % per cento,
            km chilometro/chilometri, m metro/metri, cm centimetro/centimetri,
            mm millimetro/millimetri, kg chilo/chili, g grammo/grammi, l litro/litri,
            ml millilitro/millilitri, min minuto/minuti, °C grado/gradi,
            km/h chilometro orario/chilometri orari"""
        ),
        abbreviations=table(
            """Sig. signor, Sig.ra signora, Dott. dottor, Dott.ssa dottoressa, Prof. professor,
            pag. pagina"""
        ),
        months=(
            "gennaio", "febbraio", "marzo", "aprile", "maggio", "giugno",
            "luglio", "agosto", "settembre", "ottobre", "novembre", "dicembre",
        ),
        date="{} {} {}",
        time=("{}", "{} e {}"),
        before_noun=table("uno un"),
        as_hour=table("uno una"),
    ),
    "pt": Vocabulary(
        code="pt_BR",
        of="de",
        marks=table(
            """. ponto, / barra, @ arroba, - hífen, _ sublinhado, – a, − menos, & e, + mais,
            = igual a, ¢ e"""
        ),
        decimal_mark="vírgula",
        units=table(
            """€ euro/euros, $ dólar/dólares, R$ real/reais, £ libra/libras, ¢ centavo/centavos,
            % por cento, km quilômetro/quilômetros, m metro/metros, cm centímetro/centímetros,
            mm milímetro/milímetros, kg quilo/quilos, g grama/gramas, l litro/litros,
            ml mililitro/mililitros, min minuto/minutos, °C grau/graus,
            km/h quilômetro por hora/quilômetros por hora"""
        ),
        abbreviations=table(
            """Sr. senhor, Sra. senhora, Dr. doutor, Dra. doutora, Prof. professor, nº número,
            pág. página"""
        ),
        months=(
            "janeiro", "fevereiro", "março", "abril", "maio", "junho",
            "julho", "agosto", "setembro", "outubro", "novembro", "dezembro",
        ),
        date="{} de {} de {}",
        time=("{} hora/{} horas", "{} e {}"),
        before_noun={},
        as_hour=table("um uma, dois duas"),
    ),
    "de": Vocabulary(
        code="de",
        marks=table(
            """. Punkt, / Schrägstrich, @ at, - Bindestrich, _ Unterstrich, – bis, − minus,
            & und, + plus, = gleich, ¢ und"""
        ),
        decimal_mark="Komma",
        units=table(
            """€ Euro, $ Dollar, £ Pfund, ¢ Cent, % Prozent, km Kilometer, m Meter, cm Zentimeter,
            mm Millimeter, kg Kilo, g Gramm, l Liter, ml Milliliter, °C Grad,
            km/h Kilometer pro Stunde"""
        ),
        abbreviations=table(
            """Dr. Doktor, Prof. Professor, Nr. Nummer, ca. circa, bzw. beziehungsweise,
            z.B. zum Beispiel, d.h. das heißt"""
        )
        | {"z. B.": "zum Beispiel", "d. h.": "das heißt"},
        months=(
            "Januar", "Februar", "März", "April", "Mai", "Juni",
            "Juli", "August", "September", "Oktober", "November", "Dezember",
        ),
        date="{} {} {}",
        time=("{} Uhr", "{} Uhr {}"),
        before_noun=table("eins ein"),
        as_hour=table("eins ein"),
        ordinal_mark=r"\.(?= {months}|(?<=\b(?i:der|die|das|de[mns]|[aiu]m|zum) \d+\.) \w)",
        last_ordinal_day=31,
        inflect=_by_german_case,
    ),
}  # fmt: skip
