"""Replace common secrets with a marker that names their kind.

Standard library only, and a pattern is compiled only when a text holds one of its hints, because the
hook runs this on every tool call. Redacting twice changes nothing.
"""

import re
from functools import lru_cache, partial

# A secret may follow an escaped newline or tab, where JSON is quoted inside other text.
_START = r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt]))"
_NOT_PLACEHOLDER = r"(?!\[redacted|[$<{%*])"
SECRET_NAME = (
    r"(?:password|passwd|secret|secret[_-]?(?:access[_-]?)?key|(?:api|private|account)[_-]?key"
    r"|(?:access|auth|api|refresh|session|bot)[_-]?token)"
)
_NAME_HINTS = ("passw", "secret", "key", "token")
# Real secrets mix letters and digits, which keeps `password = form.password` readable.
_MIXED = r"(?=[\w+/=~!@#^&*-]{0,200}\d)(?=[\w+/=~!@#^&*-]{0,200}[A-Za-z])"
_PEM_LINE_END = r"(?:\s|\\+[nr])"
_PASSWORD = r"(?i:passw(?:or)?d)"
_PASSWORD_ASSIGNED = ("password=", "passwd=")
_SECRET_OPTION = (
    r"--(?!(?:no|ask|with|max|page|next|starting)-)(?:[a-z]{1,12}-){0,2}"
    r"(?:passw(?:or)?d|token|api-?key|client-secret|secret-key)"
)
_BLANKS = r"[ \t]{1,8}+(?:\\\n[ \t]{0,16}+)?"  # With a shell's line continuation.
# After a quote, these show that the quote ended a string, as in `"Password=" + password`.
_QUOTED = r"(?![\s+,.;:)\]}])[^\"'\\\n]{1,200}+(?=\\?[\"'])"

# Kind, lower-case hints, pattern. The text of a group `keep` stays. A match with a group `code` is an expression, such
# as `os.environ[...]`, and stays whole: failing the match would scan the same text again from every name inside it.
# So does one whose group `value`, `argument` or `setting` turns out to be code or prose.
_RULES: tuple[tuple[str, tuple[str, ...], str], ...] = (
    (
        "private key",
        ("private key",),
        r"-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
        r"(?:(?:(?!-----BEGIN )[\s\S]){16,16000}?-----END [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
        rf"|(?:{_PEM_LINE_END}+-?[A-Za-z0-9+/=]{{16,}})+)",
    ),
    ("AWS key", ("akia", "asia"), _START + r"(?:AKIA|ASIA)[A-Z0-9]{16}(?![A-Za-z0-9])"),
    ("Google key", ("aiza", "ya29.", "gocspx-"), _START + r"(?:AIza[\w-]{35}|ya29\.[\w-]{30,}|GOCSPX-[\w-]{20,})"),
    (
        "GitHub token",
        ("ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"),
        _START + r"(?:gh[pousr]_[A-Za-z0-9]{30,}|github_pat_\w{30,})",
    ),
    ("GitLab token", ("glpat-",), _START + r"glpat-[\w-]{20,}"),
    ("Slack token", ("xox", "xapp-"), _START + r"(?:xox[abeprs]|xapp)-[A-Za-z0-9-]{10,}"),
    ("Slack webhook", ("hooks.slack.com",), r"(?P<keep>hooks\.slack\.com/services/)[A-Za-z0-9/]{20,}"),
    ("Stripe key", ("k_live_", "k_test_", "whsec_"), _START + r"(?:[sr]k_(?:live|test)|whsec)_[A-Za-z0-9]{16,}"),
    ("API key", ("sk-",), _START + r"sk-(?:(?:ant|proj|svcacct|admin|or)-[\w-]{20,}|[A-Za-z0-9]{20,})"),
    (
        "API key",
        ("hf_", "npm_", "gsk_", "xai-", "dop_v1_", "pypi-age", "sg."),
        _START + r"(?:(?:hf_|npm_|gsk_|xai-|dop_v1_)[A-Za-z0-9]{30,}|pypi-AgE[\w-]{50,}|SG\.[\w-]{22}\.[\w-]{43})",
    ),
    ("todoboard key", ("tbw_", "tbr_"), _START + r"tb[wr]_[A-Za-z0-9]{32,}"),
    ("JWT", ("eyj",), r"(?:(?<![\w-])|(?<=\\[nrt]))eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]{8,}"),
    ("password", ("://",), rf"(?P<keep>://[^\s:/@\"'\\]{{0,200}}:){_NOT_PLACEHOLDER}[^\s/\"'\\]{{1,200}}(?=@[\w\[])"),
    (
        "credential",
        ("authorization",),
        r"(?i)(?P<keep>authorization[\\\"']{0,3} ?[:=] ?[\\\"']{0,3}(?:bearer|basic|token) +)[\w.~+/=-]{8,}",
    ),
    (
        "secret",
        ("-passw", "-token", "-api-key", "-apikey", "-secret"),
        rf"(?P<keep>(?<![\w-])(?i:{_SECRET_OPTION})(?:=|{_BLANKS})(?:\\?[\"'])?){_NOT_PLACEHOLDER}"
        rf"(?:(?<=[\"']){_QUOTED}|(?<![\"'])(?P<argument>(?![-=>@(\[])[^\s\"'\\;|&`)]++))",
    ),
    ("secret", _PASSWORD_ASSIGNED, rf"(?P<keep>[?&]{_PASSWORD}=){_NOT_PLACEHOLDER}[^\s\"'\\`&]++"),
    ("secret", _PASSWORD_ASSIGNED, rf"(?P<keep>{_PASSWORD}=\\?[\"']){_NOT_PLACEHOLDER}{_QUOTED}"),
    (
        "secret",
        (*_PASSWORD_ASSIGNED, ";pwd=", "; pwd="),
        rf"(?P<keep>(?:{_PASSWORD}|(?:(?<=;)|(?<=; ))(?i:pwd))=){_NOT_PLACEHOLDER}(?![=>])(?P<value>[^\s\"'\\;`]++)",
    ),
    (
        "secret",
        ("password:", "password =", 'password"', "password'", "password\\"),
        rf"(?P<keep>{_PASSWORD}[\\\"']{{0,3}} ?[:=] ?[\\\"']{{0,3}}){_NOT_PLACEHOLDER}(?=\w)(?=[^\s\"'\\;`]{{0,60}}\d)"
        r"(?P<value>[^\s\"'\\;`]{4,60}+)(?=[\\\"'`;\r\n]|$)",
    ),
    (
        "secret",
        ("password=", "passwd=", "secret=", "key=", "token="),
        r"(?P<keep>(?:PASSWORD|PASSWD|SECRET|_TOKEN|(?:API|SECRET|ACCESS|PRIVATE)_?KEY)=(?:\\?[\"'])?)"
        rf"{_NOT_PLACEHOLDER}[^\s\"'\\;,()\[`]{{8,}}+(?P<code>[(\[])?",
    ),
    (
        "secret",
        _NAME_HINTS,
        rf"(?i)(?P<keep>{SECRET_NAME}[\\\"']{{0,3}} ?[:=] ?[\\\"']{{0,3}})"
        rf"{_NOT_PLACEHOLDER}{_MIXED}[\w+/=~!@#^&*-]{{12,}}+(?P<code>[(\[]|\.(?=\w))?",
    ),
    (
        "secret",
        ("password =", "password= ", "password={", "pwd =", "pwd= ", "pwd={"),
        rf"(?P<keep>(?<![\w.])(?:{_PASSWORD}|(?:(?<=;)|(?<=; ))(?i:pwd))(?: = ?|= |=(?=\{{)))"
        r"(?P<setting>\{(?:[^}\\\n]|\}\}){1,200}+\}|(?!\[redacted|[$<{%*=>])[^\s\"'\\;`]{1,200}+(?=[;\"'\\\r\n]|$))",
    ),
)
_SHORTEST_SECRET = 8
_LONGEST_NAME = 64
# Most prose and code has these words, so the slow rule that they hint at waits for one that is assigned a value.
_ASSIGNED = r"[\\\"']{0,3} ?[:=] ?[\\\"']{0,3}[\w+/=~!@#^&*-]{12}"
_ASSIGNMENTS = tuple(name + _ASSIGNED for name in ("passw(?:or)?d", "secret", "key", "token"))

_NO_VALUES = frozenset({"none", "null", "nil", "true", "false", "undefined", "str", "string"})
# What follows an option's name in prose and in help texts.
_NO_ARGUMENTS = _NO_VALUES | {
    *("flag", "flags", "option", "options", "argument", "arg", "parameter", "switch", "value", "text"),
    *("a", "an", "and", "are", "as", "but", "can", "for", "from", "if", "in", "instead", "is", "must", "not", "of"),
    *("on", "or", "required", "requires", "should", "so", "that", "the", "to", "was", "when", "will", "with"),
}
_CLOSERS = ",)]}"
_CONNECTION_KEY = r"(?i:server|host|data source|database|initial catalog|driver|dsn|user id|uid|username) ?="
_CONNECTION_CHARS = 200


def redact(text: str) -> str:
    """Return the text with each recognised secret replaced by `[redacted KIND]`."""
    if len(text) < _SHORTEST_SECRET:
        return text
    lowered = text.lower()
    for kind, hints, pattern in _RULES:
        for hint in hints:
            if hint in lowered:
                if hints is _NAME_HINTS and not any(re.search(assigned, lowered) for assigned in _ASSIGNMENTS):
                    break
                text = re.sub(pattern, partial(_marker, kind), text)
                break
    return text


def _marker(kind: str, match: re.Match[str]) -> str:
    groups = match.groupdict()
    value, argument = groups.get("value"), groups.get("argument")
    if groups.get("code") or (value and _is_code(match)) or (argument and _is_prose(argument)):
        return match[0]
    if groups.get("setting") and not _is_a_literal_setting(match):
        return match[0]
    closers = value[len(value.rstrip(_CLOSERS)) :] if value and not _is_in_connection_string(match) else ""
    return f"{groups.get('keep', '')}[redacted {kind}]{closers}"


def _is_code(match: re.Match[str]) -> bool:
    """Whether what is assigned to a password is an expression, as in `connect(password=args.pw)`."""
    value = match["value"]
    if not any(map(str.isalnum, value)):
        return True
    if (start := re.match(r"[A-Za-z_][\w.]*+", value)) is None:
        return False
    name, rest = start[0].lower(), value[start.end() :]
    names_a_password = _names_a_password(name)
    if name in ("b", "f", "r") and match.string.startswith(("'", '"', "\\"), match.end()):
        return True  # The prefix of a Python string.
    if _is_in_connection_string(match):
        return names_a_password and "." in name and not rest
    if rest.startswith(("(", "[")) or (name in _NO_VALUES and rest[:1] in _CLOSERS):
        return True
    if match["keep"].isupper() or rest[:1] not in _CLOSERS:  # Such as `DB_PASSWORD=`, which a shell reads.
        return False
    return names_a_password or (bool(rest) and ("passw" in name or not any(map(str.isdigit, name))))


def _names_a_password(name: str) -> bool:
    return name.endswith(("password", "passwd", "pwd", ".pw", "_pw")) or name == "pw"


def _is_a_literal_setting(match: re.Match[str]) -> bool:
    """Whether `Password = x` or `Password={x}` holds the password itself. Code and templates look just the same."""
    value = match["setting"]
    is_braced = value.startswith("{")
    inner = value[1:-1] if is_braced else value
    if not any(map(str.isalnum, inner)) or (is_braced and re.match(r"\d{1,2}$|[${]", inner)):
        return False
    expression = re.fullmatch(r" ?([A-Za-z_][\w.]*+) ?((?:[(\[].*[)\]])?)(?:![rs])?", inner)
    if not _has_connection_keys(match):
        return is_braced and not expression and re.fullmatch(rf"{_MIXED}[^\s()]++", inner) is not None
    if expression is None:
        return True
    name = expression[1].lower()
    is_variable = _names_a_password(name) or name in _NO_VALUES or (is_braced and not any(map(str.isdigit, name)))
    return not (expression[2] or is_variable)


def _has_connection_keys(match: re.Match[str]) -> bool:
    """Whether the same line has another of a connection string's settings, with a semicolon between."""
    before = match.string[max(match.start() - _CONNECTION_CHARS, 0) : match.start()].rpartition("\n")[2]
    after = match.string[match.end() : match.end() + _CONNECTION_CHARS].partition("\n")[0]
    if before.rstrip().endswith(";") and re.search(_CONNECTION_KEY, before):
        return True
    return after.startswith(";") and re.search(_CONNECTION_KEY, after) is not None


def _is_in_connection_string(match: re.Match[str]) -> bool:
    text, start, end = match.string, match.start(), match.end()
    is_followed = re.match(r"; ?[A-Za-z][A-Za-z ]{0,30}+=", text[end : end + 40]) is not None
    return match["keep"].endswith("=") and (is_followed or text[max(start - 2, 0) : start].rstrip().endswith(";"))


def _is_prose(argument: str) -> bool:
    word = argument.strip(".,:[]")
    is_metavariable = word.isupper() and word.replace("_", "").isalpha() and word.endswith(("WORD", "TOKEN", "KEY"))
    return is_metavariable or word.lower() in _NO_ARGUMENTS or not any(map(str.isalnum, word))


def redact_list(items: list[object]) -> list[object]:
    """Redact what only a list's order shows: the value after a secret option, and the lines of a private key.

    The list keeps its length, so that it can still be compared with a copy that was stored unredacted.
    """
    in_key, previous = False, ""
    for position, item in enumerate(items):
        if not isinstance(item, str):
            continue
        if "PRIVATE KEY" in item:
            in_key = "-----BEGIN " in item and "-----END " not in item
        elif in_key and re.fullmatch(r"[-+ ]?[A-Za-z0-9+/=]{4,}\s?", item):
            items[position] = f"{item[0] if item[0] in '-+ ' else ''}[redacted private key]"
        elif previous.startswith("--") and re.fullmatch(_SECRET_OPTION, previous) and item[:1] not in "-[$<{":
            items[position] = "[redacted secret]"
        previous = item
    return items


@lru_cache(maxsize=1024)
def _names_a_secret(name: str) -> bool:
    return any(hint in name for hint in _NAME_HINTS) and re.search(SECRET_NAME + "$", name) is not None


def redact_field(name: str, text: str) -> str:
    """Redact the value of a JSON field, whose name alone may mark it as a secret."""
    lowered = name.lower()
    if len(text) >= _SHORTEST_SECRET and text[0] not in "[$<{":
        if lowered == "authorization":
            return "[redacted credential]"
        if _names_a_secret(lowered[-_LONGEST_NAME:]) and " " not in text:
            return "[redacted secret]"
    elif text and text[0] not in "[$<{*" and lowered in ("password", "passwd") and text.lower() not in _NO_VALUES:
        return "[redacted secret]"
    return redact(text)
