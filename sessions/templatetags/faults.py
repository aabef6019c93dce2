"""A template tag that keeps an error in one row of a list from failing the page."""

import logging
from dataclasses import dataclass

from django import template
from django.template.base import NodeList, Parser, Token

from sessions.queries.faults import DATABASE_OUTAGE

logger = logging.getLogger(__name__)
register = template.Library()


@dataclass(eq=False)
class IsolatedNode(template.Node):
    nodelist: NodeList
    instead: NodeList

    def render(self, context: template.Context) -> str:
        try:
            return self.nodelist.render(context)
        except DATABASE_OUTAGE:
            raise
        except Exception:
            logger.exception("Could not render a row of %s.", self.origin.template_name)
            return self.instead.render(context)


@register.tag
def isolated(parser: Parser, token: Token) -> IsolatedNode:
    """`{% isolated %}A{% instead %}B{% endisolated %}` renders A or, if that raises an error, logs it and renders B."""
    body = parser.parse(["instead"])
    parser.delete_first_token()
    instead = parser.parse(["endisolated"])
    parser.delete_first_token()
    return IsolatedNode(body, instead)
