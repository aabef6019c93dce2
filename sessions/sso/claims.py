"""What the provider says about a person, reduced to what we use."""

import re
from typing import Any, Self

from pydantic import BaseModel, Field, ValidationError

_NOT_IN_A_NAME = re.compile(r"[^\w.+-]+")
_NAME_CHARS = 150


class SignOnError(Exception):
    """A sign-in that cannot go on. The message is shown and logged, so it holds no secret."""

    def __init__(self, message: str, status: int = 403) -> None:
        super().__init__(message)
        self.status = status


class Claims(BaseModel):
    issuer: str
    subject: str = Field(min_length=1, max_length=255, pattern=r"^[^\x00]*$")
    groups: list[str]
    suggested_name: str = ""
    """Offered for a new account. It never finds an existing one."""

    @classmethod
    def read(cls, id_token: dict[str, Any], userinfo: dict[str, Any], groups_claim: str) -> Self:
        """Read a verified ID token. Some providers give names and groups only as user info."""
        if userinfo and userinfo.get("sub") != id_token.get("sub"):
            raise SignOnError("The provider's ID token and its user info are about different people.", 502)
        claims = userinfo | id_token
        if groups_claim not in claims and groups_claim in (claims.get("_claim_names") or ()):
            # Entra ID does this past 200 groups. Taking it for "no groups" would revoke the person's keys.
            raise SignOnError(
                "The provider left your groups out, as some do when there are many. "
                "Whoever runs it can have it send only the groups that are assigned to this application.",
                502,
            )
        groups = claims.get(groups_claim) or []
        name = str(claims.get("preferred_username") or claims.get("email") or claims.get("name") or "")
        try:
            return cls(
                issuer=id_token["iss"],
                subject=id_token.get("sub", ""),
                groups=[groups] if isinstance(groups, str) else groups,
                suggested_name=_NOT_IN_A_NAME.sub("-", name.partition("@")[0])[:_NAME_CHARS],
            )
        except ValidationError:
            raise SignOnError(
                f"The provider must send a subject of up to 255 characters, and “{groups_claim}” as a list of names.",
                502,
            ) from None
