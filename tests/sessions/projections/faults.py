from sessions import projections
from sessions.projections.stage import Stage


def break_projection_of(name, monkeypatch):
    """Adds a last stage that fails for one session. Returns a list that grows with each failure."""
    failures = []

    def run(batch):
        if any(logged.event.session == name for logged in batch.events):
            failures.append(name)
            raise RuntimeError

    monkeypatch.setattr(projections, "STAGES", (*projections.STAGES, Stage(run)))
    return failures
