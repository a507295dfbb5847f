"""Units, as far as is needed to tell pb from fb, and kelvin from ohm."""

import math
import re
from typing import NamedTuple

PREFIXES = dict(
    zip("afpnµμumckMGTP", (-18, -15, -12, -9, -6, -6, -6, -3, -2, 3, 6, 9, 12, 15), strict=True)
)
_DEGREE = math.pi / 180
_MULTIPLES = {
    name: (size, symbol)
    for names, size, symbol in [
        ("barn", 1, "b"),
        ("°C", 1, "K"),
        ("Ohm ohm", 1, "Ω"),
        ("Å \N{ANGSTROM SIGN} Angstrom angstrom", 1e-10, "m"),
        ("G gauss Gauss", 1e-4, "T"),
        ("deg degree degrees °", _DEGREE, "rad"),
        ("arcmin", _DEGREE / 60, "rad"),
        ("arcsec", _DEGREE / 3600, "rad"),
        ("mas", _DEGREE / 3.6e6, "rad"),
        ("min", 60, "s"),
        ("h", 3600, "s"),
        ("d day days", 86400, "s"),
    ]
    for name in names.split()
}
_SYMBOLS = "eV|erg|bar|b|mag|m|s|g|V|A|K|Hz|T|Pa|W|Jy|J|N|F|Gy|Bq|rad|pc|Ω"
_SYMBOLS = "|".join([_SYMBOLS, *_MULTIPLES])
_UNIT = re.compile(
    rf"(?:[×x*]?(?:10\^|1[eE])(?P<tens>[+-]?\d\d?)[×x*·]?)?"
    rf"(?:(?P<prefix>[{''.join(PREFIXES)}])??(?P<symbol>{_SYMBOLS})(?![A-Za-z])"
    r"(?:\^?(?P<power>-?\d))?(?P<rest>[/*·].*)?)?"
)
_PLAIN = str.maketrans("−⁻⁰¹²³⁴⁵⁶⁷⁸⁹", "--0123456789", " ${}")


class Unit(NamedTuple):
    """10^`exponent` times the `base`."""

    exponent: float
    base: str


def parsed(text: str) -> Unit | None:
    """Such as 'fb/GeV', 'MeV^2' or '10^-3 pb'. Only the first symbol's prefix is set apart."""
    text = re.sub(r"\\(?:mathrm|text|rm)|\\times", "", re.sub("10(?=[⁻¹²³⁴⁵⁶⁷⁸⁹])", "10^", text))
    text = re.sub(r"(?:deg(?:rees?)?|°)[ _]?(?:C|Celsius)\b", "°C", text)
    found = _UNIT.fullmatch(re.sub(r"(?<=[a-zA-Z]) (?=[a-zA-Z])", "·", text).translate(_PLAIN))
    if not found or not found[0]:
        return None
    power, symbol = int(found["power"] or 1), found["symbol"] or ""
    size, symbol = _MULTIPLES.get(symbol, (1, symbol))
    scale = PREFIXES.get(found["prefix"], 0) + math.log10(size)
    base = symbol and f"{symbol}^{power}{found['rest'] or ''}"
    return Unit(int(found["tens"] or 0) + power * scale, base)


def conversion(source: str, target: str) -> float | None:
    """The factor from one unit to another, if they are known to differ by no more."""
    old, new = parsed(source), parsed(target) if target else Unit(0, "")
    if old and new and old.base == new.base:
        return 10.0 ** (old.exponent - new.exponent)
    return None


def are_at_odds(first: str, second: str) -> bool:
    """Whether two units surely differ, and not by a mere factor."""
    one, other = parsed(first), parsed(second)
    if not (one and other) or one.base == other.base:
        return False
    symbols = {unit.base.partition("^")[0] for unit in (one, other)} - {""}
    return len(symbols) == 2 or one.exponent != other.exponent
