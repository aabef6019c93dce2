"""Importing a release's transcripts again, into its database, gives what a first import gives."""

from collections import Counter

from tests.releases.frozen import stored_sessions
from tests.sources.reading import CLAUDE, CODEX
from tests.support import processes

TOKEN_KINDS = ("input", "output", "cache_read", "cache_write")


def import_again(project, home):
    command = [project.server.executable, "import", "--again", CLAUDE, CLAUDE.with_suffix(""), CODEX]
    assert processes.run(command, env=project.client_environment(home), cwd=home).returncode == 0


def totals(project, name):
    """The calls, messages and tokens in a session's log. An amendment corrects an earlier event, and adds none."""
    page = project.get(f"/api/v1/sessions/{project.session(name)['id']}/events", limit=500)
    assert not page["next"]
    counts = Counter()
    for event in (item["event"] for item in page["items"]):
        usage = event.get("usage") or {}
        if event["type"] in ("tool_call", "tool_result", "message") and not (
            event.get("amends") or usage.get("amends")
        ):
            counts[event["type"]] += 1
            counts["tokens"] += sum(usage.get(kind, 0) for kind in TOKEN_KINDS)
    return counts


def test_nothing_is_doubled_and_no_history_counts_as_changed(release, tmp_path):
    with release.server(tmp_path, "sqlite") as server:
        upgraded, fresh = release.project(server.start(), "sqlite"), server.project("fresh")
        released = stored_sessions(upgraded)
        import_again(upgraded, tmp_path)
        import_again(fresh, tmp_path)

        names = list(stored_sessions(fresh))
        assert len(names) == 2
        for name in names:
            assert name in released
            assert totals(upgraded, name) == totals(fresh, name)
            assert totals(upgraded, name)["tokens"] > 0
            assert "history_changed" not in str(upgraded.session(name))
