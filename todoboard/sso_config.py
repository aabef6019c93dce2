"""The settings of single sign-on, and the switch for passwords. They are part of `todoboard.config.Config`."""

import ipaddress
from importlib.util import find_spec
from typing import Annotated, Literal, Self
from urllib.parse import urlsplit

from pydantic import Field, StringConstraints, TypeAdapter, ValidationError, field_validator, model_validator
from pydantic_settings import BaseSettings, NoDecode

_ProjectName = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=100)]
_GroupName = Annotated[str, StringConstraints(min_length=1)]
GroupRoles = dict[_GroupName, dict[_ProjectName, Literal["viewer", "reviewer", "owner"]]]
"""For each of the provider's groups, the role that it gives in each project."""

_REQUIRED = ("oidc_issuer", "oidc_client_id", "oidc_client_secret")
_MODULES_OF_THE_EXTRA = ("allauth", "jwt", "requests")


class SingleSignOnConfig(BaseSettings):
    oidc_issuer: str | None = Field(None, max_length=255)
    oidc_client_id: str | None = None
    oidc_client_secret: str | None = Field(None, repr=False)
    oidc_name: str = "single sign-on"
    """What the pages call the provider."""
    oidc_scopes: str = "openid profile email"
    oidc_groups: Annotated[GroupRoles, NoDecode] = {}
    oidc_groups_claim: str = "groups"
    oidc_session_hours: int = Field(24, ge=1, le=24 * 14)
    passwords: bool = True

    @field_validator("oidc_issuer")
    @classmethod
    def _issuer_only(cls, url: str | None) -> str | None:
        if url is None:
            return None
        if not is_protected(url):
            raise ValueError("give an https address, such as https://login.example.com. Only loopback may use http")
        if "/.well-known/" in url or "?" in url or "#" in url:
            raise ValueError("give the issuer itself, with no query and without /.well-known/openid-configuration")
        return url

    @field_validator("oidc_groups", mode="before")
    @classmethod
    def _groups_from_json(cls, groups: object) -> object:
        try:
            return TypeAdapter(GroupRoles).validate_json(groups) if isinstance(groups, str) else groups
        except ValidationError:
            raise ValueError(
                'give JSON such as {"GROUP": {"PROJECT": "reviewer"}}. A role is viewer, reviewer or owner, '
                "and a project's name has 1 to 100 characters"
            ) from None

    @model_validator(mode="after")
    def _all_or_nothing(self) -> Self:
        given = sorted(name for name in self.model_fields_set if name.startswith("oidc_"))
        if given and (missing := [name for name in _REQUIRED if name not in given]):
            raise ValueError(
                f"Single sign-on is half set up. Set {_variables(missing)} too, or unset {_variables(given)}."
            )
        if given and not all(map(find_spec, _MODULES_OF_THE_EXTRA)):
            raise ValueError("Single sign-on needs the `sso` extra: run `make install EXTRA=sso` in the checkout.")
        if not (given or self.passwords):
            raise ValueError(
                f"With passwords off, people need single sign-on. Set {_variables(list(_REQUIRED))}, "
                "or unset TODOBOARD_PASSWORDS."
            )
        return self


def is_protected(url: str) -> bool:
    """Whether nobody on the network can read or alter what is sent to this address."""
    try:
        parts = urlsplit(url)
        if parts.scheme == "https":
            return bool(parts.hostname)
        return parts.scheme == "http" and is_loopback(parts.hostname or "")
    except ValueError:
        return False


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _variables(fields: list[str]) -> str:
    return ", ".join(f"TODOBOARD_{name.upper()}" for name in fields)
