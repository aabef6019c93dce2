"""Tells code from prose, scratch files and what tools generate, by a file's path."""

from todoboard.regex import regex

_MAX_CHARS = 1_000
_PROSE = regex(
    r"(?i)\.(?:mdx?|markdown|rst|adoc|txt)$|(?:^|/)(?:LICENSE|CHANGELOG|NOTICE|README|AUTHORS|CODEOWNERS|\.gitignore)$"
)
_PERSONAL_SETTINGS = regex(
    r"^(?:~|/root|/(?:home|Users)/[^/]+)/\.(?:[^/]+|claude/settings\.json)$|(?:^|/)\.claude/settings\.local\.json$"
)
_TEST_DATA_FOLDERS = frozenset({"testdata", "fixtures", "__fixtures__", "golden", "snapshots"})
_TEMPORARY_FOLDER = regex(
    r"(?:/tmp|/var/tmp|/var/folders/[^/]+/[^/]+/T|\w:/Users/[^/]+/AppData/Local/Temp)/[^/]+(?![^/])"
)
_CHECKOUT_NAME = regex(r"worktree|checkout|clone|(?<![a-z])(?:wt|pr|repo)(?![a-z])")
_BUILD_TEXT = regex(r"(?:CMakeLists|(?<![\w-])(?>[\w-]*?(?:requirements|constraints))[\w-]*+)\.txt$")
# A project may itself lie in a temporary folder, so only what is loose there, or in an agent's own part, is scratch.
_SCRATCH = regex(
    r"^(?:/private)?/(?:tmp|var/tmp|var/folders/[^/]+/[^/]+/T)/(?:[^/]+$|claude[^/]*/(?:[^/]+$|.*/scratchpad/))"
    r"|^/(?:dev|proc|sys)/|^\$\{?(?:TMP|TEMP|tmp|GITHUB_)|^\$null$|^nul$|(?:^|/)\.git/(?!hooks/)"
    r"|\.(?:log|out|err|tmp|bak|orig|rej|pid|swp)$|(?:^|/)\.(?:claude|codex|gemini)/(?:projects|plans|todos)/"
)
_PLAN_FILE = regex(
    r"/(?:\.(?:claude|codex|qwen|cursor|opencode)|share/opencode|\.gemini/tmp(?:/[^/]++){1,2}?)/plans/[^/]++(?<=\.md)$"
    r"|/\.copilot/session-state/[^/]++/plan\.md$"
)
_GENERATED = regex(
    r"(?:^|/)(?:node_modules|__pycache__|\.?venv|\.(?:\w+_cache|cache|next|nuxt|turbo|tox|gradle|DS_Store)|htmlcov"
    r"|[\w.]{1,80}\.egg-info)(?:/|$)|^(?:dist|build|target|out|obj|coverage|tmp|temp|\.tmp)(?:/|$)"
)
_SOURCE = regex(
    r"\.(?:pyi?|[cm]?[jt]sx?|vue|svelte|astro|go|rs|java|kts?|scala|groovy|gradle|clj[sc]?|rb|erb|php|cs|fs|vb|swift"
    r"|mm?|[ch]|cc|[ch]pp|cxx|zig|dart|exs?|erl|hs|ml|lua|pl|r|jl|sh|bash|ps1|sql|proto|graphql|tf|nix|s?css|less"
    r"|toml|[cf]sproj|ipynb)$|(?:^|/)(?:Makefile|Dockerfile|Gemfile|package\.json|tsconfig\.json|go\.mod|pom\.xml)$"
)
_SOURCE_FOLDER = regex(r"(?:^|/)(?:src|lib|app|apps|pkg|cmd|internal|crates|packages|tests?|spec|__tests__)(?:/|$)")


def is_scratch(path: str, working_folder: str = "") -> bool:
    """Whether a file is a log, a device or a temporary file, and so no part of the work."""
    path = path[-_MAX_CHARS:]
    if working_folder and path.startswith(f"{working_folder}/"):
        path = path.removeprefix(f"{working_folder}/")
    return (bool(_SCRATCH.search(path)) and not _is_test_data(path)) or _is_an_experiment(path, working_folder)


def is_code(path: str, working_folder: str = "") -> bool:
    """Whether a file that was written on purpose may bear on checks: anything but prose, settings and scratch files."""
    path = path[-_MAX_CHARS:]
    is_prose = _PROSE.search(path) and not (_BUILD_TEXT.search(path) or _is_test_data(path))
    return not (is_prose or _PERSONAL_SETTINGS.search(path) or is_scratch(path, working_folder))


def is_plan_file(path: str) -> bool:
    """Whether it is the file in which an agent drafts its plan."""
    return bool(_PLAN_FILE.search(path[-_MAX_CHARS:].replace("\\", "/")))


def is_agents_own(path: str, working_folder: str) -> bool:
    """Whether it is a plan file that the agent keeps outside the project, and so no changed file."""
    is_absolute = path.startswith(("/", "~", "$")) or path[1:2] == ":"
    is_inside = bool(working_folder) and path.startswith((f"{working_folder}/", f"{working_folder}\\"))
    return is_absolute and not is_inside and is_plan_file(path)


def is_generated(path: str) -> bool:
    """Whether a path lies in a folder that tools fill, such as `node_modules`."""
    return bool(_GENERATED.search(path[-_MAX_CHARS:]))


def is_source(path: str) -> bool:
    """Whether a file's name shows it to be source code. This is stricter than `is_code`."""
    return bool(_SOURCE.search(path[-_MAX_CHARS:])) and is_code(path) and not is_generated(path)


def holds_source(path: str, working_folder: str = "") -> bool:
    """Whether a path is source code, or is or lies in a folder that projects keep it in."""
    if working_folder and path.startswith(f"{working_folder}/"):
        path = path.removeprefix(f"{working_folder}/")
    nearest = "/".join(path.split("/")[-3:]) if path.startswith(("/", "~")) else path
    is_output = not {"dist", "build", "target", "bin", "obj", "coverage"}.isdisjoint(path.split("/")[-2:])
    in_source = bool(_SOURCE_FOLDER.search(nearest[-_MAX_CHARS:])) and not is_output
    return is_source(path) or (in_source and is_code(path) and not is_generated(path))


def is_named_as_a_checkout(folder: str, working_folder: str) -> bool:
    """Whether a relative path leads to a folder that is named for the project, a worktree or a clone."""
    name = folder.lower().lstrip("./").partition("/")[0]
    return bool(name.startswith(working_folder.lower().rpartition("/")[2]) or _CHECKOUT_NAME.search(name))


def _is_test_data(path: str) -> bool:
    """Text that looks like prose or a log, but that tests compare their results with."""
    return path.endswith((".txt", ".out", ".err", ".log")) and not _TEST_DATA_FOLDERS.isdisjoint(path.split("/"))


def _is_an_experiment(path: str, working_folder: str) -> bool:
    """In a temporary folder that is not the session's own, and that does not look like a checkout of the project."""
    path, own = (each.replace("\\", "/").removeprefix("/private").rstrip("/") for each in (path, working_folder))
    folder = _TEMPORARY_FOLDER.match(path)
    if not (own and folder) or f"{own}/".startswith(f"{folder[0]}/"):
        return False
    *_, name = folder[0].lower().split("/")
    project = own.lower().rpartition("/")[2]
    is_named_as_one = project in path.lower().split("/") or name.startswith(project) or _CHECKOUT_NAME.search(name)
    return not (is_named_as_one or _SOURCE_FOLDER.search(path[folder.end() :]))
