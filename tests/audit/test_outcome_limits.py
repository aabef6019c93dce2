"""The outcome counts a check only for the code that it ran on."""

import pytest

from tests.audit.story import Story, audit, audited
from todoboard.audit.outcome.fold import SHORTEST_STRETCH
from todoboard.audit.outcome.wording import account_of
from todoboard.client.privacy import Privacy

PASSED, FAILED = "3 passed in 0.1s", "1 failed in 0.1s"
ONE, TWO = "[work 1111111] One", "[work 2222222] Two"
SED = "sed -i s/a/b/ app.py"


def session():
    return Story().add("session", cwd="/srv/shop").prompt("Go")


def states(story):
    return [commit.state for commit in story.document.outcome.commits]


@pytest.mark.parametrize("edits", [1, SHORTEST_STRETCH - 1])
@pytest.mark.parametrize(
    ("script", "lines", "code", "expected"),
    [
        (f"git commit -am One && {SED} && pytest", [ONE, PASSED], 0, ["unchecked"]),
        ("git commit -am One && pytest", [ONE, PASSED], 0, ["unchecked"]),
        ("git commit -am One && pytest", [ONE, FAILED], 1, ["unchecked"]),
        (f"pytest && git commit -am One && {SED}", [PASSED, ONE], 0, ["checked"]),
        (f"pytest && {SED} && git commit -am One", [PASSED, ONE], 0, ["unchecked"]),
        ("git commit -am One", [PASSED, ONE], 0, ["checked"]),
        ("git commit -am One && ./go.sh", [ONE, PASSED], 0, ["cannot_tell"]),
        (
            f"git commit -am One && {SED} && pytest && git commit -am Two",
            [ONE, PASSED, TWO],
            0,
            ["unchecked", "checked"],
        ),
        ("git commit -F a && pytest && git commit -F b", [ONE, PASSED, TWO], 0, ["cannot_tell", "cannot_tell"]),
    ],
)
def test_a_commit_is_judged_where_it_stands_in_its_script(edits, script, lines, code, expected):
    story = session()
    for _ in range(edits):
        story.edit()
    assert states(story.run(script, "\n".join(lines), code)) == expected


@pytest.mark.parametrize(
    ("edited", "scripts", "state"),
    [
        ("app.py", ["cd /tmp/try && pytest"], "cannot_tell"),
        ("app.py", ["cd $(mktemp -d) && pytest"], "cannot_tell"),
        ("app.py", ["cd /srv/other && pytest"], "cannot_tell"),
        ("app.py", ["cd ../shop-old && pytest"], "cannot_tell"),
        ("app.py", ["cd .worktrees/old && pytest"], "cannot_tell"),
        ("app.py", ["git checkout main && pytest"], "cannot_tell"),
        ("app.py", ["git checkout HEAD~3", *["mkdir -p out"] * SHORTEST_STRETCH, "pytest"], "cannot_tell"),
        ("app.py", ["git switch main && pytest; git switch -"], "cannot_tell"),
        ("app.py", ["cd /srv/shop/api && pytest"], "checked"),
        ("app.py", ["cd ../api && pytest"], "checked"),
        ("/srv/other/src/app.py", ["cd /srv/other/tests && pytest"], "checked"),
        ("app.py", ["pytest && git checkout main"], "checked"),
        ("app.py", ["git checkout -b work && pytest"], "checked"),
        ("app.py", ["git checkout README.md && pytest"], "checked"),
        ("app.py", ["git switch main", "git switch -", "pytest"], "checked"),
        ("app.py", ["git switch -c work", "git switch main", "git switch work && pytest"], "checked"),
        ("app.py", ["git switch main", SED, "pytest"], "checked"),
    ],
)
def test_a_check_counts_only_where_the_work_is(edited, scripts, state):
    story = session().edit(edited)
    for script in scripts:
        story.run(script, PASSED if "pytest" in script else "")
    assert story.document.outcome.state == state


def test_a_failure_elsewhere_is_not_the_sessions():
    story = session().edit().run("pytest", PASSED).run("git checkout main && pytest", FAILED, 1)
    assert story.document.outcome.state == "checked"


def test_a_pass_elsewhere_proves_no_step_or_claim_and_accuses_no_one():
    story = session().start().run("cd /srv/other && pytest", PASSED).tick()
    story.add("message", role="assistant", text="All tests pass.")
    assert (story.verdict, story.document.claims[0].verdict, story.findings) == ("cannot_tell", "cannot_tell", [])
    assert "on other code" in account_of(audited(story.events).outcome).headline


@pytest.mark.parametrize(
    ("first", "script", "output", "state"),
    [
        ("./scripts/rename.sh", "git commit -am One", ONE, "cannot_tell"),
        ("python tools/bump.py", "git status --short", " M src/app.py", "cannot_tell"),
        ("npm run codegen", "git diff --stat", " src/api.ts | 4 ++--", "cannot_tell"),
        ("./scripts/rename.sh", "git status", "\tmodified:   README.md", "no_changes"),
        ("./scripts/rename.sh", "git add README.md && git commit -m One", ONE, "no_changes"),
        ("ls", "git commit -am One", ONE, "no_changes"),
    ],
)
def test_code_that_changed_after_a_script_may_be_its_work(first, script, output, state):
    assert session().run(first).run(script, output).document.outcome.state == state


@pytest.mark.parametrize("feeds", [["hook"], ["transcript"], ["hook", "transcript"]])
def test_every_feed_gives_the_same_account_and_none_without_content(feeds):
    story = session().edit().run("git commit -am One && pytest", f"{ONE}\n{PASSED}")
    story.add("message", role="assistant", text="All tests pass.")
    events = [event | {"feed": feed} for feed in feeds for event in story.events]
    for event in events:
        if (event["type"], event["feed"]) == ("message", "hook"):
            event["yields_to"] = "transcript"
    told = audit(events)
    assert (told.outcome.state, [each.state for each in told.outcome.commits]) == ("checked", ["unchecked"])
    assert [claim.verdict for claim in told.claims] == ["proved"]

    withheld = audit(list(Privacy(content=False).filter(events)))
    assert (withheld.outcome.state, withheld.claims, withheld.findings) == ("cannot_tell", [], [])


@pytest.mark.parametrize(
    ("scripts", "standing"),
    [
        (["git reset --soft HEAD~1"], ["One"]),
        (["git reset HEAD^^"], []),
        (["git reset --hard 1111111"], ["One"]),
        (["git reset --soft HEAD~2 && git commit -m Both"], ["Both"]),
        (["git commit -m Both && git reset --soft HEAD~"], ["One", "Two"]),
        (["git reset HEAD~1", "git reset 2222222"], ["One", "Two"]),
        (["git reset HEAD~1 -- app.py", "git reset HEAD app.py"], ["One", "Two"]),
        (["git commit -qm Quiet", "git reset --soft HEAD~1"], ["One", "Two"]),
        (["git pull --ff-only", "git reset --hard HEAD~1"], ["One", "Two"]),
        (["git switch main", "git reset --hard HEAD~1"], ["One", "Two"]),
        (["git branch kept && git reset --hard HEAD~1"], ["One", "Two"]),
    ],
)
def test_a_commit_that_a_reset_took_back_is_not_listed(scripts, standing):
    story = session().edit().run("git commit -am One", ONE).edit().run("git commit -am Two", TWO)
    for script in scripts:
        story.run(script, "[work 3333333] Both" if "Both" in script else "")
    assert [commit.subject for commit in story.document.outcome.commits] == standing
