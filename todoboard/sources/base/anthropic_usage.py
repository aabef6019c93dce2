"""Reads the `usage` of a response from Anthropic's Messages API, as Claude Code and message lists keep it."""

from todoboard.sources.base.values import Record, count, mapping, mappings, string, usage


def response_usage(model: object, tokens: Record) -> Record:
    """An event's token usage, with whatever makes its price differ from the standard one."""
    cached = tokens.get("cache_read_input_tokens"), tokens.get("cache_creation_input_tokens")
    details = {
        "cache_write_1h": count(mapping(tokens.get("cache_creation")).get("ephemeral_1h_input_tokens")),
        "web_searches": count(mapping(tokens.get("server_tool_use")).get("web_search_requests")),
        "speed": "fast" if tokens.get("speed") == "fast" else None,
        "service_tier": "batch" if tokens.get("service_tier") == "batch" else None,
    }
    plain = usage(model, tokens.get("input_tokens"), tokens.get("output_tokens"), *cached)
    return plain | {name: value for name, value in details.items() if value}


def side_usages(model: object, tokens: Record) -> list[Record]:
    """The requests made on the way, by an advisor or to compact the context. The response's totals leave them out."""
    others = (
        each for each in mappings(tokens.get("iterations")) if each.get("type") in ("advisor_message", "compaction")
    )
    return [response_usage(string(each.get("model")) or model, each) for each in others]
