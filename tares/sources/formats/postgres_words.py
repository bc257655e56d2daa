"""PostgreSQL's own words in a log that is in another language, or whose double spaces were squeezed on the way."""

import re

# German, Spanish, French, Italian, Russian and Swedish, as the server's message catalogues have them.
_TRANSLATIONS = {
    "LOG": "СООБЩЕНИЕ LOGG",
    "ERROR": "FEHLER ERREUR ERRORE ОШИБКА FEL",
    "FATAL": "FATALE ВАЖНО FATALT",
    "PANIC": "PANIK PANICO ПАНИКА",
    "WARNING": "WARNUNG ATTENTION ATTENZIONE ПРЕДУПРЕЖДЕНИЕ VARNING",
    "NOTICE": "HINWEIS NOTIFICA ЗАМЕЧАНИЕ NOTIS",
    "DETAIL": "DETALLE DÉTAIL DETTAGLI ПОДРОБНОСТИ DETALJ",
    "HINT": "TIPP ASTUCE SUGGERIMENTO ПОДСКАЗКА TIPS",
    "CONTEXT": "ZUSAMMENHANG CONTEXTO CONTEXTE CONTESTO КОНТЕКСТ KONTEXT",
    "STATEMENT": "ANWEISUNG SENTENCIA INSTRUCTION ISTRUZIONE ОПЕРАТОР SATS",
    "QUERY": "ANFRAGE CONSULTA REQUÊTE ЗАПРОС FRÅGA",
}
_ENGLISH = {word: english for english, words in _TRANSLATIONS.items() for word in [english, *words.split()]}
_HEADING = re.compile(rf"(?m)^(?![ \t])(.{{0,250}}?)\b({'|'.join(_ENGLISH)}) ?: +")
_DURATION = re.compile(
    r":  (?:duration|Dauer|duración|durée|durata|продолжительность|varaktighet) ?: ([\d.]+) \w\w,? *"
)
_STATEMENT = re.compile(r"(:| ms)  (?:Anweisung|sentencia|instruction|istruzione|оператор|sats) ?:")


def in_english(text: str) -> str:
    """Only what sets levels, durations and queries apart. The sentences stay as they are."""
    text = _HEADING.sub(lambda found: f"{found[1]}{_ENGLISH[found[2]]}:  ", text)
    return _STATEMENT.sub(r"\1  statement:", _DURATION.sub(r":  duration: \1 ms  ", text))
