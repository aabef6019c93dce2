"""Separates a person's own words from the context that an agent's client puts around them in a prompt."""

import re

_OPENING_TAG = re.compile(r"\s*+<([A-Za-z][\w-]{0,60}+)(?: [^<>\n]{0,300}+)?>")
_CLIENT_TAG = re.compile(
    r"(?:system-)?reminder|ide_\w+|local-command-\w+|user-prompt-submit-hook|session_context|hook_context"
    r"|environment_context|user_instructions"
)
# Codex's editor extension lists the open files first, and the person's words under the last heading.
_EDITOR_HEADINGS = ("# Context from my IDE setup", "# Files mentioned by the user")
_REQUEST_HEADING = re.compile(r"^## My request(?: for Codex)?:", re.MULTILINE)
# Pi puts the whole text of an attached file, or of a skill, before the person's words.
_ATTACHMENT = re.compile(r'<(file|skill) name="([^"\n]++)"[^<>\n]*+>.*?</\1>\s*+', re.DOTALL)
_PLAN_OPENING = re.compile(
    r"(?i)(?:please )?implement (?:the following|this) plan:\s*+(?:#{1,6}+ )?(?:(?:implementation )?plan: *+)?"
)


def own_words(prompt: str) -> str:
    """The prompt without the blocks of context before it. Empty if it is all context."""
    start = 0
    while (tag := _OPENING_TAG.match(prompt, start)) and _CLIENT_TAG.fullmatch(tag[1]):
        closing = f"</{tag[1]}>"
        if (end := prompt.find(closing, tag.end())) < 0:
            return ""
        start = end + len(closing)
    words = prompt[start:].lstrip() if start else prompt
    if words.lstrip().startswith(_EDITOR_HEADINGS) and (heading := _REQUEST_HEADING.search(words)):
        return words[heading.end() :].strip()
    return words


def wrapping_tag(text: str) -> str | None:
    """The name of the tag that encloses the whole text, if one does."""
    tag = _OPENING_TAG.match(text)
    return tag[1] if tag and text.rstrip().endswith(f"</{tag[1]}>") else None


def subject_of(prompt: str) -> str:
    """The part of a prompt to make a title from: for a plan that is handed over, the plan's own title."""
    words = _after_attachments(own_words(prompt).strip())
    if name := wrapping_tag(words):
        words = words.partition(">")[2].removesuffix(f"</{name}>").strip()
    if opening := _PLAN_OPENING.match(words):
        return words[opening.end() :].partition("\n")[0] or words
    return words


def _after_attachments(prompt: str) -> str:
    """The words that follow the attachments, or the last one's name if none do."""
    start, name = 0, ""
    while attachment := _ATTACHMENT.match(prompt, start):
        start, name = attachment.end(), attachment[2]
    return prompt[start:] or name
