"""Takes secrets out of text before it is written down."""

import re
from collections.abc import Iterable, Mapping

from tripod.legs.mcp import SHORTEST_MASKED

MASK = "[masked]"
_SECRET_WORD = (
    r"(?:KEY|TOKEN|SECRET|PASSW(?:OR)?D|PASSPHRASE|CREDENTIAL|COOKIE|_PWD"
    r"|(?:PASS|_PAT)(?![A-Z])|AUTH(?!OR(?!IZ)))"
)
_SECRET_NAME = re.compile(_SECRET_WORD, re.IGNORECASE)
_SHORTEST_SECRET = 4
_SWITCHES = ("true", "false", "none", "null")
_VALUE = r"""(?:"[^"\n]*"|'[^'\n]*'|\\"[^"\n]*"|[^\s"';&|]+)"""
_KEY_FORMATS = (
    r"[spr]k[-_](?:ant-|proj-|or-|live_|test_)?[\w-]{20,}",
    r"(?:gh[pousr]|github_pat|npm|hf|gsk|r8|dop_v1|whsec)_\w{20,}",
    r"(?:glpat|xai|pplx|pypi|xox[a-z]|xapp)-[\w-]{10,}",
    r"(?:AKIA|ASIA)[A-Z0-9]{16}",
    r"(?:AIza|ya29\.)[\w-]{30,}",
    r"SG\.[\w-]{16,}\.[\w-]{16,}",
    r"eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*",
)
_KEY = re.compile(rf"()(?<![\w-])(?:{'|'.join(_KEY_FORMATS)})")
_IN_URL = (
    re.compile(r"(://[^\s/:]{0,200}:)(?!\d+/)\S{1,500}(?=@)"),
    re.compile(r"(https?://)[^\s/:@]{8,500}(?=@)"),
)
# What the first group matches is kept.
_PATTERNS = [
    re.compile(
        r"()-----BEGIN [A-Z ]*PRIVATE KEY.*?(?:-----END [A-Z ]*PRIVATE KEY[A-Z ]*-----|\Z)", re.DOTALL
    ),
    re.compile(
        r"""((?:authorization|api-key|auth-token|cookie)[\\"']*\s*:[\s\\"']*)[^\n"'\\]+""", re.IGNORECASE
    ),
    re.compile(r"(\bBearer\s+)[\w.~+/=-]{8,}", re.IGNORECASE),
    *_IN_URL,
    re.compile(r"((?:password|secret|token): +)[^\s\"']+", re.IGNORECASE),
    re.compile(r"""(\s(?:-u|--user)[ =]["']?[^\s:]{1,200}:)[^\s"']+"""),
    re.compile(rf"""({_SECRET_WORD}\w{{0,40}}(?:=|\\?"\s*:\s*))(?!=){_VALUE}""", re.IGNORECASE),
    re.compile(rf"(--[\w-]{{0,40}}{_SECRET_WORD} +)(?!-){_VALUE}", re.IGNORECASE),
    _KEY,
]


def without_keys(text: str) -> str:
    """Only the providers' own formats, so that nothing which could run is hidden."""
    return _KEY.sub(MASK, text)


def has_password_in_url(text: str) -> bool:
    return any(pattern.search(text) for pattern in _IN_URL)


def looks_secret(name: str, value: str) -> bool:
    """By its name, unless the value is only a switch or a size; or by the value's form."""
    is_setting = value.lower() in _SWITCHES or re.fullmatch(r"[0-9]{0,6}", value)
    return bool(
        (_SECRET_NAME.search(name) and not is_setting) or _KEY.search(value) or has_password_in_url(value)
    )


def only_secrets(named: Mapping[str, str]) -> dict[str, str]:
    """By the look of each name."""
    return {name: value for name, value in named.items() if _SECRET_NAME.search(name)}


def secret_values(named: Mapping[str, str]) -> list[str]:
    return list(only_secrets(named).values())


class ValueMasker:
    """Replaces known values, the longest first."""

    def __init__(self, replacements: Mapping[str, str]) -> None:
        self._replacements = sorted(replacements.items(), key=lambda pair: -len(pair[0]))

    @staticmethod
    def by_name(named: Mapping[str, str]) -> "ValueMasker":
        """Writes `$NAME` for each value. Output comes line by line, so each line of a value counts."""
        lines = ((line, name) for name, value in named.items() for line in value.splitlines())
        return ValueMasker({line: f"${name}" for line, name in lines if len(line) >= SHORTEST_MASKED})

    def mask(self, text: str) -> str:
        for value, replacement in self._replacements:
            text = text.replace(value, replacement)
        return text


class Masker:
    """Masks known secrets, and whatever has the form of one."""

    def __init__(self, secrets: Iterable[str]) -> None:
        self._secrets: dict[str, str] = {}
        self.add(secrets)

    def add(self, secrets: Iterable[str]) -> None:
        # A header's value is also masked without its scheme, and a key line by line.
        pieces = {piece for whole in secrets for piece in (whole, *whole.splitlines(), *whole.split()[-1:])}
        worthwhile = (one for one in pieces if len(one) >= _SHORTEST_SECRET and one.lower() not in _SWITCHES)
        self._secrets |= dict.fromkeys(worthwhile, MASK)
        self._known = ValueMasker(self._secrets)

    def mask(self, text: str) -> str:
        text = self._known.mask(_PATTERNS[0].sub(MASK, text))
        for pattern in _PATTERNS[1:]:
            text = pattern.sub(rf"\1{MASK}", text)
        return text
