"""Labels as text. Where plain text would lose a label, it is a Python literal, and the file says so."""

import ast
import re
import unicodedata

from ..tables.labels import Label, as_label

LITERALS = "literals"  # the column that names the columns in which literals are to be read
INTEGER = re.compile(r"0|-?[1-9][0-9]*")


def _fragile(text: str) -> bool:
    """Whether a reader would trim or lose it, a spreadsheet run it, or a terminal obey it."""
    return not text or text[0] in "=+-@" or text != text.strip() or not text.isprintable()


def _looks_literal(text: str) -> bool:
    return text.startswith(("'", '"', "(")) or bool(INTEGER.fullmatch(text))


def needs_literals(labels: list[Label], typed: bool) -> bool:
    """`typed` is for a format that can tell text from numbers."""
    texts = [label for label in labels if isinstance(label, str)]
    if len(texts) < len(labels) or "" in texts:
        return True
    return not typed and (any(map(_fragile, texts)) or all(map(INTEGER.fullmatch, texts)) or bool(twins(texts)))


def twins(texts: list[str]) -> tuple[str, str] | None:
    """Two spellings that are likely one label: 1 and 1.0, or an accent in one character and in two."""
    distinct = set(texts)
    for text in texts:
        usual = text[:-2] if text.endswith((".0", ",0")) and INTEGER.fullmatch(text[:-2]) else text
        if (usual := unicodedata.normalize("NFC", usual)) != text and usual in distinct:
            return usual, text
    return None


def spell(label: Label) -> str:
    plain = isinstance(label, str) and not (_fragile(label) or _looks_literal(label))
    return str(label) if plain else repr(label)


def unspell(text: str) -> Label:
    try:
        return as_label("a literal", ast.literal_eval(text)) if _looks_literal(text) else text
    except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
        raise ValueError(f"{text!r:.200} is not an integer, a quoted string or a tuple of them") from None
