"""The exchange with the provider, through django-allauth. Import it only when single sign-on is set up.

allauth does the protocol: discovery, state, PKCE, the code and the ID token. Its views and tables are not used, so
accounts are found, made and logged by our own actions, and are kept whether or not the extra is installed.
"""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any

from allauth.socialaccount.models import SocialApp
from allauth.socialaccount.providers.oauth2.client import OAuth2Error
from allauth.socialaccount.providers.openid_connect.provider import OpenIDConnectProvider
from allauth.socialaccount.providers.openid_connect.views import OpenIDConnectOAuth2Adapter
from django.conf import settings
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest
from django.urls import reverse
from requests import RequestException

from sessions.hosts import origin_of
from sessions.sso.claims import Claims, SignOnError
from todoboard.sso_config import is_protected

_ID = "oidc"


def begin(request: HttpRequest, purpose: dict[str, Any], *, ask_again: bool = False) -> str:
    """The address at the provider to send the browser to. `purpose` waits in the session, and `finish` returns it."""
    nonce = secrets.token_urlsafe()
    parameters = {"nonce": nonce} | ({"prompt": "login"} if ask_again else {})
    with _provider_errors():
        return str(_Provider(request).redirect(request, "login", data=purpose, auth_params=parameters, nonce=nonce).url)


def finish(request: HttpRequest) -> tuple[Claims, dict[str, Any]]:
    """Check the provider's answer to `begin`, which works once and only in the browser that asked."""
    provider = _Provider(request)
    try:
        state = provider.unstash_redirect_state(request, request.GET.get("state", ""))
    except PermissionDenied:
        raise SignOnError("This sign-in was used already, began in another browser, or took over 10 minutes.") from None
    if "error" in request.GET or not request.GET.get("code"):
        raise SignOnError(f"The provider did not sign you in ({request.GET.get('error', 'no code')[:60]}).")
    with _provider_errors():
        id_token, userinfo = provider.get_oauth2_adapter(request).redeem_code(state["pkce_code_verifier"])
    if id_token.get("nonce") != state["nonce"]:
        raise SignOnError("The provider's answer belongs to another sign-in.")
    return Claims.read(id_token, userinfo, settings.CONFIG.oidc_groups_claim), state["data"]


class _Adapter(OpenIDConnectOAuth2Adapter):  # type: ignore[misc]
    def __init__(self, provider: "_Provider") -> None:
        super().__init__(provider.request, _ID)
        self.provider = provider

    def get_provider(self) -> "_Provider":
        return self.provider

    def get_callback_url(self, request: HttpRequest, app: SocialApp) -> str:
        return origin_of(request) + reverse("sso-callback")

    @cached_property
    def openid_config(self) -> dict[str, Any]:
        """The discovery document. allauth alone would believe whichever issuer it names."""
        found = super().openid_config
        if found.get("issuer") != settings.CONFIG.oidc_issuer:
            raise SignOnError(
                f"The provider calls itself {str(found.get('issuer'))[:255]}, "
                "which is not the issuer in TODOBOARD_OIDC_ISSUER.",
                502,
            )
        # An ID token is trusted because it comes straight from the token endpoint (OpenID Connect Core, 3.1.3.7).
        endpoints = [found.get("authorization_endpoint"), found.get("token_endpoint")]
        endpoints += filter(None, [found.get("userinfo_endpoint")])
        if "jwks_uri" not in found or not all(isinstance(url, str) and is_protected(url) for url in endpoints):
            raise SignOnError("The provider's discovery document lacks an endpoint, or has one without https.", 502)
        return dict(found)

    def redeem_code(self, code_verifier: str) -> tuple[dict[str, Any], dict[str, Any]]:
        """The claims of the ID token, whose issuer, audience and expiry are checked, and those of the user info."""
        app = self.provider.app
        try:
            tokens = self.get_access_token_data(self.request, app, self.get_client(self.request, app), code_verifier)
        except OAuth2Error:
            raise SignOnError(
                "The provider refused this sign-in's code. If that happens again, TODOBOARD_OIDC_CLIENT_ID or "
                "TODOBOARD_OIDC_CLIENT_SECRET may be wrong."
            ) from None
        try:
            id_token = self._decode_id_token(app, tokens.get("id_token", ""))
        except OAuth2Error as error:
            raise SignOnError(f"The provider's ID token is not valid: {error.__cause__ or error}.") from None
        has_userinfo = self.openid_config.get("userinfo_endpoint")
        return id_token, dict(self._fetch_user_info(tokens["access_token"])) if has_userinfo else {}


class _Provider(OpenIDConnectProvider):  # type: ignore[misc]
    def __init__(self, request: HttpRequest) -> None:
        config = settings.CONFIG
        options = {
            "server_url": str(config.oidc_issuer).removesuffix("/"),
            "scope": ["openid", *config.oidc_scopes.replace(",", " ").split()],
            "oauth_pkce_enabled": True,
        }
        credentials = {"client_id": config.oidc_client_id, "secret": config.oidc_client_secret}
        super().__init__(request, SocialApp(provider=self.id, provider_id=_ID, settings=options, **credentials))

    def get_oauth2_adapter(self, request: HttpRequest) -> _Adapter:
        return _Adapter(self)


@contextmanager
def _provider_errors() -> Iterator[None]:
    try:
        yield
    except RequestException as error:
        reason = f"status {error.response.status_code}" if error.response is not None else type(error).__name__
        raise SignOnError(
            f"The server got no usable answer from the provider ({reason}). "
            "If that lasts, whoever runs this server should check TODOBOARD_OIDC_ISSUER.",
            502,
        ) from None
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        # allauth takes the shape of the provider's JSON on trust.
        raise SignOnError("The provider's answer is not OpenID Connect. Check TODOBOARD_OIDC_ISSUER.", 502) from error
