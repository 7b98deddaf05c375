"""From a file's bytes to its text."""

import codecs
import re
import unicodedata

from agent_kit.errors import InputError

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8"),
)
_LEGACY = ["cp1252", "mac_roman", "cp1250", "cp1251", "cp932", "gb18030", "cp949", "cp950"]
"""What spreadsheets save as plain CSV, by system and region, the commonest first."""
_UTF8_OF_LATIN_TEXT = re.compile(rb"[ -~](?:[\xc2\xc3][\x80-\xbf]|\xe2[\x80-\x88][\x80-\xbf])[ -~]")


def decode(content: bytes) -> tuple[str, list[str]]:
    """The text, with `\\n` for every line end, and a notice if its encoding had to be guessed."""
    notices = []
    encoding = _declared_encoding(content)
    try:
        text = content.decode(encoding or "utf-8")
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        encoding = None if encoding or _UTF8_OF_LATIN_TEXT.search(content) else _legacy_encoding(content)
        if encoding is None:
            raise InputError(f"line {line}: the text is damaged or mixes encodings. Save it as UTF-8.") from None
        text = content.decode(encoding, errors="replace")
        sample = re.search(r"\S{0,20}[^\x00-\x7f]\S{0,20}", text.split("\n", line)[line - 1])
        shown = f", which gives {sample[0]!r} on line {line}" if sample else ""
        notices.append(f"it is not UTF-8, and was read as {encoding}{shown}. If that is wrong, save it as UTF-8.")
    text = text.rstrip("\0\x1a")  # the padding and the end-of-file mark of old exporters
    if "\0" in text:
        raise InputError("this is not a text file. Save it as CSV, XLSX or JSON Lines.")
    text = re.sub(r"\r{1,2}\n|\r", "\n", text).replace("\ufeff", "")
    return unicodedata.normalize("NFC", text), notices


def _declared_encoding(content: bytes) -> str | None:
    for mark, encoding in _MARKS:
        if content.startswith(mark):
            return encoding
    head = content[:200]
    for offset, encoding in ((1, "utf-16-le"), (0, "utf-16-be")):
        if head[offset::2].count(0) > len(head) / 4:
            return encoding
    return None


def _legacy_encoding(content: bytes) -> str | None:
    from charset_normalizer import from_bytes

    matches = from_bytes(content, cp_isolation=_LEGACY)
    # Little text cannot tell close encodings apart, so the commonest wins unless it reads clearly worse.
    least = min((match.chaos for match in matches), default=0)
    plausible = {name for match in matches if match.chaos <= least + 0.05 for name in match.could_be_from_charset}
    return next((encoding for encoding in _LEGACY if encoding in plausible), None)
