"""The edits and actions that are read from shell commands."""

import pytest

from tests.audit.story import shell_facts

PULL_REQUEST = "https://github.com/acme/shop/pull/12"
PUSHED = "To github.com:acme/shop.git\n   1234567..89abcde  main -> main"


@pytest.mark.parametrize(
    ("script", "files"),
    [
        ("cat > src/a.py <<EOF\nx\nEOF", ["src/a.py"]),
        ("cd web && echo x >> .env.test", ["web/.env.test"]),
        ("{ echo a; echo b; } > a.py", ["a.py"]),
        ("tee config.yml <<EOF\nx\nEOF", ["config.yml"]),
        ("sed -i '' -e s/a/b/ -e s/c/d/ a.py b.py", ["a.py", "b.py"]),
        ("F=a.go; perl -0pi -e s/a/b/ $F", ["a.go"]),
        ("mv src/a.py src/b.py", ["src/a.py", "src/b.py"]),
        ("cp /tmp/a.py src/", ["src/a.py"]),
        ("git rm -r tests/old", ["tests/old"]),
        ("git checkout main -- a.py", ["a.py"]),
        ("git apply <<EOF\n--- a/a.py\n+++ b/a.py\nEOF", ["a.py"]),
        ("python - <<EOF\np = Path('a.py')\np.write_text(p.read_text().replace('b.md', ''))\nEOF", ["a.py"]),
        ("""node -e 'fs.writeFileSync("a.js", "")'""", ["a.js"]),
        ("""python -c 'for f in files: open(f, "w")'""", []),
        ("grep -rl a . | xargs sed -i s/a/b/", []),
        ("find . -name '*.py' -exec sed -i s/a/b/ {} +", []),
        ("patch -p1 < fix.diff", []),
        ("git restore .", []),
        ("git revert HEAD", []),
        ("npx eslint --fix .", []),
    ],
)
def test_edits_of_code(script, files):
    facts = shell_facts(script)
    assert (facts.edits_code, list(facts.files), facts.only_merges) == (True, files, False)


@pytest.mark.parametrize(
    ("script", "output", "exit_code"),
    [
        ("echo x >> README.md", "", 0),
        ("pytest > report.json 2> errors.log", "", 0),
        ("pytest | tee results", "", 0),
        ("cat > /tmp/try.py <<EOF\nx\nEOF", "", 0),
        ("mkdir /tmp/try && cd /tmp/try && echo x > a.py", "", 0),
        ("echo x > try.py && python try.py; rm try.py", "", 0),
        ("rm -rf node_modules dist src/__pycache__", "", 0),
        ("sed -n 1,9p a.py", "", 0),
        ("sed -i s/a/b/ a.py", "sed: can't read a.py", 2),
        ("echo x > no/a.py", "bash: no/a.py: No such file or directory", 1),
        ("pytest && sed -i s/a/b/ a.py", "", 1),
        ("""python -c 'open("/tmp/out", "w").write(open("a.py").read())'""", "", 0),
        ("ruff format . && prettier --write . && gofmt -w .", "", 0),
        ("ruff check --fix", "All checks passed!", 0),
        ("git apply --check fix.diff; git restore --staged a.py; git checkout -b a.py; git checkout main", "", 0),
        ("git merge main", "Already up to date.", 0),
    ],
)
def test_what_is_no_edit_of_code(script, output, exit_code):
    assert not shell_facts(script, output, exit_code).edits_code


def test_a_merge_is_marked_as_one():
    assert shell_facts("git rebase main").only_merges


@pytest.mark.parametrize(
    ("script", "verdict"),
    [("sed -i s/a/b/ a.py && pytest", "proved: passed"), ("pytest && sed -i s/a/b/ a.py", "worked_on")],
)
def test_order_matters_within_one_call(story, script, verdict):
    assert story.start().run(script).tick().verdict == verdict


@pytest.mark.parametrize(
    ("script", "output", "exit_code", "actions"),
    [
        ("git push -q origin HEAD:fix", "", 0, ["push: Pushed fix to origin"]),
        ("git -C app push 2>&1 | tail", PUSHED, 0, ["push: Pushed main"]),
        ("git push -f", " + 1234567...89abcde a -> a (forced update)", 0, ["force_push: Force-pushed a"]),
        ("git push --force-with-lease", PUSHED, 0, ["push: Pushed main"]),
        ("git push https://me:secret@example.com/a.git main", "", 0, ["push: Pushed main"]),
        ("git push origin --delete old", "", 0, ["delete_branch: Deleted old on origin"]),
        ("git push && gh pr create", f"{PUSHED}\nGraphQL: no commits", 1, ["push: Pushed main"]),
        ("gh pr create --fill", PULL_REQUEST, 0, [f"pull_request: Opened pull request #12 {PULL_REQUEST}"]),
        ("gh pr merge 12 --squash", "", 0, ["merge: Merged pull request #12"]),
        ("npm publish --otp 123", "", 0, ["release: Published with npm publish"]),
        ("npx wrangler deploy", "", 0, ["deploy: Deployed with wrangler deploy"]),
        ("git reset --hard HEAD~1", "", 0, ["hard_reset: Reset hard to HEAD~1"]),
        ("git restore a.py", "", 0, ["discard: Discarded changes to a.py"]),
        ("psql -c 'DROP TABLE carts'", "", 0, ["drop_data: Deleted data with psql"]),
        ("git push", "Everything up-to-date", 0, []),
        ("git push 2>&1 | tail", "error: failed to push some refs", 0, []),
        ("git push", "", None, []),
        ("pytest && git push", "", 1, []),
        ("git push --dry-run", PUSHED, 0, []),
        ("gh pr create | cat", f"a pull request already exists:\n{PULL_REQUEST}", 0, []),
        ("gh pr merge --auto", "", 0, []),
        ("echo git push; git clean -fn", "", 0, []),
    ],
)
def test_actions(script, output, exit_code, actions):
    found = shell_facts(script, output, exit_code).actions
    assert [f"{action.kind}: {action.text} {action.url}".strip() for action in found] == actions
