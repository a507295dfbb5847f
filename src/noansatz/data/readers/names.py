"""What the name of a column or of an error says about it."""

import re
import unicodedata
from dataclasses import dataclass


def _vocabulary(words: str) -> frozenset[str]:
    return frozenset(words.split())


_ERROR = _vocabulary(
    "err errs error errors unc uncs uncert uncertainty uncertainties std stdev stddev stderr sd "
    "sdev sem ± pm fehler unsicherheit erreur incertitude errore erro incertidumbre"
)
_STATISTICAL = _vocabulary("stat stats statistical statistic statistics")
_UNCORRELATED = _vocabulary("uncor uncorr uncorrelated ptp")
_SYSTEMATIC = _vocabulary("sys syst systematic systematics")
_NORMALISATION = _vocabulary("lumi luminosity norm normalisation normalization")
_TOTAL = _vocabulary("tot total combined")
_MAYBE_ERROR = _vocabulary("sigma sig σ delta δ d e s u se")
_UPPER = _vocabulary("+ plus up upper high hi max pos")
_LOWER = _vocabulary("- minus down dn lower low lo min neg")
_PERCENT = _vocabulary("% percent pct perc")
_RELATIVE = _vocabulary("rel relative frac fractional")
_FILLERS = _vocabulary("of on in abs absolute bar bars standard deviation dev")
_ERROR_WORDS = _ERROR | _STATISTICAL | _SYSTEMATIC | _UNCORRELATED
_QUALIFIERS = _ERROR_WORDS | _TOTAL | _UPPER | _LOWER | _PERCENT | _RELATIVE | _FILLERS

Y_NAMES = _vocabulary("y value values val fx yx yvalue yval ydata measurement measured")
X_NAMES = _vocabulary("x xvalue xval xdata")
COUNT_NAMES = _vocabulary("count counts events entries nevents")
INDEX_NAMES = _vocabulary("index idx id i n no nr num row point bin unnamed0")

CONFIDENCE = re.compile(
    r"(?i)(?<![\d.])(?<!sys)(?<!syst)((?:68|90|95|99)(?:\.\d+)?) ?%(?: ?C\.?[LI]\b)?"
)
_JOINED = re.compile(
    r"(?<=[a-z])(?=Err|Unc|Stat|Sys|Lumi|Norm|Low|High|err(?:or)?\b)"
    r"|(?i:(?<=sys|err|unc)|(?<=syst|stat)|(?<=error))(?=\d)"
)
_SQUARE = re.compile(r"(?i)(?:\^\{?2\}?|²|\*\*2|[ _]squared?|[ _]sq)\$?$|variance|(?<![a-z])var$")
_UNIT_IN_NAME = re.compile(r"(.+?)(?:\s*\[([^\[\]]*)\]|\s+\(([^()]*)\))")
_UNIT = re.compile(
    r"[\[(].*[\])]|.*%.*|[-1]|(?:(?:[afpnµμumckMGT]?(?:eV|b|m|s|g|V|A|K|Hz|T|Pa|W|J|N|sr|rad|pc|Ω"
    r"|mag|Jy|Å)|arcsec|arcmin|mas"
    r"|deg|°C?|c|h|min|a\.?u\.?|arb\.?|units?|counts|none|(?i:[kmgt]ev|ohm))(?![A-Za-z])"
    r"[-\d^*/ ·²³⁻¹(){}]*|1/|\()+"
)


def words_of(name: str) -> list[str]:
    """The words and signs of a name, in lower case."""
    name = unicodedata.normalize("NFKC", name).replace("+/-", "±").replace("+-", "±")
    name = re.sub(r"(?i)std\.? ?dev|standard.deviation", "std", name.replace("−", "-"))
    pattern = r"[δσ]|[^\W_]+|[%±]|\+(?!\w)|-(?!\w)|^[+-]"
    return re.findall(pattern, _JOINED.sub(" ", name).lower())


def key_of(name: str) -> str:
    """A name without case, spaces and punctuation."""
    return "".join(words_of(name))


def without_subject(name: str, subject: str) -> str:
    """The error of v_rel is not relative for being called v_rel_err."""
    words, own = " ".join(words_of(name)), words_of(subject)
    if _NORMALISATION.union(_QUALIFIERS - _FILLERS).intersection(own) and " ".join(own) in words:
        return words.replace(" ".join(own), "", 1).strip() or name
    return name


def without_square(name: str, subject: str) -> str:
    """The error of which error^2 or y_variance is the square. But dm^2 is the error of m^2."""
    root, own = _SQUARE.sub("", name), key_of(subject)
    if root == name or (_SQUARE.search(subject) and own in key_of(name)):
        return name
    meaning = meaning_of(root)
    return root if {meaning.subject, meaning.subject_if_error} & {"", own} else name


def name_and_unit(heading: str) -> tuple[str, str]:
    """Split 'Q2 [GeV^2]' or 'Q2 (GeV^2)'. In 'error (stat)', the bracket is part of the name."""
    heading = " ".join(heading.split())
    found = _UNIT_IN_NAME.fullmatch(heading)
    unit = (found[2] or found[3] or "") if found else ""
    if not found or set(words_of(unit)) & (_QUALIFIERS - _PERCENT - {"min", "-"}):
        return heading, ""
    return (heading, "") if unit in ("-", "+") else (found[1], unit)


def is_unit(cell: str) -> bool:
    """Whether a cell looks like a unit."""
    return len(cell) < 40 and bool(_UNIT.fullmatch(cell))


def is_telling(name: str) -> bool:
    """Whether a heading is one that prose would hardly hold."""
    meaning = meaning_of(name)
    return meaning.is_error or key_of(name) in X_NAMES | Y_NAMES | {"dy", "sigma"}


@dataclass(frozen=True)
class Meaning:
    """What a name says.

    Attributes:
        is_error: It is an error for certain.
        subject: The rest of the name: what it is the error of, or its source.
        subject_if_error: Likewise, if names such as sigma_H and dG are errors; else None.
        kind: "statistical", "normalisation", "systematic", "total" or "".
        side: +1 for an upper error or edge, −1 for a lower, else 0.
        stem: The name without its side.
    """

    is_error: bool
    subject: str
    subject_if_error: str | None
    kind: str
    side: int
    stem: str
    percent: bool
    relative: bool


def meaning_of(name: str, unit: str = "") -> Meaning:
    """Read a name."""
    name, unit = CONFIDENCE.sub(" ", name), CONFIDENCE.sub(" ", unit)
    words = words_of(re.sub(r"(?i)^([xy]|e[xy]|d[xy])(low|high|min|max|lo|hi)$", r"\1 \2", name))
    found, with_unit = set(words), {*words, *words_of(unit)}
    rest = [word for word in words if word not in _QUALIFIERS]
    subject = "".join(rest)
    sides = _UPPER | _LOWER
    doubtful: str | None
    if rest and rest[0] in _MAYBE_ERROR:
        doubtful = "".join(rest[1:])
    elif rest and rest[-1] in ("sigma", "sig", "σ"):
        doubtful = "".join(rest[:-1])
    else:
        prefixed = re.fullmatch(r"(?:sigma|delta|sig|err|[desu])(.+)", subject)
        doubtful = prefixed[1] if prefixed else None
    return Meaning(
        is_error=bool(found & _ERROR_WORDS) or subject in ("dstat", "dsys", "dsyst"),
        subject=subject,
        subject_if_error=doubtful,
        kind=_kind(found | {subject.removeprefix("d")}),
        side={"+": 1, "-": -1}.get(
            "".join(words[-1:]), bool(found & _UPPER) - bool(found & _LOWER)
        ),
        stem=" ".join(word for word in words if word not in sides),
        percent=bool(with_unit & _PERCENT),
        relative=bool(with_unit & _RELATIVE),
    )


def _kind(words: set[str]) -> str:
    statistical, systematic = words & _STATISTICAL, words & _SYSTEMATIC
    if statistical and systematic:
        return "total"
    if statistical or words & _UNCORRELATED:
        return "statistical"
    if words & _NORMALISATION:
        return "normalisation"
    return "systematic" if systematic else "total" if words & _TOTAL else ""
