"""How a call's result words an answer from the board. An agent may put a few words of its own in front.

Standard library only, because hooks both write and read these.
"""

ANSWERED = "has answered from todoboard, so do not ask again:"
DENIED = "denied this from todoboard"
SENT_BACK = "sent this plan back from todoboard"
STOPPED = "stopped this turn from todoboard"

_HEAD_CHARS = 500


def is_an_answer(output: str) -> bool:
    """Whether it answers a question. For some agents, only the reason for refusing the call can carry that."""
    return ANSWERED in output[:_HEAD_CHARS]


def is_a_refusal(output: str) -> bool:
    """Whether it tells of a person's refusal. Only a failed call's counts, since any other may just be quoting it."""
    head = output[:_HEAD_CHARS]
    return any(f" {words}{mark}" in head for words in (DENIED, SENT_BACK, STOPPED) for mark in ".:")
