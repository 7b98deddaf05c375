"""The words that carry a text's meaning, and the direction that they give to a change."""

import re
from functools import lru_cache

UP = (
    r"(?:up|r[io]se[ns]?|rising|gr[eo]w\w{0,3}|increas\w{1,3}|gain\w{0,3}|improv\w{1,6}|higher|more|greater|larger"
    r"|bigger|above|ahead|beat|exceed\w{0,3}|expan[ds]\w{0,3}|climbed|jumped|rais\w{1,3}|widened"
    r"|surged|soared)"
)
DOWN = (
    r"(?:down|f[ae]ll\w{0,3}|declin\w{1,3}|decreas\w{1,3}|drop\w{0,4}|shr[aiu]nk\w{0,3}|contract(?:ed|ion)|lower"
    r"|less|fewer|smaller|below|behind|miss(?:ed)?|shortfall|reduc\w{1,4}|slipped|slid|dipped|narrowed|worsened"
    r"|deteriorat\w{1,3}|loss(?:es)?|los[te]|deficit|negative|plunged|plummeted|tumbled|slumped|sank)"
)
_FILLER_TEXT = """a about according actually additionally all also am amount amounted an and answer any approximately
approx are around as at based be been being believe best between both but by calculated came can company compute could
data did do does dollars during each end ended ending equal equals estimate figure final fiscal for from fy give guess
had has have he her here his how however i if in information into is it its just let likely many me most much my nearly
no not number of on one only or our out over per period please probably provided question reported result roughly say
she should so some state stood such than that the their them then there therefore these they think this those through
thus to total us usd use used using value was we were what when where whether which while who why will with would year
years yes you your inc corp corporation co ltd plc llc"""
_FILLER = frozenset(_FILLER_TEXT.split())
_WORD = re.compile(r"\b(?:[qh][1-4]|(?<![$.])\dm|[a-z]{1,3}&[a-z]{1,2})\b|[^\W\d_]{2,}")
_SUFFIX = re.compile(r"(?<=\w{3})(?:ing|ed|es|e|s|ly)$")
_NAME = re.compile(r"\b[A-Z][A-Za-z&]+|(?<![$.])\b\dM\b")
_YEAR = re.compile(r"(?=[12Ff])(?:(?<![\d$.,])(?:19|20)(\d\d)(?![\d%]|[.,]\d)|\b[Ff][Yy] ?'?(\d\d)\b)")
_UP, _DOWN = re.compile(rf"\b{UP}\b", re.I), re.compile(rf"\b{DOWN}\b", re.I)
MOVES = re.compile(rf"\b(?:{UP}|{DOWN})\b", re.I)
BRACKETED = re.compile(r"\([^()]{0,200}\)")
PAID_OUT = re.compile(r"\b(?:outflows?|used|spent|burned)\b", re.I)
NEGATION = re.compile(r"\b(?:not|no|none|never|neither|cannot|rather than|as opposed to|instead of)\b|n't", re.I)
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = rf"({'|'.join(_MONTHS)})(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?\b\.?"
_DATE = re.compile(
    rf"\b(?:{_MONTH} (\d\d?)(?:st|nd|rd|th)?\b|(\d\d?)(?:st|nd|rd|th)? {_MONTH}"
    r"|(\d\d?)/(\d\d?)/\d\d|\d{4}-(\d\d)-(\d\d))"
)
_SMALL = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen"
_SMALL += " seventeen eighteen nineteen"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_NUMBERS = {word: n for n, word in enumerate(_SMALL.split())} | {w: 20 + 10 * n for n, w in enumerate(_TENS.split())}
_SPELT = re.compile(
    rf"\b(?:(?:{'|'.join(_TENS.split())})[ -](?:{'|'.join(_SMALL.split()[1:10])})|{'|'.join(_NUMBERS)})\b"
    r"(?!-| (?:of|hundred|thousand)\b)",
    re.I | re.A,
)
_MARKUP = re.compile(r"\*\*|`|\\(?:boxed|text|mathbf)\{|\\[\[\]()]|\\(?=[$%*])|[{}\u200b\r]")
_VARIANTS = {"\u2019": "'", "\xa0": " ", "\t": " ", "\\approx": "≈", "\\times": "*"}
_VARIANTS |= {"▲": " up ", "▼": " down "}
_VARIANTS |= {
    "½": ".5",
    "¼": ".25",
    "¾": ".75",
    "half a percent": "0.5 percent",
    "quarter of a percent": "0.25 percent",
}
_UNSAID = re.compile(r"~~[^~\n]{1,200}~~|<!--[^<>]{0,2000}-->")
_SAME_WORDS = {
    **dict.fromkeys(["sales", "turnover"], "revenue"),
    **dict.fromkeys(["original", "originally", "initially"], "first"),
    **dict.fromkeys(["earned", "earnings"], "income"),
    **dict.fromkeys(["revised", "recast"], "restated"),
}
_SAME_PHRASES = {"net sales": "sales", "net profit": "net income", "research and development": "r&d"}
_SAME_PHRASES |= {
    f"{ordinal}{space}quarter": f"q{number}"
    for number, ordinal in enumerate(["first", "second", "third", "fourth"], 1)
    for space in " -"
}
_SAME_PHRASES |= {"fcf": "free cash flow", "ocf": "operating cash flow", "ttm": "trailing twelve month"}
_PHRASE = re.compile(rf"\b(?:{'|'.join(_SAME_PHRASES)})\b")
_BOTH_SIGNS = re.compile(r"\b\w{1,20} ?/ ?\(\w{1,20}\)")
_TIGHT_BULLET = re.compile(r"\n-[A-Za-z]{4}")
_SPACES = re.compile("  +")


def plain(text: str) -> str:
    """The text as a reader sees it: without Markdown, LaTeX, what is struck out, and typographic variants."""
    text = _MARKUP.sub("", text.encode(errors="replace").decode())
    if "~~" in text or "<!--" in text:
        text = _UNSAID.sub(" ", text)
    for variant, usual in _VARIANTS.items():
        text = text.replace(variant, usual)
    if _TIGHT_BULLET.search(text):  # so a hyphen before a figure is a bullet too, and no minus sign
        text = text.replace("\n-", "\n- ")
    return _SPACES.sub(" ", text).strip()


def stems(text: str) -> list[str]:
    """The content words in order, cut so that `operations` and `operating` are the same."""
    words = _WORD.findall(_PHRASE.sub(lambda match: _SAME_PHRASES[match[0]], text.lower()))
    return [_stem(word[:12]) for word in words if word not in _FILLER]


@lru_cache(maxsize=4096)
def _stem(word: str) -> str:
    return _SUFFIX.sub("", _SAME_WORDS.get(word, word))[:6]


def names(text: str) -> list[str]:
    """The stems of the capitalised words."""
    return stems(" ".join(_NAME.findall(text)))


def years(text: str) -> list[str]:
    """The last two digits of each year, so that `FY24` is `2024`."""
    return [full or short for full, short in _YEAR.findall(text)]


def direction(text: str) -> int:
    """1 if the text speaks only of rises, -1 if only of falls, else 0."""
    return bool(_UP.search(text)) - bool(_DOWN.search(text))


def has_fall(text: str) -> bool:
    """Not in a heading that allows for both signs, such as `gain / (loss)`."""
    return bool(_DOWN.search(_BOTH_SIGNS.sub(" ", text)))


def dates(text: str) -> set[str]:
    """Each day of a month that is named, as `5/15`, however it is written."""
    found = set()
    for month, day, day_first, month_last, *numbers in _DATE.findall(text.lower()):
        if name := month or month_last:
            numbers = [_MONTHS.index(name) + 1, day or day_first]
        found.add("/".join(str(int(number)) for number in numbers if number))
    return found


def without_dates(text: str) -> str:
    return _DATE.sub(" ", text.lower())


def in_digits(text: str) -> str:
    """The text with whole numbers under a hundred, such as `forty-seven`, written in digits."""
    return _SPELT.sub(lambda match: str(sum(_NUMBERS[word] for word in re.split("[ -]", match[0].lower()))), text)
