import io
import json
from pathlib import Path

from django.apps import apps

from sessions.archive.exporting import installation_lines, session_lines
from sessions.archive.verifying import verify_database
from todoboard.events.export import encode, read_verified
from todoboard.events.verifying import Survey
from todoboard.sources.files.discovery import read_file

FIXTURES = Path(__file__).parents[2] / "fixtures"
TRANSCRIPTS = [
    *sorted(FIXTURES.glob("claude-code/*.jsonl")),
    *sorted(FIXTURES.glob("codex/rollout-*.jsonl")),
    *sorted(FIXTURES.glob("gemini-cli/session-*.jsonl")),
    FIXTURES / "opencode" / "export.json",
    FIXTURES / "lovia" / "sessions.db",
    FIXTURES / "ai-sdk" / "messages.json",
]
SECRET = "plumquartzwombat"
"""One lower-case word, so that it would also show in the search index's pages."""


def events_of(path):
    return list(read_file(path, lambda problem: None))


def verified():
    verify_database(survey := Survey())
    return survey


def exported(session=None):
    return list(encode(session_lines(session) if session else installation_lines()))


def verified_export(lines, **options):
    survey = Survey(**options)
    list(read_verified(io.BytesIO(b"".join(lines)), survey))
    return survey


def edited(line, **fields):
    return json.dumps(json.loads(line) | fields).encode() + b"\n"


def kinds_found(team, name):
    return [finding["kind"] for finding in team.document(name)["findings"]]


def tables_holding(text):
    rows = {model._meta.label: model._default_manager.values_list() for model in apps.get_models()}
    return {label for label, values in rows.items() if text in repr(list(values))}
