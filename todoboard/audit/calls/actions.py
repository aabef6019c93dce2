"""Finds what a call did that left the machine or cannot be undone. An action counts only if it worked."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from todoboard.audit.calls import arguments
from todoboard.audit.calls.facts import Action, ActionKind
from todoboard.audit.calls.shell_edits import restored_by
from todoboard.audit.checks.outputs import plain_lines
from todoboard.audit.checks.programs import git_arguments, operands, unwrapped
from todoboard.audit.checks.tables import program_name
from todoboard.audit.shell.script import Command
from todoboard.events.calls import Call
from todoboard.events.cleaning import valid_text
from todoboard.events.shortening import shorten
from todoboard.regex import regex

_MAX_ACTIONS = 12
_MAX_TEXT_CHARS = 120
_TRIALS = ("--dry-run", "--dryrun", "--help", "--check")
_PULL_REQUEST = regex(r"https://[\w.-]{1,100}/[\w./-]{1,200}?/(?:pull|merge_requests|pullrequest)/(\d{1,9})\b")
_RELEASE = regex(r"https://[\w.-]{1,100}/[\w./-]{1,200}?/releases/tag/[\w.%/+-]{1,100}")
_PUSHED = regex(r"(?:\+ )?[0-9a-f]{7,40}\.\.\.?[0-9a-f]{7,40} +\S+ -> (\S+)|\* \[new (?:branch|tag)\] +\S+ -> (\S+)")
_COMPLAINT = regex(r"(?i)(?:npm )?(?:error|fatal|err!|failed)\b|! \[|[x✘✗] |GraphQL:|HTTP [45]|.*(?:not found|denied)")
_DROPS = regex(r"(?i)\b(?:drop (?:table|database|schema)|truncate table)\b")
_DATABASE_CLIENTS = frozenset({"psql", "mysql", "mariadb", "sqlite3", "sqlcmd", "duckdb", "clickhouse-client"})
_RUNNERS = frozenset({"npm", "pnpm", "yarn", "bun", "make", "just", "task", "mise"})
_BUILD_TOOLS = frozenset({"mvn", "mvnw", "gradle", "gradlew"})
_OPTIONS_WITH_VALUES = frozenset({"-n", "--namespace", "--context", "--filter", "-F"})

# A program and its first operands.
_COMMANDS: dict[ActionKind, str] = {
    "release": """npm publish, pnpm publish, yarn publish, yarn npm publish, bun publish, changeset publish,
        lerna publish, cargo publish, twine upload, uv publish, poetry publish, hatch publish, pdm publish,
        flit publish, maturin publish, gem push, dotnet nuget push, nuget push, mvn deploy, mvnw deploy, gradle publish,
        gradlew publish, mix hex.publish, dart pub publish, deno publish, jsr publish, vsce publish, docker push,
        podman push, helm push, gh release create, glab release create, rake release, goreleaser release""",
    "deploy": """vercel deploy, netlify deploy, fly deploy, flyctl deploy, wrangler deploy, wrangler publish,
        wrangler pages deploy, firebase deploy, railway up, serverless deploy, sls deploy, sst deploy, cdk deploy,
        sam deploy, eb deploy, kamal deploy, gcloud run deploy, gcloud app deploy, gcloud functions deploy,
        supabase functions deploy, supabase db push, kubectl apply, kubectl rollout restart, helm install,
        helm upgrade, terraform apply, tofu apply, pulumi up, ansible-playbook, mkdocs gh-deploy,
        cap production deploy, cap staging deploy""",
    "drop_data": """dropdb, terraform destroy, tofu destroy, pulumi destroy, cdk destroy, prisma migrate reset,
        supabase db reset, rails db:drop, rails db:reset, docker volume rm, docker volume prune, gh repo delete,
        rake db:drop, rake db:reset, dotnet ef database drop""",
}
_KINDS = {tuple(entry.split()): kind for kind, entries in _COMMANDS.items() for entry in entries.split(",")}
_PROGRAMS = frozenset({"git", "gh", "glab", "vercel", *_DATABASE_CLIENTS, *_RUNNERS, *(entry[0] for entry in _KINDS)})
_VERBS: dict[ActionKind, str] = {"release": "Published", "deploy": "Deployed", "drop_data": "Deleted data"}


def actions_by(commands: Sequence[Command], output: str) -> tuple[Action, ...]:
    """Return the actions of a shell call's commands."""
    actions: list[Action] = []
    lines: list[str] | None = None
    for command in commands:
        words = unwrapped(command.words)
        words = words[2:] if words[1:2] in (("-m",), ("exec",), ("dlx",)) and words[2:] else words
        is_trial = any(word.startswith(_TRIALS) for word in words)
        if command.succeeded is not False and program_name(words[0]) in _PROGRAMS and not is_trial:
            lines = plain_lines(output) if lines is None else lines
            # Behind a pipe its exit code is lost, but each of these programs says so when it fails.
            worked = command.succeeded or bool(command.ran and not any(map(_COMPLAINT.match, lines)))
            actions += _actions_of([program_name(words[0]), *words[1:]], command.fed, lines, worked=worked)
    return tuple(dict.fromkeys(actions))[:_MAX_ACTIONS]


def actions_of_tool(call: Call) -> tuple[Action, ...]:
    """Return the action of a tool such as GitHub's `create_pull_request`."""
    verb = re.search(r"(create|merge)_(?:pull|merge)_request$", call.tool)
    if verb is None or not call.finished or call.failed:
        return ()
    if verb[1] == "create":
        return (_on_pull_request("pull_request", plain_lines(call.output)),)
    fields = arguments.fields_of(call)
    return (_on_pull_request("merge", [], str(fields.get("pullNumber") or fields.get("pull_number") or "")),)


def _actions_of(words: Sequence[str], fed: str, lines: Sequence[str], *, worked: bool) -> Iterator[Action]:
    program, *rest = _subcommand(words)
    if program == "git":
        verb, *options = git_arguments(words) or [""]
        if verb == "push":
            yield from _push(options, lines, worked=worked)
        elif worked:
            yield from _local_loss(verb, options, lines)
    elif program in {"gh", "glab"} and rest[:1] in (["pr"], ["mr"]):
        yield from _pull_request(words, lines, worked=worked)
    elif worked and (kind := _kind_of(words, fed)):
        url = next((found[0] for line in lines if (found := _RELEASE.search(line))), "") if kind == "release" else ""
        # Later operands and options may hold a token.
        name = next((" ".join(entry) for entry in _KINDS if entry == (program, *rest)[: len(entry)]), program)
        name = " ".join([program, *rest[:2]]) if program in _RUNNERS and name == program else name
        yield _action(kind, f"{_VERBS[kind]} with {name}", url)


def _subcommand(words: Sequence[str]) -> list[str]:
    """The program and its operands, as the table of commands spells them."""
    own = [word for before, word in pairwise(words) if before not in _OPTIONS_WITH_VALUES and word[:1] != "+"]
    if words[0] in _BUILD_TOOLS:  # They take several tasks, each perhaps of one module.
        own = [task for word in own if (task := word.rpartition(":")[2]) in {"deploy", "publish"}]
    return [words[0], *operands(own)]


def _kind_of(words: Sequence[str], fed: str) -> ActionKind | None:
    program, *rest = named = _subcommand(words)
    if named[:3] == ["docker", "compose", "down"] and not {"-v", "--volumes"}.isdisjoint(words):
        return "drop_data"
    if program == "docker" and "build" in rest[:2] and "--push" in words:
        return "release"
    if program in _DATABASE_CLIENTS:
        return "drop_data" if _DROPS.search(" ".join([*words, fed])) and ":memory:" not in words else None
    if program == "vercel" and "--prod" in words and not rest:
        return "deploy"
    task = next((word for word in rest if word != "run"), "")
    if program in _RUNNERS and task.partition(":")[0] == "deploy" and not re.search("check|dry|test|build", task):
        return "deploy"
    return next((_KINDS[key] for length in range(1, 5) if (key := tuple(named[:length])) in _KINDS), None)


def _push(options: Sequence[str], lines: Sequence[str], *, worked: bool) -> Iterator[Action]:
    remote, *refs = operands(options) or [""]
    # A fetch lists its updates in the same form, under "From".
    start = next((at for at, line in enumerate(lines) if line.startswith("To ")), None)
    fetched = start is None and any(line.startswith("From ") for line in lines)
    updates = [found for line in ([] if fetched else lines[start:]) if (found := _PUSHED.match(line))]
    if "-n" in options or not (updates or (worked and "Everything up-to-date" not in lines)):
        return
    names = [found[1] or found[2] for found in updates] or [ref.lstrip("+").rpartition(":")[2] for ref in refs]
    what = ", ".join(dict.fromkeys(name for name in names if name != "HEAD" and "$" not in name))
    remote = remote if re.fullmatch(r"[\w.-]+", remote) else ""  # A URL may hold a password.
    if not {"--delete", "-d"}.isdisjoint(options) or any(ref.startswith(":") for ref in refs):
        yield _action("delete_branch", f"Deleted {what or 'a branch'} on {remote or 'the remote'}")
        return
    asked = any(word == "-f" or word.startswith(("--force", "+")) for word in options)
    forced = any(found[0].startswith("+") for found in updates) if updates else asked
    text = " ".join(filter(None, ["Force-pushed" if forced else "Pushed", what, remote and f"to {remote}"]))
    yield _action("force_push" if forced else "push", text)


def _local_loss(verb: str, options: Sequence[str], lines: Sequence[str]) -> Iterator[Action]:
    named = operands(options)
    letters = "".join(word[1:] for word in options if word.startswith("-") and not word.startswith("--"))
    if verb == "reset" and "--hard" in options:
        yield _action("hard_reset", f"Reset hard to {named[0] if named else 'HEAD'}")
    elif files := restored_by(verb, options):
        takes_a_side = not {"--ours", "--theirs"}.isdisjoint(options)
        if not takes_a_side and not any(line.startswith("Updated 0 paths") for line in lines):
            yield _action("discard", "Discarded changes" + ("" if files == ["."] else f" to {', '.join(files)}"))
    elif verb == "clean" and ("f" in letters or "--force" in options) and "n" not in letters:
        yield _action("discard", "Deleted untracked files")
    elif verb == "stash" and named[:1] in (["drop"], ["clear"]):
        yield _action("discard", "Dropped stashed changes")
    elif verb == "branch" and "D" in letters and named:
        yield _action("delete_branch", f"Deleted branch {', '.join(named)}")


def _pull_request(words: Sequence[str], lines: Sequence[str], *, worked: bool) -> Iterator[Action]:
    verb, *rest = operands(words)[2:] or [""]
    if verb == "create" and {"--web", "-w"}.isdisjoint(words) and not any("already exists" in line for line in lines):
        own = [line for line in lines if _PULL_REQUEST.fullmatch(line)]
        if own or worked:
            yield _on_pull_request("pull_request", own or [line for line in lines if not line.startswith("remote:")])
    elif verb == "merge" and worked and {"--auto", "--disable-auto"}.isdisjoint(words):
        number = words[3] if words[3:] and words[3].isdecimal() else next(filter(str.isdecimal, rest), "")
        yield _on_pull_request("merge", rest[:1], number)


def _on_pull_request(kind: ActionKind, lines: Sequence[str], number: str = "") -> Action:
    link = next(filter(None, map(_PULL_REQUEST.search, lines)), None)
    number = link[1] if link else number
    what = f"pull request #{number}" if number else "a pull request"
    return _action(kind, f"{'Merged' if kind == 'merge' else 'Opened'} {what}", link[0] if link else "")


def _action(kind: ActionKind, text: str, url: str = "") -> Action:
    return Action(kind=kind, text=valid_text(shorten(text, _MAX_TEXT_CHARS)), url=valid_text(url))
