"""Holds a lovia agent's edits. A plugin cannot refuse a call, so each tool gets a policy that can."""

import asyncio
import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from lovia import Agent, RunContext, Tool
from lovia.exceptions import ToolError
from lovia.plugins import PluginInstance
from lovia.tools.base import ToolInvoker

from todoboard.client.connection import find_connection, own_command
from todoboard.client.holding.gate import Gate
from todoboard.client.lovia.run import Run
from todoboard.client.privacy import Privacy
from todoboard.client.reporter import logger

Deps = TypeVar("Deps")
Guard = Callable[[Iterable[Tool]], list[Tool]]


def with_edits_held(agent: Agent[Deps], url: str | None, key: str | None) -> Agent[Deps]:
    """A copy of the agent whose own tools, and those of its workspace and plugins, are held."""

    def guard(tools: Iterable[Tool]) -> list[Tool]:
        return [replace(tool, policies=(_Policy(tool.name, url, key), *tool.policies)) for tool in tools]

    return agent.clone(
        tools=guard(agent.tools),
        workspace=agent.workspace and _HeldWorkspace(agent.workspace, guard),
        plugins=[_HeldPlugin(plugin, guard) for plugin in agent.plugins],
    )


@dataclass(frozen=True)
class _Policy:
    tool: str
    url: str | None
    key: str | None

    async def __call__(self, invoke: ToolInvoker, args: dict[str, Any], ctx: RunContext[Any]) -> Any:
        session = Run.of(ctx, self.url, self.key).reporter.session
        if refusal := await asyncio.to_thread(self._refusal, session, getattr(ctx.agent.workspace, "root", "."), args):
            raise ToolError(refusal)
        return await invoke(args, ctx)

    def _refusal(self, session: str, root: str, args: dict[str, Any]) -> str:
        if not Privacy.load().allows(folder := os.path.abspath(root)):
            return ""
        gate = Gate(session, "lovia", folder, lambda: find_connection(self.url, self.key))
        refusal = gate.refusal(self.tool, args)
        if gate.is_blind:
            logger.warning("Cannot confirm an approval. To lift the hold: %s release", own_command())
        return refusal


class _Held:
    def __init__(self, original: Any, guard: Guard) -> None:
        self._original = original
        self._guard = guard

    def __getattr__(self, name: str) -> Any:
        return getattr(self._original, name)


class _HeldWorkspace(_Held):
    def tools(self) -> list[Tool]:
        return self._guard(self._original.tools())


class _HeldPlugin(_Held):
    async def setup(self, ctx: RunContext[Any]) -> PluginInstance:
        instance: PluginInstance = await self._original.setup(ctx)
        return replace(instance, tools=self._guard(instance.tools))
