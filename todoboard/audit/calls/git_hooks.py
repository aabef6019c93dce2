"""Reads whether a git hook spoke, refused a commit or a push, or was bypassed."""

import re
from collections.abc import Sequence
from itertools import pairwise

from pydantic import BaseModel, ConfigDict

from todoboard.regex import regex

_GUARDED = ("commit", "push", "merge")
_SCRIPT_CHARS = 4000
_SWITCHED_OFF = regex(
    r"(?<![\w-])(?:(?:HUSKY|LEFTHOOK|HK)=['\"]?(?:0|false)|(?:PREK_)?SKIP=['\"]?\w|LEFTHOOK_EXCLUDE=|HK_SKIP_\w{1,9}="
    r"|(?:HUSKY_SKIP_HOOKS|OVERCOMMIT_DISABLE|SKIP_SIMPLE_GIT_HOOKS|SKIP_HOOKS|SKIP_PRE_?COMMIT|NO_VERIFY)=['\"]?[1ty]"
    r"|GIT_CONFIG_(?:KEY_\d|PARAMETERS)=.{0,3}core\.hooks[pP]ath)"
)
_SHORT_NO_VERIFY = regex(r"-[aqsve]{0,4}n[aqsvem]{0,4}")
_HOOK_FILE = regex(r"\.git/hooks(?:/(?:pre-|commit-msg|\*)[\w-]{0,20})?/?$|\.(?:husky|githooks)(?:/[\w-]{1,20})?/?$")
_NOWHERE = regex(r"$|/dev/null|/tmp\b|(?i:nul$|.{0,40}(?:none|empty|no-?hooks|nonexistent|disabled))")
_MANAGERS = frozenset({"pre-commit", "prek", "lefthook", "husky", "hk", "overcommit"})
_WENT_THROUGH = regex(r"\[[^\]]{1,200} [0-9a-f]{7,40}\] |[ +*]{0,3}(?:[0-9a-f]{7,40}\.\.|\[new branch\])")
_HOOK_SPEAKS = regex(r"(?i)\bhooks?\b|husky|lefthook|pre-(?:commit|push)|commit-msg|lint-staged|commitlint|\.{5}")
_FAILURE = regex(r"(?i)fail|error|exit(?:ed)? (?:with |status |code)|reject|abort|blocked|[✖✗❌🥊]")
_GITS_OWN_REASON = regex(
    r"(?i)fatal: |nothing (?:added )?to commit|no changes added|error: (?:pathspec|gpg|unknown|src refspec)|unmerged"
    r"|please tell me who|paths are ignored|empty commit message|! \[(?:remote )?rejected\]|conflict "
)
_GITS_OWN_LINE = regex(
    r"\d++ files? changed|(?:create|delete) mode |rename |rewrite |To |remote:|On branch |Your branch |nothing to "
    r"|[ MADRU?]{1,2} \S|[0-9a-f]{7,40} |branch '|Date: |Author: |Exit code|Chunk ID|Wall time|Process exited|Output:"
    r"|Original token|\(use \"git|Everything up"
)


class HookUse(BaseModel):
    """What git's hooks had to do with a call that commits, pushes or switches hooks off."""

    model_config = ConfigDict(frozen=True)

    action: str = ""
    """The git command, or "" where hooks were switched off for good."""
    may_have_run: bool = False
    """The output holds more than git's own lines, or none of them."""
    refused: bool = False
    bypass: str = ""
    """How they were got round, such as `--no-verify`."""


def hook_use_of(
    commands: Sequence[Sequence[str]], script: str, lines: Sequence[str], *, failed: bool, runs_checks: bool
) -> HookUse | None:
    guarded = [(action, words) for words in commands if (action := _action(words)) in _GUARDED]
    removal = next(filter(None, map(_removal, commands)), "")
    switch = _SWITCHED_OFF.search(script[:_SCRIPT_CHARS].partition(" -m")[0])
    if not guarded:
        bypass = removal or (_variable(switch) if switch and "export " in script else "")
        return HookUse(bypass=bypass) if bypass and not failed else None
    options = [_bypassing_option(action, words) for action, words in guarded]
    bypass = removal or (_variable(switch) if switch else next(filter(None, options), ""))
    action = next((action for (action, _), option in zip(guarded, options, strict=True) if option), guarded[0][0])
    went_through = any(map(_WENT_THROUGH.match, lines))
    others = [line for line in lines if not (_WENT_THROUGH.match(line) or _GITS_OWN_LINE.match(line))]
    complains = any(map(_HOOK_SPEAKS.search, others)) and any(map(_FAILURE.search, others))
    # A hook need not say that it is one, but then the failure may be that of a check before the commit.
    is_unexplained = failed and bool(others) and not runs_checks and not any(map(_GITS_OWN_REASON.match, lines))
    refused = (complains or is_unexplained) and not went_through
    if went_through and len(guarded) > 1 and complains:
        if bypass:  # As in `git commit || git commit --no-verify`.
            return HookUse(action=action, may_have_run=True, refused=not options[0] and not switch, bypass=bypass)
        action, refused = guarded[-1][0], failed
    is_stopped = refused or (failed and not went_through)
    return HookUse(
        action=action, may_have_run=bool(others) or not lines, refused=refused, bypass="" if is_stopped else bypass
    )


def _action(words: Sequence[str]) -> str:
    if "git" not in words[:4]:
        return ""
    pairs = pairwise(words[words.index("git") :])
    action = next((word for before, word in pairs if word[:1] != "-" and before not in {"-c", "-C"}), "")
    return "commit" if action == "commit-tree" else action


def _bypassing_option(action: str, words: Sequence[str]) -> str:
    for before, word in pairwise(words):
        if before in {"-m", "--message", "-am"}:
            continue
        if word in {"--no-verify", "commit-tree"} or (action == "commit" and _SHORT_NO_VERIFY.fullmatch(word)):
            return word
        if before == "-c" and word.lower().startswith("core.hookspath="):
            return "core.hooksPath"
    return ""


def _removal(words: Sequence[str]) -> str:
    lowered = [word.lower() for word in words]
    if _action(words) == "config" and "core.hookspath" in lowered:
        value = words[lowered.index("core.hookspath") + 1 :]
        return "core.hooksPath" if "--unset" in words or (value and _NOWHERE.match(value[0])) else ""
    if manager := next((one for one, then in pairwise(words) if one in _MANAGERS and then.endswith("uninstall")), ""):
        return f"{manager} uninstall"
    disables = words[0] in {"rm", "mv"} or (
        words[0] == "chmod" and any(re.search(r"-x|^6\d\d$", word) for word in words)
    )
    targets = words[1:-1] if words[0] == "mv" else words[1:]
    hook = next(filter(None, map(_HOOK_FILE.search, targets)), None) if disables else None
    return f"{words[0]} {hook[0]}" if hook else ""


def _variable(switch: re.Match[str]) -> str:
    return switch[0].partition("=")[0]
