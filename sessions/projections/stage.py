"""The description of one projection stage."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

from django.db.models import Model

from sessions.models import AgentSession
from sessions.projections.batch import Batch


@dataclass(frozen=True)
class Stage:
    run: Callable[[Batch], None]
    """Takes a whole batch, in a number of queries that does not follow its size."""
    models: Sequence[type[Model]] = ()
    """The tables that it fills. Exports leave them out, since a restore rebuilds them."""
    forget: Callable[[Collection[AgentSession]], None] | None = None
    """Undoes its work for some agents. By default, the rows of `models` whose `session` is one of them are deleted."""

    def reset(self, agents: Collection[AgentSession]) -> None:
        if self.forget:
            self.forget(agents)
        else:
            for model in self.models:
                model._default_manager.filter(session__in=agents).delete()
