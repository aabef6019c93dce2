from datetime import UTC, datetime

import pytest

from todoboard.audit.calls.reducing import facts_of
from todoboard.audit.checks.tables import built_in_tables
from todoboard.audit.recurring import failure_name, permission_name
from todoboard.audit.single_call import run_shown_by
from todoboard.audit.timeline import CallRecord
from todoboard.events.calls import Call

NOW = datetime(2026, 3, 3, tzinfo=UTC)


@pytest.mark.parametrize(
    ("command", "output", "name"),
    [
        (
            "cd /src && uv run pytest -x a.py",
            "FAILED a.py::test_b - oh\n1 failed in 1s",
            "uv run pytest: a.py::test_b failed",
        ),
        ("pytest", "2 failed in 0.1s", ""),
        ("make dns", "dial 10.0.0.1:53 refused after 30ms", "make dns: dial … refused after …ms"),
        ("python /home/ana/x.py", "Error: no /home/ana/app/.env", "python: Error: no …/.env"),
        ("echo go && npm ci && npm start", "npm error code EACCES", "npm ci; npm start: npm error code EACCES"),
        ("git diff --quiet", "", ""),
        ("grep -r nothing .", "", ""),
        ("git push", "The user doesn't want to proceed with this tool use.", ""),
    ],
)
def test_a_failure_is_named_without_what_differs_between_sessions(command, output, name):
    call = Call(
        call_id="c",
        tool="Bash",
        started_at=NOW,
        finished_at=NOW,
        input={"command": command},
        output=output,
        is_error=True,
        exit_code=None if "The user" in output else 1,
    )
    facts = facts_of(call, built_in_tables())
    run = run_shown_by(CallRecord("", "c", "Bash", command, NOW, facts))
    assert failure_name(call, facts, run, built_in_tables()) == name


@pytest.mark.parametrize(
    ("tool", "reason", "name"),
    [
        ("Bash", "cd web && CI=1 npm ci --silent", "npm ci"),
        ("Bash", "docker compose up -d db", "docker compose up"),
        ("Bash", "git push origin main", "git push"),
        ("Bash", "sudo apt install jq", "sudo apt install"),
        ("Bash", "/usr/bin/rm -rf build", "rm"),
        ("Edit", "Edit cart.py", "Edit"),
        (None, None, ""),
    ],
)
def test_a_permission_is_named_by_its_program_and_subcommand(tool, reason, name):
    assert permission_name(tool, reason) == name
