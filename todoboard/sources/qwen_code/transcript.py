"""Reads Qwen Code chats: `~/.qwen/projects/FOLDER/chats/SESSION.jsonl`, and its subagents' files."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from todoboard.events.prompts import own_words
from todoboard.events.types import RawEvent
from todoboard.sources.base.notes import REWOUND
from todoboard.sources.base.thread import Thread, Wait
from todoboard.sources.base.values import (
    Record,
    count,
    decoded,
    digest,
    mapping,
    mappings,
    string,
    text_of,
    texts,
    usage_from_total,
)
from todoboard.sources.hooks.waits import asks_a_person, wait_for
from todoboard.sources.qwen_code import AGENT
from todoboard.sources.qwen_code.results import result_fields
from todoboard.sources.reader import Reader

_WRAPPER_TOOL = "tool_call"
_HOOK_CONTEXT = "<qwen:user-prompt-submit-context>"


class QwenCodeReader(Reader):
    written_by = AGENT
    name = AGENT.name
    title = "Qwen Code chats"
    precedence = 1  # Its lines have the envelope of Claude Code's.

    subagent_labels: dict[str, str] = {}

    @classmethod
    def recognizes(cls, record: Record) -> bool:
        is_ours = "parts" in mapping(record.get("message")) or "systemPayload" in record
        return is_ours and "sessionId" in record and "uuid" in record

    @classmethod
    def companions(cls, path: Path) -> list[Path]:
        folder = path.parent.parent / "subagents" / path.stem
        return sorted(folder.glob("agent-*.jsonl")) if path.parent.name == "chats" and path.suffix == ".jsonl" else []

    def begin(self, path: Path, opening: Sequence[Record]) -> None:
        with suppress(OSError):
            meta = mapping(decoded(path.with_suffix(".meta.json").read_text("utf-8-sig", "replace")))
            title = string(meta.get("description") or meta.get("agentType"))
            self.subagent_labels = {"title": title, "parent_call_id": string(meta.get("toolUseId"))}

    def read(self, record: Record) -> Iterator[RawEvent]:
        thread = self.thread(record["sessionId"], string(record.get("agentId")) or None)
        name, at = string(record.get("uuid")) or digest(record), record.get("timestamp")
        if origin := string(mapping(record.get("forkedFrom")).get("sessionId")):
            # A copy of a line of the parent's, where its calls and tokens count.
            yield from self._describe(thread, record, forked_from=origin)
            return
        match record.get("type"), record.get("subtype"):
            case "user", _:
                yield from self._describe(thread, record)
                is_typed = (
                    record.get("provenance", "real_user") == "real_user" and record.get("subtype") != "notification"
                )
                if words := _prompt(record) if is_typed else text_of(record["message"]["parts"]):
                    yield thread.message(name, at, "user" if is_typed else "system", words)
            case "assistant", _:
                yield from self._reply(thread, name, record)
            case "tool_result", _:
                yield from self._results(thread, record)
            case "system", "chat_compression":
                yield thread.marker(name, at, "compaction")
            case "system", "rewind":
                yield thread.message(name, at, "system", REWOUND)
            case "system", "custom_title":
                yield from thread.describe(at, title=mapping(record.get("systemPayload")).get("customTitle"))

    def _describe(self, thread: Thread, record: Record, **labels: object) -> Iterator[RawEvent]:
        if "source" not in thread.labels:
            labels |= {"source": self.name, "cwd": record.get("cwd"), **(self.subagent_labels if thread.agent else {})}
        yield from thread.describe(record.get("timestamp"), branch=record.get("gitBranch"), **labels)

    def _reply(self, thread: Thread, name: str, record: Record) -> Iterator[RawEvent]:
        at, parts = record.get("timestamp"), mappings(record["message"]["parts"])
        yield from self._describe(thread, record, model=record.get("model"))
        words, tokens = text_of(parts), _usage(thread.labels.get("model"), mapping(record.get("usageMetadata")))
        if words or tokens:
            yield thread.message(name, at, "assistant", words, usage=tokens)
        requests = [part["functionCall"] for part in parts if "functionCall" in part]
        for position, request in enumerate(requests):
            tool, arguments = request["name"], request.get("args")
            if tool == _WRAPPER_TOOL and string(mapping(arguments).get("name")):
                tool, arguments = arguments["name"], arguments.get("arguments")
            call_id = thread.call_names.call(request.get("id") or f"{name}:{position}", name, [tool, arguments], name)
            if asks_a_person(tool):
                kind, reason = wait_for(tool, arguments)
                thread.ask(Wait.model_validate({"call_id": call_id, "kind": kind, "reason": reason}))
            yield thread.call(call_id, at, tool, arguments)
        if words and not requests:
            yield from thread.end_turn()

    def _results(self, thread: Thread, record: Record) -> Iterator[RawEvent]:
        account = mapping(record.get("toolCallResult"))
        for part in mappings(record["message"]["parts"]):
            if answer := mapping(part.get("functionResponse")):
                response = mapping(answer.get("response"))
                told = text_of(response.get("error") or response.get("output"))
                call_id = thread.call_names.result(answer.get("id") or account["callId"])
                fields = result_fields(answer.get("name"), told, account.get("resultDisplay"))
                failed = "error" in response or account.get("status") in ("error", "cancelled")
                yield thread.result(call_id, record.get("timestamp"), is_error=failed, **fields)


def _prompt(record: Record) -> str:
    """What the person typed. The parts are what the model was sent, with the client's and the hooks' additions."""
    if shown := string(mapping(record.get("systemPayload")).get("displayText")):
        return shown
    parts = map(own_words, texts(record["message"]["parts"]))
    return "\n".join(part for part in parts if part and not part.startswith(_HOOK_CONTEXT))


def _usage(model: str | None, tokens: Record) -> Record | None:
    if not tokens:
        return None
    prompt, output = count(tokens.get("promptTokenCount")), count(tokens.get("candidatesTokenCount"))
    if tokens.get("totalTokenCount") != prompt + output:  # Providers differ on whether the output includes thoughts.
        output += count(tokens.get("thoughtsTokenCount"))
    return usage_from_total(model, prompt, output, tokens.get("cachedContentTokenCount"), 0)


READER = QwenCodeReader
