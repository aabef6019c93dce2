"""Recognises tools that write a project's code: scaffolding, codemods, and changes to its dependencies."""

import re
from collections.abc import Sequence

from todoboard.regex import regex

_MAX_WORDS = 30
_WRITES = regex(
    r"""(?:(?:bundle\ exec|(?:uv|poetry)\ run|python[\d.]*|php|pnpm\ exec)\ )*(?:\S*/)?
    (?:
        (?:cargo|uv|poetry|pdm|bundle|dotnet|pnpm|yarn|bun|dart\ pub|flutter\ pub)\ (?:add|remove)\ .
        | (?:npm|pnpm|bun)\ (?:i|install|uninstall)\ (?:-[DEPS]\ |--save\S*\ )*[@a-z]
        | composer\ (?:require|remove)\ . | go\ get\ . | go\ mod\ edit\ -(?!json|print) | npm\ pkg\ (?:set|delete)\ .
        | rails\ (?:g|generate|destroy)\ \w | (?:ng|nx|nest)\ (?:g|generate)\ . | artisan\ make: | mix\ \w+\.gen\.
        | dotnet\ ef\ migrations\ (?:add|remove) | alembic\ revision
        | gopls\ rename\ -w | gofmt\ (?=.*-r\ ).*-w\b | comby\ .*\ -(?:i|in-place)\b
        | (?:ast-grep|sg)\ .*\ (?:-U|--update-all)\b
    )""",
    re.VERBOSE,
)
_LEAVES_THE_PROJECT = frozenset({"-g", "--global", "--no-save", "--dry-run", "--pretend", "--help", "-h", "--check"})


def writes_code(words: Sequence[str], output: str) -> bool:
    """Whether a command that succeeded has changed code, in files that it does not name."""
    if not _LEAVES_THE_PROJECT.isdisjoint(words):
        return False
    if "makemigrations" in words:
        return "Migrations for " in output
    return bool(_WRITES.match(" ".join(word[:100] for word in words[:_MAX_WORDS])))
