from datetime import UTC, datetime

import pytest

from todoboard.audit.calls.intent import would_write
from todoboard.events.calls import Call

WRITES = """
touch new
mkdir -p docs/adr
rm notes.txt
rm -rf build/../src
mv a.md b.md
cp /tmp/draft README.md
echo hi > README.md
ls >> listing.txt
> app.py
cat a | tee notes.md
sed -i 's/a/b/' README.md
sudo chmod +x run.sh
find . -name '*.txt' -delete
git ls-files | xargs rm
dd if=/dev/zero of=blob
cd src && echo x > y
cd /tmp && echo x > /home/dev/web/y
bash -c 'echo x > y'
for f in *.py; do sed -i s/a/b/ "$f"; done
echo x > "$target"
pytest && git commit -am Done
git -C ../other push
git checkout -b feature
git stash
git apply fix.patch
python -c "open('a.py', 'w').write('')"
ruff check --fix
ruff format
uv run black .
npx prettier --write .
npm run format
npm install left-pad
npm publish
gh pr create --fill
echo x > .claude/plans/../../app.py
rm ~/.local/state/todoboard/hold-edits-codex
todoboard release
/opt/bin/todoboard connect codex --no-hold-edits
python -m todoboard disconnect codex
uvx todoboard release --all
touch new; echo "unclosed
"""
LOOKS = """
ls -la
cat a.py | grep -n 'rm -rf' 2>/dev/null
echo 'a > b'
pytest -q 2>&1 | tail
pytest -q > /tmp/out.txt
cd /tmp && echo x > y.txt
cp app.py /tmp/app.py
d=$(mktemp -d); echo x > "$d/y"
sed -n 1,5p a.py
find . -name '*.py'
git status && git diff && git log --oneline
git stash list
git push --dry-run
git apply --check fix.patch
ruff check
ruff format --check
npx prettier .
python -c "print(open('a.py').read())"
gh pr view 3
grep -rn todoboard release
todoboard doctor
cat > ~/.claude/plans/tidy.md
"""


def writes(tool, arguments, **options):
    return would_write(
        Call(call_id="", tool=tool, input=arguments, started_at=datetime.now(UTC)), "/home/dev/web", **options
    )


@pytest.mark.parametrize("command", WRITES.strip().splitlines())
def test_a_command_that_plainly_writes(command):
    assert writes("Bash", {"command": command})


@pytest.mark.parametrize("command", LOOKS.strip().splitlines())
def test_a_command_that_leaves_the_work_alone(command):
    assert not writes("Bash", {"command": command})


@pytest.mark.parametrize(
    ("tool", "arguments", "expected"),
    [
        ("Write", {"file_path": "/home/dev/web/README.md"}, True),
        ("Write", {"file_path": "/home/dev/web/plans/a.md"}, True),
        ("Write", {"file_path": "/home/dev/.claude/settings.json"}, True),
        ("Write", None, True),
        ("edit", {"filePath": "app.log"}, True),
        ("replace", {"file_path": "C:\\web\\app.py"}, True),
        ("apply_patch", {"command": "*** Begin Patch\n*** Add File: a.py\n+x\n*** End Patch"}, True),
        ("exec_command", {"cmd": "touch y", "workdir": "src"}, True),
        ("run_python", {"code": "open('a.py', 'w')"}, True),
        ("mcp__github__create_pull_request", {"title": "x"}, True),
        ("Write", {"file_path": "/home/dev/.claude/plans/a.md"}, False),
        ("Write", {"file_path": "/srv/claude/plans/a.md"}, False),
        ("Write", {"file_path": "/tmp/probe.py"}, False),
        ("write", {"filePath": ".opencode/plans/1.md"}, False),
        ("write_file", {"file_path": "/home/dev/.gemini/tmp/web/1234/plans/a.md"}, False),
        ("create", {"path": "/home/dev/.copilot/session-state/1234/plan.md"}, False),
        ("mcp__todoboard__todo_write", {"todos": []}, False),
        ("exec_command", {"cmd": "touch y", "workdir": "/tmp"}, False),
        ("ExitPlanMode", {"plan": "rm -rf"}, False),
        ("Agent", {"prompt": "Edit it"}, False),
    ],
)
def test_a_tool_call(tool, arguments, expected):
    assert writes(tool, arguments, plan_folder="/srv/claude/plans") is expected
