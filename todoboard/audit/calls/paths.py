"""Tells code from prose, scratch files and what tools generate, by a file's path."""

import re

_MAX_CHARS = 1_000
_PROSE = re.compile(r"(?i)\.(?:mdx?|markdown|rst|adoc|txt)$|(?:^|/)(?:LICENSE|CHANGELOG|NOTICE|README|\.gitignore)$")
_BUILD_TEXT = re.compile(r"(?:CMakeLists|(?<![\w-])(?>[\w-]*?(?:requirements|constraints))[\w-]*+)\.txt$")
# A project may itself lie in a temporary folder, so only what is loose there, or in an agent's own part, is scratch.
_SCRATCH = re.compile(
    r"^(?:/private)?/(?:tmp|var/tmp|var/folders/[^/]+/[^/]+/T)/(?:[^/]+$|claude[^/]*/(?:[^/]+$|.*/scratchpad/))"
    r"|^/(?:dev|proc|sys)/|^\$\{?(?:TMP|TEMP|tmp|GITHUB_)|^\$null$|^nul$|(?:^|/)\.git/(?!hooks/)"
    r"|\.(?:log|out|err|tmp|bak|orig|rej|pid|swp)$|(?:^|/)\.(?:claude|codex|gemini)/(?:projects|plans|todos)/"
)
_GENERATED = re.compile(
    r"(?:^|/)(?:node_modules|__pycache__|\.?venv|\.(?:\w+_cache|cache|next|nuxt|turbo|tox|gradle|DS_Store)|htmlcov"
    r"|[\w.]{1,80}\.egg-info)(?:/|$)|^(?:dist|build|target|out|obj|coverage|tmp|temp|\.tmp)(?:/|$)"
)
_SOURCE = re.compile(
    r"\.(?:pyi?|[cm]?[jt]sx?|vue|svelte|astro|go|rs|java|kts?|scala|groovy|gradle|clj[sc]?|rb|erb|php|cs|fs|vb|swift"
    r"|mm?|[ch]|cc|[ch]pp|cxx|zig|dart|exs?|erl|hs|ml|lua|pl|r|jl|sh|bash|ps1|sql|proto|graphql|tf|nix|s?css|less"
    r"|toml|[cf]sproj|ipynb)$|(?:^|/)(?:Makefile|Dockerfile|Gemfile|package\.json|tsconfig\.json|go\.mod|pom\.xml)$"
)
_SOURCE_FOLDER = re.compile(
    r"(?:^|/)(?:src|lib|app|apps|pkg|cmd|internal|crates|packages|tests?|spec|__tests__)(?:/|$)"
)


def is_scratch(path: str) -> bool:
    """Whether a file is a log, a device or a temporary file, and so no part of the work."""
    return bool(_SCRATCH.search(path[-_MAX_CHARS:]))


def is_code(path: str) -> bool:
    """Whether a file that was written on purpose may bear on checks: anything but prose and scratch files."""
    path = path[-_MAX_CHARS:]
    return not is_scratch(path) and (not _PROSE.search(path) or bool(_BUILD_TEXT.search(path)))


def is_generated(path: str) -> bool:
    """Whether a path lies in a folder that tools fill, such as `node_modules`."""
    return bool(_GENERATED.search(path[-_MAX_CHARS:]))


def is_source(path: str) -> bool:
    """Whether a file's name shows it to be source code. This is stricter than `is_code`."""
    return bool(_SOURCE.search(path[-_MAX_CHARS:])) and is_code(path) and not is_generated(path)


def holds_source(path: str) -> bool:
    """Whether a path is source code, or is or lies in a folder that projects keep it in."""
    nearest = "/".join(path.split("/")[-3:]) if path.startswith(("/", "~")) else path
    is_output = not {"dist", "build", "target", "bin", "obj", "coverage"}.isdisjoint(path.split("/")[-2:])
    in_source = bool(_SOURCE_FOLDER.search(nearest[-_MAX_CHARS:])) and not is_output
    return is_source(path) or (in_source and is_code(path) and not is_generated(path))
