"""Query parameters that a route does not know. A misspelt filter must not pass for one that let everything through."""

from difflib import get_close_matches

from django.http import HttpRequest
from pydantic import BaseModel

from sessions.problems import Problem
from todoboard.events.cleaning import valid_text

_NAME_CHARS = 64


def unknown_parameters(request: HttpRequest, query: BaseModel) -> list[str]:
    """An empty one asks for nothing, so it does not count."""
    given = (name for name, values in request.GET.lists() if any(values))
    return [valid_text(name[:_NAME_CHARS]) for name in given if name not in type(query).model_fields]


def refuse_unknown_parameters(request: HttpRequest, query: BaseModel) -> None:
    """For a new route. One that has been released without this must go on answering."""
    if unknown := unknown_parameters(request, query):
        known = list(type(query).model_fields)
        nearest = get_close_matches(unknown[0], known, n=1, cutoff=0.5)
        cure = f"Did you mean `{nearest[0]}`?" if nearest else f"It takes {', '.join(known)}."
        raise Problem(422, f"{unknown[0]}: this route has no such parameter. {cure}")
