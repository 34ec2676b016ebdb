"""Numbers as they are written around the world, and in accounts."""

import re
import unicodedata
from collections.abc import Sequence

_SPACES = "'’ \u00a0\u202f\u2009"


def _pattern(decimal: str, thousands: str) -> re.Pattern[str]:
    grouped = rf"[1-9]\d{{0,2}}(?:[{thousands}{_SPACES}]\d{{3}})+"
    indian = r"|[1-9]\d?(?:,\d\d)+,\d{3}" if thousands == "," else ""  # 12,34,567
    digits = rf"(?:\d+|{grouped}{indian})(?:[{decimal}]\d*)?|[{decimal}]\d+"
    return re.compile(rf"[+-]?(?:(?:{digits})(?:e[+-]?\d+)?|inf|infinity)", re.I | re.ASCII)


_NUMBER = {".": _pattern(".", ","), ",": _pattern(",", ".")}
_TO_PLAIN = {
    ".": str.maketrans("", "", "," + _SPACES),
    ",": str.maketrans(",", ".", "." + _SPACES),
}
_CURRENCY = "$€£¥₹"
_DRESSED = re.compile(
    rf"(?P<open>\()?(?P<sign>[+-]?)(?P<before>[{_CURRENCY}]?) ?"
    rf"(?P<number>[+-]?[\d.,][\d.,{_SPACES}]*?(?:[eE][+-]?\d+)?)(?P<minus>-?)"
    rf"(?P<after> ?[%{_CURRENCY}]| [^\W\d_]{{1,3}}[²³23]?| ?°[CF]?)?(?(open)\))"
)
#: Leading zeros mark a code, and so do more digits than a float can tell apart.
_CODE = re.compile(r"^(?:0\d+|\d{16,})$", re.MULTILINE)


def decimal_marks(texts: Sequence[str]) -> list[str]:
    """Return the decimal marks with which every text is a number."""
    if not re.search("[.,]", "".join(texts)):
        return ["."] if all(map(_NUMBER["."].fullmatch, texts)) else []
    return [mark for mark, pattern in _NUMBER.items() if all(map(pattern.fullmatch, texts))]


def strip_units(texts: Sequence[str]) -> tuple[list[str], str] | None:
    """Return the bare numbers and their unit, for amounts such as `(€5)`, `5 kg` or `5-`."""
    bare, units = [], set()
    for text in texts:
        if not (parts := _DRESSED.fullmatch(plain_characters(text))):
            return None
        sign = "-" if parts["open"] or parts["minus"] else ""
        bare.append(sign + parts["sign"] + parts["number"].strip())
        units.add(parts["before"] + (parts["after"] or "").strip())
    # Beside 5%, a bare 0.05 may be the same amount. Beside $5, a bare 5 is.
    if units - {""} <= set(_CURRENCY) and len(units) > 1:
        units.discard("")
    return (bare, units.pop()) if len(units) == 1 else None


def plain_characters(text: str) -> str:
    if text.isascii():
        return text
    # Full-width digits become plain ones, but a superscript must not: 10² is not 102.
    plain = (c if c in "⁰¹²³⁴⁵⁶⁷⁸⁹" else unicodedata.normalize("NFKC", c) for c in text)
    return "".join(plain).replace("−", "-").replace("–", "-")


def looks_like_number(text: str) -> bool:
    bare, _ = strip_units([text]) or ([text], "")
    return bool(decimal_marks(bare))


def possible_values(texts: Sequence[str]) -> list[list[float]]:
    """Return the numbers under each decimal mark that fits them all."""
    bare, _ = strip_units(texts) or (texts, "")
    return [to_floats(bare, mark) for mark in decimal_marks(bare)]


def first_code(texts: Sequence[str]) -> str | None:
    """Return a value such as 007, which a number could not hold, if all values are digits."""
    found = _CODE.search("\n".join(texts)) if all(map(str.isdigit, texts)) else None
    return found[0] if found else None


def to_floats(texts: Sequence[str], decimal: str) -> list[float]:
    plain = "\n".join(texts).translate(_TO_PLAIN[decimal])
    return list(map(float, plain.split("\n"))) if texts else []
