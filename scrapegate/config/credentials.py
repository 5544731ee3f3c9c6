"""Tells credentials from values that only look like them, and spells the mask that stands for one.

Every rule that recognises a credential is here. The rules differ in breadth because a false match costs more in
some places than in others: dropping a header loses little, whereas masking part of a page changes the data.

`config.secrets` swaps secrets and masks. The secrets are collected by `source.credentials` from a source file's URLs
and bodies, by `resources.http.secrets` from its headers, cookies, variables and login, and by
`resources.archive.unmasked` from an attempt that was stored with no masks.
"""

import re
from functools import lru_cache

# How a source file refers to an environment variable.
SECRET = re.compile(r"\$\{(\w+)\}", re.ASCII)
# What is stored in place of a secret. It has only characters that URL, JSON and HTML escaping leave unchanged.
MASK_START = "__secret_"
MASK = MASK_START + "{}__"
REDACTED = "REDACTED"

# The broad rule: any name that contains one of these.
_STEMS = r"token|secret|passw|credential|key$"
# The narrower rule: a name that ends with one of these.
_SUFFIXES = r"token|secret|passw(?:or)?d|api[_-]?key|access[_-]?key"

# Environment variables whose values are removed from fixtures.
CREDENTIAL_VARIABLE = re.compile(_STEMS, re.IGNORECASE)
# Headers that are never archived, nor sent to another host.
CREDENTIAL_HEADER = re.compile(rf"{_STEMS}|auth|cookie|sess|[cx]srf", re.IGNORECASE)
# Script variables, JSON keys and form inputs whose values are removed from fixtures.
CREDENTIAL_NAME_IN_PAGE = rf"[\w-]{{0,40}}(?:{_SUFFIXES}|session[_-]?id|[cx]srf[\w-]{{0,20}})"

# These match a name's words, in lower case and joined by `_`. The first names a credential whatever its value.
_CERTAIN = re.compile(
    r"(?:(?:api|access|app|application|auth|client|consumer|developer|licen[cs]e|private|secret|subscription)_?key"
    r"|(?:api|access|app|auth|bearer|private|refresh|security|session)_?token"
    r"|secret|passw(?:or)?d|passphrase|(?<![a-z])pwd|authorization|credentials?|jwt)$"
)
_POSSIBLE = re.compile(
    r"(?:key|token|auth|signature|session|sess(?:ion)?_?id|(?:app|client)_?id|(?:^|_)(?:sig|sid|pass|pw|pin|login))"
    r"(?:_cookie)?$"
)
# A place in a list, or the name of a thing.
_LOOKALIKE = re.compile(
    r"(?:page|paging|pagination|next|prev|previous|start|last|after|cursor|continuation|scroll|sync|resumption"
    r"|sort|order|filter|facet|group|cache|partition|row|category|product|item|variant|project)_?(?:key|token)$"
)
_PLAIN_SETTING = re.compile(
    r"(?:^|_)(?:id|host|domain|url|path|site|store|shop|market|location|region|country|city|locale|language|currency"
    r"|category|collection|section|brand|query|search|sort|consent|version|date|agent|email|contact)$"
)
_PLAIN_IN_A_LOGIN = re.compile(
    r"(?:^|_)(?:user(?:name)?|login|name|mail|account|customer|company|tenant|type|scope|audience|resource"
    r"|remember(?:_?me)?|next|redirect(?:_to|_uri)?|return(?:_to)?|action|submit|commit|lang)$"
)
_ONE_TIME_CODE = re.compile(r"[cx]srf|nonce|^(?:code|ticket)$", re.IGNORECASE)
_ADDRESS = re.compile(r"/[a-z]|%2[Ff][a-z]|https?(?::|%3[Aa])")
# A term or a legislature's session, such as `fall2026`.
_PERIOD = re.compile(r"[A-Za-z]+[-_]?(?:19|20)\d\d|(?:19|20)\d\d[-_]?[A-Za-z]+")
_TOKEN = re.compile(r"(?=.*[0-9])(?=.*[A-Za-z]{3})\S+")
_KEY_FORMAT = re.compile(r"[spr]k[-_][\w-]{9,}|[0-9a-f]{16,}")
_NAME_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_RUN = re.compile(r"[A-Za-z0-9]+")
_CHANGE = re.compile(r"[a-z](?=[A-Z])|[A-Za-z](?=[0-9])|[0-9](?=[A-Za-z])")

# A quick test for the texts that `with_keys_masked` may change. It is for Arrow too, so it is not compiled.
MAY_HOLD_KEY = r"(?i)(?:key|token|secret|passw(?:or)?d|passphrase|pwd|authorization|credentials?|jwt)="
PARAMETER = re.compile(
    r"(?:^|[?&;#]|\\u0026)(?P<name>[\w.%\[\]-]{1,80})=(?P<value>[^\s&;#?'\"<>\\]+)", re.ASCII
)
LOGIN = re.compile(r"(?<=://)(?:[^\s/?#@:'\"<>\\]{0,300}:)?([^\s/?#'\"<>\\]{1,300})@")


@lru_cache(1024)
def _words(name: str) -> str:
    return "_".join(_NAME_WORD.findall(re.sub("%5[BDbd]", "_", name))).lower()


def mask_name(carrier: str) -> str:
    """The name in the mask of a secret that is sent in the parameter `carrier`."""
    return "_".join(_RUN.findall(carrier))


def is_distinctive(value: str) -> bool:
    """Whether a page could hold `value` only by repeating it: it is no ordinary word, price or small number."""
    if not any(map(str.isalpha, value)) or (value.isalpha() and not _CHANGE.search(value)):
        return len(value) >= 12
    return len(value) >= 6


def _looks_random(value: str) -> bool:
    """`9f8e7d6c5b` does. `summer-boots-2026`, `playstation5` and `SKU12345` do not."""
    for run in _RUN.findall(value):
        digits, changes = sum(map(str.isdigit, run)), len(_CHANGE.findall(run))
        if len(run) >= 24 or (changes >= 3 and digits and len(run) >= 8):
            return True
        if changes and digits >= 3 and len(run) >= 12:
            return True
    return len(_CHANGE.findall(value)) >= 6


def is_certain_name(name: str) -> bool:
    """Whether a parameter is a credential by its name alone, as `api_key` is and `key` is not."""
    return bool(_CERTAIN.search(_words(name)))


@lru_cache(1024)
def is_possible_name(name: str) -> bool:
    """Whether credentials go by this name. `token` is one, and `page_token` and `sort_key` are not."""
    words = _words(name)
    return is_certain_name(name) or bool(_POSSIBLE.search(words) and not _LOOKALIKE.search(words))


def is_credential(name: str, value: str) -> bool:
    """Whether a parameter or a header holds a credential. `key=9f8e7d6c5b` does, and `key=boots` does not."""
    if not is_possible_name(name):
        return False
    if is_certain_name(name):
        return len(value) > 2 and value.lower() not in ("true", "false", "yes", "null", "none")
    words = _words(name)
    if words.endswith("key"):
        return _looks_random(value) or bool(_KEY_FORMAT.fullmatch(value))
    if not is_distinctive(value) or (words == "session" and _PERIOD.fullmatch(value)):
        return False
    return words in ("token", "auth") or len(value) >= 16 or any(map(str.isdigit, value))


def is_opaque(name: str, value: str) -> bool:
    """Whether a cookie or header of any name may hold a credential, since it means nothing to a reader."""
    if _PLAIN_SETTING.search(_words(name)):
        return False
    is_token = len(value) >= 12 and _TOKEN.fullmatch(value)
    return _looks_random(value) or bool(is_token and CREDENTIAL_HEADER.search(name))


def is_secret_variable(name: str, value: str) -> bool:
    """Whether a `${NAME}` holds a secret. Secrets are what variables are for, so a long value needs no telling name."""
    words = _words(name)
    # The telling words need not come last, as API_KEY_PROD shows.
    if any(is_possible_name(words[: end.start()]) for end in re.finditer("_|$", words)):
        return True
    is_setting = _PLAIN_SETTING.search(words) or _LOOKALIKE.search(words)
    return not is_setting and (_looks_random(value) or (len(value) >= 12 and " " not in value))


def is_login_secret(name: str, value: str) -> bool:
    """Whether a value of `http.login` may be the password. Any may, unless its name says what else it is."""
    words = _words(name)
    is_plain = _PLAIN_IN_A_LOGIN.search(words) or _PLAIN_SETTING.search(words)
    return is_certain_name(name) or not is_plain or _looks_random(value)


def is_session_secret(name: str, value: str) -> bool:
    """Whether a cookie, hidden input, parameter or JSON key that a site hands out is named as a credential is."""
    if _ADDRESS.match(value) or MASK_START in value:
        return False
    if _ONE_TIME_CODE.search(name):
        return is_distinctive(value)
    is_short_id = len(value) > 2 and any(map(str.isdigit, value)) and not is_distinctive(value)
    return is_credential(name, value) or (is_short_id and is_possible_name(name))


def may_hold_session(name: str, value: str) -> bool:
    """Whether a cookie of any name, that is set while logging in, may be a credential."""
    is_token = is_opaque(name, value) or (len(value) >= 12 and is_login_secret(name, value))
    return is_token and not _ADDRESS.match(value)


def may_be_setting(name: str, value: str) -> bool:
    """Whether a cookie that may hold the session may as well be a choice, like `branch=Manchester-North`."""
    return not (is_session_secret(name, value) or _looks_random(value) or CREDENTIAL_HEADER.search(name))


def is_written_out(name: str, value: str) -> bool:
    """Whether this is a credential itself, and not a `${NAME}` or a mask that stands for one."""
    return is_credential(name, value) and MASK_START not in value and not value.startswith(("${", "$%7B"))


def credentials_in(url: str) -> list[str]:
    """The password and the token values that `url` carries."""
    return LOGIN.findall(url) + [
        value for name, value in PARAMETER.findall(url) if is_written_out(name, value)
    ]


def without_credentials(text: str) -> str:
    """`text` without the passwords and tokens of its URLs. A `${NAME}` or a mask hides nothing, and stays."""

    def redacted(found: re.Match[str]) -> str:
        return (
            found[0].removesuffix(found["value"]) + REDACTED if is_written_out(*found.groups()) else found[0]
        )

    return PARAMETER.sub(redacted, LOGIN.sub("", text))


def with_keys_masked(text: str) -> str:
    """`text` with a mask for each parameter such as `api_key`, for when the source's own secrets are not at hand."""

    def masked(found: re.Match[str]) -> str:
        name, value = found.groups()
        is_ours = is_certain_name(name) and is_written_out(name, value)
        return found[0].removesuffix(value) + MASK.format(mask_name(name)) if is_ours else found[0]

    return PARAMETER.sub(masked, text) if re.search(MAY_HOLD_KEY, text) else text


def without_masked_parameters(url: str) -> str:
    """`url` without the parameters in which a site repeated our credentials, which are no part of the address."""

    def is_ours(pair: str) -> bool:
        found = re.fullmatch(rf"([^=]+)={MASK_START}(\w+)__", pair)
        return bool(found and any(map(is_possible_name, found.groups())))

    address, mark, fragment = url.partition("#")
    path, _, query = address.partition("?")
    kept = "&".join(pair for pair in query.split("&") if not is_ours(pair))
    return url if kept == query else path + (kept and f"?{kept}") + mark + fragment
