"""Keeping passwords and tokens out of messages and outputs."""

import re
from collections.abc import Iterator, Mapping
from urllib.parse import quote, unquote

MASK = "***"
_VARIABLE = re.compile(r"\$\{\w+\}")
_URL = re.compile(r"[a-z][\w+.-]{0,40}://\S*[^\s'\",;)]", re.IGNORECASE)
# A user's name runs to the first colon, and may hold an at sign, as SQLAlchemy has it. A password runs to the last.
_PASSWORD = re.compile(r"://[^:/\n]*:([^\n]+)(?=@)")
_LONE_TOKEN = re.compile(r"^https?://([^:/\s]+)(?=@[^@/]*(?:/|$))", re.IGNORECASE)
_PARAMETER = re.compile(r"(?<=[?&;])([\w.-]{1,80})=(?=([^&\n]+))")
_SECRET_NAME = re.compile(
    r"pass(word|wd|phrase|code)|pwd|token|secret|signature|credential|odbc_connect|jwt|bearer|hmac|authoriz"
    r"|(pass|sig|auth|key|ticket|session)(_?id)?\d*$|^code$|(access|auth|api|app|security|verification|invite)_?code$"
)
_HARMLESS_NAME = re.compile(r"(^|_)(sort|partition|primary|foreign|group|join|row|series|ssl|mon|tur)_?key$")
_SHORTEST_SECRET = 4  # shorter text would match ordinary words and figures

_stand_ins: dict[str, str] = {}


def conceal(secret: str, stand_in: str = MASK) -> None:
    """Have `redact` replace this text from now on."""
    if len(secret) >= _SHORTEST_SECRET:
        _stand_ins.setdefault(secret, stand_in)


def conceal_url(url: str) -> None:
    """Have `redact` replace this URL's secrets from now on, wherever they stand."""
    for start, end in _secrets_in(url):
        # A driver takes what follows an at sign in a password for the host, and says that it cannot find it.
        for piece in (url[start:end], *url[start:end].split("@")):
            conceal(piece)


def _secrets_in(url: str) -> Iterator[tuple[int, int]]:
    """Yield where each secret in a URL starts and ends. `${NAME}` gives nothing away, so it is none."""
    spans = [found.span(1) for pattern in (_PASSWORD, _LONE_TOKEN) for found in pattern.finditer(url)]
    for found in _PARAMETER.finditer(url):
        name = re.sub(r"[.-]", "_", found[1].lower())
        if _SECRET_NAME.search(name) and not _HARMLESS_NAME.search(name):
            spans.append(found.span(2))
    return ((start, end) for start, end in sorted(spans) if not _VARIABLE.fullmatch(url, start, end))


def mask_url(url: str) -> str:
    """Return one URL without its password or tokens."""
    if "://" not in url:
        return url
    masked, done = "", 0
    for start, end in _secrets_in(url):
        if start >= done:
            masked += url[done:start] + MASK
        done = max(done, end)
    return masked + url[done:]


def mask_whole_url(url: str) -> str:
    """Return no more than the scheme of a URL whose secrets may be anywhere in it. A lone `${NAME}` stays."""
    if _VARIABLE.fullmatch(url.strip()):
        return url
    scheme = re.match(r"[A-Za-z][\w+.-]{0,40}://", url)
    return scheme[0] + MASK if scheme else MASK


def mask_urls(text: str) -> str:
    """Return prose or a query, in which a URL ends at a space, with the secrets taken out of each URL."""
    return _URL.sub(lambda found: mask_url(found[0]), text)


def scrub(text: str, stand_ins: Mapping[str, str]) -> str:
    """Return the text with a stand-in for each of these values, however a driver has quoted it."""
    for value in sorted(stand_ins, key=len, reverse=True):
        for spelling in dict.fromkeys((value, quote(value, safe=""), unquote(value))):
            if len(spelling) > 2 and spelling in text:
                text = stand_ins[value].join(re.split(rf"(?<![^\W_]){re.escape(spelling)}(?![^\W_])", text))
    return text


def redact(message: str) -> str:
    """Return a message without the secrets in its URLs, or any that were passed to `conceal`."""
    return mask_urls(scrub(message, _stand_ins))
