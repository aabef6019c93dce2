"""A running server against a running provider."""

import re
from urllib.parse import parse_qs, urlsplit

import jwt
import pytest

from tests.sessions.access.table import IN, PEOPLE, SIGN_IN, SINGLE_SIGN_ON
from tests.support.server import PASSWORD
from tests.support.sso import Visitor

DISCOVERY, TOKEN, USERINFO = "/.well-known/openid-configuration", "/oauth2/token", "/userinfo"


@pytest.fixture(scope="module")
def owner(sso):
    visitor = sso.visitor()
    visitor.http.get(sso.server.sign_in_link())
    return visitor


def with_password(sso, name, project="default", role="viewer"):
    sso.server.output_of(
        "user", "create", name, "--role", role, "--project", project, "--password-stdin", stdin=PASSWORD
    )
    visitor = sso.visitor()
    visitor.submit("/accounts/login/", username=name, password=PASSWORD)
    return visitor


def exists(sso, name):
    return sso.server.run("login", name).returncode == 0


def id_token_with(**claims):
    def change(tokens):
        told = jwt.decode(tokens["id_token"], options={"verify_signature": False})
        return tokens | {"id_token": jwt.encode(told | claims, "k" * 32)}

    return change


def test_a_stranger_with_a_valid_token_gets_no_account_even_under_a_members_name(sso):
    with_password(sso, "mia")
    sso.knows("stranger", "sales", preferred_username="mia", email="mia@example.com", email_verified=True)
    visitor = sso.visitor()
    answer = visitor.sign_on("stranger")
    assert (answer.status_code, "none of your groups" in answer.text) == (403, True)
    visitor.submit("/accounts/login/", "/accounts/sso/welcome", username="stranger")
    assert (visitor.name, exists(sso, "stranger")) == (None, False)


def test_a_members_name_does_not_lead_to_their_account(sso):
    with_password(sso, "noor")
    sso.knows("other-noor", "support", preferred_username="noor@example.com")
    visitor = sso.visitor()
    assert 'value="noor"' in visitor.sign_on("other-noor").text
    for name in ("noor", "NOOR"):
        assert "That name is taken" in visitor.submit("/accounts/sso/welcome", username=name).text
    assert visitor.name is None
    visitor.submit("/accounts/sso/welcome", username="noor2")
    assert (visitor.name, visitor.roles) == ("noor2", {"web": "viewer"})


def test_a_new_name_at_the_provider_is_the_same_person(sso):
    sso.knows("renamed", "support")
    sso.visitor().sign_up("renamed")
    sso.knows("renamed", "support", preferred_username="married")
    visitor = sso.visitor()
    assert (visitor.sign_on("renamed", next="/review").url.path, visitor.name) == ("/review", "renamed")
    assert sso.visitor().sign_on("renamed", next="//localhost:1/").url == f"{sso.server.url}/"


def test_the_request_has_pkce_and_the_sign_in_lasts_a_day(sso):
    sso.knows("daily", "support")
    sso.visitor().sign_up("daily")
    visitor = sso.visitor()
    leaving = visitor.start()
    assert "code_challenge_method=S256" in leaving.text
    cookies = visitor.http.get(visitor.way_back(leaving, "daily")).history[0].headers.get_list("Set-Cookie")
    [age] = re.findall(r"todoboard_session=.*?Max-Age=(\d+)", "\n".join(cookies))
    assert 23 * 3600 < int(age) <= 24 * 3600


def test_a_code_is_of_no_use_in_another_browser(sso):
    sso.knows("victim", "support")
    victim, thief = sso.visitor(), sso.visitor()
    stolen = victim.way_back(victim.start(), "victim")
    assert "began in another browser" in thief.http.get(stolen).text
    own = parse_qs(urlsplit(thief.way_back(thief.start(), "thief")).query)
    mixed = {"code": parse_qs(urlsplit(stolen).query)["code"], "state": own["state"]}
    assert "belongs to another sign-in" in thief.http.get("/accounts/sso/callback", params=mixed).text


@pytest.mark.parametrize(
    ("path", "change", "reason"),
    [
        (TOKEN, id_token_with(iss="http://localhost:1"), "Invalid issuer"),
        (TOKEN, id_token_with(aud="another-client"), "Audience doesn"),
        (TOKEN, id_token_with(exp=1), "expired"),
        (TOKEN, id_token_with(nonce=None), "belongs to another sign-in"),
        (TOKEN, id_token_with(groups=[{"id": 1}]), "as a list of names"),
        (TOKEN, lambda tokens: {"access_token": tokens["access_token"]}, "ID token is not valid"),
        (USERINFO, lambda info: info | {"sub": "someone-else"}, "different people"),
        (USERINFO, lambda info: 7, "not OpenID Connect"),
        (DISCOVERY, lambda found: [], "not OpenID Connect"),
        (DISCOVERY, lambda found: found | {"token_endpoint": None}, "lacks an endpoint"),
        (DISCOVERY, lambda found: found | {"authorization_endpoint": "javascript:1"}, "without https"),
        (DISCOVERY, lambda found: found | {"userinfo_endpoint": found["issuer"] + "/gone"}, "status 404"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_faulty_answer_signs_nobody_in_and_says_why(sso, monkeypatch, path, change, reason):
    sso.knows("faulty", "leads")
    visitor = sso.visitor()
    way_back = visitor.way_back(visitor.start(), "faulty")
    monkeypatch.setitem(sso.alter, path, change)
    answer = visitor.http.get(way_back)
    assert (answer.status_code in (403, 502), visitor.name) == (True, None)
    assert reason in answer.text
    assert reason in sso.server.log.read_text()


def test_an_invitation_admits_one_person_who_has_no_group(sso, owner):
    token = owner.invite("default", "reviewer")
    first, second = sso.visitor(), sso.visitor()
    for visitor, name in ((first, "guest"), (second, "late")):
        sso.knows(name)
        visitor.sign_on(name, invitation=token)
    assert re.search(r"tbw_\w{40}", first.submit("/accounts/sso/welcome", username="guest").text)
    assert "has been used" in second.submit("/accounts/sso/welcome", username="late").text
    assert not exists(sso, "late")
    again = sso.visitor()
    again.sign_on("guest")
    assert again.roles == {"default": "reviewer"}


def test_an_invitation_adds_a_project_to_someone_who_has_an_account(sso, owner):
    sso.knows("known", "support")
    sso.visitor().sign_up("known")
    visitor = sso.visitor()
    assert "Welcome to default" in visitor.sign_on("known", invitation=owner.invite("default", "viewer")).text
    assert visitor.roles == {"default": "viewer", "web": "viewer"}
    assert "still good" in sso.visitor().sign_on("known", invitation=owner.invite("default", "owner")).text


def test_the_name_form_is_safe_to_send_twice(sso):
    sso.knows("twice", "support")
    visitor, twin = sso.visitor(), sso.visitor()
    token = re.search(r'name="csrfmiddlewaretoken" value="(\w+)"', visitor.sign_on("twice").text)[1]
    twin.http.cookies = visitor.http.cookies
    for each in (visitor, twin):
        each.http.post("/accounts/sso/welcome", data={"csrfmiddlewaretoken": token, "username": "twice"})
    assert visitor.name == twin.name == "twice"


def test_two_browsers_cannot_make_two_accounts_for_one_identity(sso):
    sso.knows("double", "support")
    first, second = sso.visitor(), sso.visitor()
    second.sign_on("double")
    first.sign_up("double")
    assert second.submit("/accounts/sso/welcome", username="double2").status_code == 403
    assert not exists(sso, "double2")


def test_linking_takes_the_password_then_retires_it_until_the_operator_unlinks(sso):
    elsewhere = sso.visitor()
    visitor = with_password(sso, "old")
    elsewhere.submit("/accounts/login/", username="old", password=PASSWORD)
    sso.knows("subject-of-old", "support")
    assert "not your current password" in visitor.submit("/accounts/sso/link", current="guess").text
    assert "Your account is linked" in visitor.link("subject-of-old", current=PASSWORD).text
    assert (visitor.roles, elsewhere.name) == ({"default": "viewer", "web": "viewer"}, None)
    assert "signs in with Acme" in elsewhere.submit("/accounts/login/", username="old", password=PASSWORD).text
    elsewhere.sign_on("subject-of-old")
    assert elsewhere.name == "old"

    rival = with_password(sso, "rival")
    assert "belongs to the account old" in rival.link("subject-of-old", current=PASSWORD).text

    sso.server.output_of("user", "unlink", "old")
    assert visitor.name is None
    visitor.submit("/accounts/login/", username="old", password=PASSWORD)
    assert visitor.roles == {"default": "viewer"}
    assert "is not linked" in sso.server.run("user", "unlink", "old").stderr


def test_signing_on_while_signed_in_links_nothing(sso):
    sso.knows("colleague", "support")
    visitor = with_password(sso, "left-open")
    visitor.sign_up("colleague")
    assert (visitor.name, visitor.roles) == ("colleague", {"web": "viewer"})


def test_each_visitor_gets_from_each_route_what_the_table_says(sso):
    visitors = {"nobody": sso.visitor(), "outsider": with_password(sso, "table-outsider", "elsewhere", "owner")}
    visitors |= {role: with_password(sso, f"table-{role}", "table", role) for role in PEOPLE[:3]}
    for scope in ("read", "write"):
        visitors[f"{scope} key"] = keyed = sso.visitor()
        keyed.http.headers["Authorization"] = "Bearer " + sso.server.output_of("key", "create", "--scope", scope)

    def outcome(visitor, each):
        if each.method == "POST":
            answer = visitor.submit("/accounts/login/", each.path, **each.body)
        else:
            answer = visitor.http.get(each.path)
        if answer.url.path == "/accounts/login/" and answer.url.params["next"] != "/":
            return SIGN_IN
        return IN if answer.status_code < 400 else answer.status_code

    for each in SINGLE_SIGN_ON:
        got = {name: outcome(visitor, each) for name, visitor in visitors.items()}
        assert got == {name: each.rule[name] for name in visitors}, each
    assert not exists(sso, "nobody")


def test_an_export_keeps_identities_and_roles_through_a_server_without_single_sign_on(sso, own_server):
    sso.knows("moved", "engineers")
    sso.visitor().sign_up("moved")
    (own_server.home / "all.jsonl").write_text(sso.server.output_of("export", "--all") + "\n")
    own_server.output_of("restore", "all.jsonl")
    own_server.output_of("verify")
    visitor = Visitor(own_server.start().url)
    visitor.http.get(own_server.sign_in_link("moved"))
    assert visitor.roles == {"api": "viewer", "web": "reviewer"}
    own_server.output_of("user", "unlink", "moved")
    visitor.http.get(own_server.sign_in_link("moved"))
    assert (visitor.name, visitor.roles) == ("moved", {})
