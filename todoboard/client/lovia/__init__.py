"""Reports a lovia agent: `Agent(plugins=[Todo(), BoardPlugin()])`. lovia is imported only once a run starts."""

from typing import TYPE_CHECKING, Any, Literal, TypeVar

from todoboard.client.reporter import Reporter, checked_remote, logger

if TYPE_CHECKING:
    from lovia import Agent, RunContext
    from lovia.plugins import PluginInstance
    from lovia.tools import HumanChannel

    from todoboard.client.lovia.answering import Answering
    from todoboard.client.lovia.run import Run

__all__ = ["BoardPlugin"]

_Deps = TypeVar("_Deps")


class BoardPlugin:
    """Sends prompts, replies, calls and the todo list to the board, without waiting for it.

    With `feedback`, reviewers' comments reach the model. With `second_look`, so do dropped steps and unproved checks.
    Either has the run wait briefly for the server before a turn. See docs/review.md.

    With `remote`, the board can answer approvals and the `questions` of an `ask_human` tool, send messages, and stop.

    lovia tells only the active agent's plugins what happens, so give one to every agent of a handoff.
    """

    name = "todoboard"

    def __init__(
        self,
        url: str | None = None,
        key: str | None = None,
        *,
        feedback: bool = False,
        second_look: bool = False,
        remote: Literal["me", "team"] | None = None,
        questions: "HumanChannel | None" = None,
    ) -> None:
        self._url = url
        self._key = key
        self._feedback = feedback
        self._second_look = second_look
        self._remote = checked_remote(remote)
        self._questions = questions
        self._latest: Reporter | None = None

    async def setup(self, ctx: "RunContext[Any]") -> "PluginInstance":
        from lovia import AgentHooks
        from lovia.plugins import PluginInstance

        try:
            from todoboard.client.lovia.listener import Listener
            from todoboard.client.lovia.run import Run

            run = Run.of(ctx, self._url, self._key)
            answering = self._answering(run, ctx)
        except Exception as error:  # lovia shields a run from its hooks, but not from a plugin's set-up.
            logger.warning("Not reporting to todoboard, which does not know this version of lovia: %s", error)
            return PluginInstance()
        hooks = AgentHooks()
        hooks.on_any(run.observe)
        if self._feedback or self._second_look:
            hooks.on_any(Listener(run, feedback=self._feedback, second_look=self._second_look).observe)
        if answering:
            hooks.on_any(answering.observe)

        async def close() -> None:
            run.close()
            self._latest = run.reporter
            if answering:
                await answering.close()

        return PluginInstance(hooks=hooks, aclose=close)

    def _answering(self, run: "Run", ctx: "RunContext[Any]") -> "Answering | None":
        if not self._remote:
            return None
        from todoboard.client.lovia.answering import Answering

        return Answering.of(run, ctx, self._remote, self._questions)

    def hold_edits(self, agent: "Agent[_Deps]") -> "Agent[_Deps]":
        """A copy of the agent, with this plugin, that may not write until its plan is approved on the board."""
        from todoboard.client.lovia.holding import with_edits_held

        others = [plugin for plugin in agent.plugins if plugin.name != self.name]
        return with_edits_held(agent.clone(plugins=[*others, self]), self._url, self._key)

    def flush(self, timeout: float = 10) -> bool:
        """Wait until the server has the finished runs. For containers and CI jobs, whose spool is lost."""
        return self._latest is None or self._latest.flush(timeout)
