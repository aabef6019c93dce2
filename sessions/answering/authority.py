"""Who may answer an agent. An answer runs commands on somebody's machine, so no key may, and no viewer."""

from dataclasses import dataclass
from typing import Literal, Self

from sessions import access
from sessions.models import AgentSession, Membership, User

Authority = Literal["own", "reviewer"]


@dataclass(frozen=True)
class Answerer:
    """A person, with the projects that they review and those that they own."""

    user_id: int | None
    reviews: frozenset[int]
    owns: frozenset[int]

    @classmethod
    def of(cls, user: User) -> Self:
        roles = access.roles_of(user)
        reviews = frozenset(pk for pk, role in roles.items() if role != Membership.Role.VIEWER)
        owns = frozenset(pk for pk, role in roles.items() if role == Membership.Role.OWNER)
        return cls(user.pk, reviews, owns)

    def authority_in(self, root: AgentSession) -> Authority | None:
        """A session whose key has no person is its project's owners' own."""
        if root.project_id not in self.reviews:
            return None
        is_own = root.owner_id == self.user_id if root.owner_id else root.project_id in self.owns
        return "own" if is_own else "reviewer"


NOBODY = Answerer(None, frozenset(), frozenset())


def admits(who: str, authority: Authority | None) -> bool:
    """Whether a machine whose setting is `who` takes answers from someone with this authority."""
    return authority == "own" or (authority, who) == ("reviewer", "team")
