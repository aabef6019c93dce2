"""Who gets what from every route and socket of the project `web`. A new route needs a line here."""

from dataclasses import dataclass, field

IN, SIGN_IN = "let in", "sent to sign in"

PEOPLE = ("owner", "reviewer", "viewer", "outsider")
KEYS = ("read key", "write key", "outside read key", "outside write key")
VISITORS = (*PEOPLE, *KEYS, "nobody")
STRANGERS = ("outsider", "outside read key", "outside write key", "write key", "nobody")
"""Whatever else they get, they never see a word of the project's sessions."""


def rule(*outcomes):
    return dict(zip(VISITORS, outcomes, strict=True))


def page(*people):
    """Pages take no keys."""
    return rule(*people, *[SIGN_IN] * 5)


# fmt: off
#                     owner reviewer viewer outsider, who owns another project
SIGNED_IN =      page(IN,   IN,      IN,    IN)
MEMBERS =        page(IN,   IN,      IN,    404)
REVIEWERS =      page(IN,   IN,      403,   404)
OWNERS =         page(IN,   403,     403,   404)
ANY_OWNER =      page(IN,   403,     403,   IN)
HOLDER_OR_OWNER = page(IN,  404,     IN,    404)
ADMIN_ROW =      page(IN,   403,     403,   404)
ADMIN_REFUSES =  page(403,  403,     403,   403)
ADMIN_LACKS =    page(404,  403,     403,   404)
#                                                   keys: read  write outside read  write  nobody
ANYONE =         rule(IN,   IN,      IN,    IN,           IN,   IN,   IN,           IN,    IN)
NOT_THERE =      rule(404,  404,     404,   404,          404,  404,  404,          404,   404)
ANY_READER =     rule(IN,   IN,      IN,    IN,           IN,   403,  IN,           403,   401)
READERS =        rule(IN,   IN,      IN,    404,          IN,   403,  404,          403,   401)
ANY_CREDENTIAL = rule(IN,   IN,      IN,    IN,           IN,   IN,   IN,           IN,    401)
ANY_READ_KEY =   rule(401,  401,     401,   401,          IN,   403,  IN,           403,   401)
ANY_WRITE_KEY =  rule(401,  401,     401,   401,          403,  IN,   403,          IN,    401)
ANY_SOCKET =     rule(IN,   IN,      IN,    IN,           403,  403,  403,          403,   403)
MEMBER_SOCKET =  rule(IN,   IN,      IN,    403,          403,  403,  403,          403,   403)
NO_SOCKET =      rule(403,  403,     403,   403,          403,  403,  403,          403,   403)
# fmt: on


@dataclass(frozen=True)
class Try:
    method: str
    path: str
    """Names in braces are filled in with the project's rows."""
    rule: dict
    body: dict = field(default_factory=dict)


def get(path, rule):
    return Try("GET", path, rule)


def post(path, rule, **body):
    return Try("POST", path, rule, body)


def form(path, rule, **body):
    return get(path, rule), post(path, rule, **body)


def history_admin(model):
    rows, row = f"/admin/board/{model}/", f"/admin/board/{model}/{{{model}}}/"
    return [
        get(rows, ANY_OWNER),
        get(row, ADMIN_ROW),
        get(row + "change/", ADMIN_ROW),
        get(row + "history/", ADMIN_ROW),
        post(row + "change/", ADMIN_REFUSES),
        *form(row + "delete/", ADMIN_REFUSES),
        *form(rows + "add/", ADMIN_REFUSES),
    ]


PAGES = [
    get("/healthz", ANYONE),
    get("/rebuilding", SIGNED_IN),
    get("/metrics", ANY_READ_KEY),
    get("/install/{wheel}", ANYONE),
    # Accounts. For a link, the token is the credential.
    *form("/accounts/login/", ANYONE),
    post("/accounts/logout/", SIGNED_IN),
    *form("/accounts/password/", SIGNED_IN),
    *form("/accounts/notifications/", SIGNED_IN),
    post("/accounts/notifications/test", page(IN, 404, 404, 404)),  # Only the owner has an address.
    post("/accounts/notifications/remove", page(IN, 404, 404, 404)),
    get("{sign_in_link}", ANYONE),
    *form("{reset_link}", ANYONE),
    *form("{invitation_link}", ANYONE),
    # Single sign-on is off here. `SINGLE_SIGN_ON` has the same routes with it on.
    post("/accounts/sso/start", NOT_THERE),
    get("/accounts/sso/callback", NOT_THERE),
    *form("/accounts/sso/welcome", NOT_THERE),
    *form("/accounts/sso/link", page(404, 404, 404, 404)),
    # Across projects.
    get("/", SIGNED_IN),
    get("/sessions", SIGNED_IN),
    get("/search?q=tests", SIGNED_IN),
    get("/overview", SIGNED_IN),
    get("/overview.csv", SIGNED_IN),
    get("/audit", SIGNED_IN),
    get("/audit/answers", SIGNED_IN),
    get("/audit.csv", SIGNED_IN),
    get("/review", SIGNED_IN),
    get("/projects", SIGNED_IN),
    post("/projects", ANY_OWNER, name="new"),
    # A session.
    get("/sessions/{session}", MEMBERS),
    get("/sessions/{subagent}", MEMBERS),
    get("/sessions/{session}/stream", MEMBERS),
    get("/sessions/{session}/message?seq={message}", MEMBERS),
    get("/sessions/{session}/call?id={call}&fragment", MEMBERS),
    get("/sessions/{session}/diffs?file=views.py", MEMBERS),
    get("/sessions/{session}/report.md", MEMBERS),
    get("/sessions/{session}/session.json", MEMBERS),
    get("/sessions/{session}/log", MEMBERS),
    get("/sessions/{session}/log.jsonl", MEMBERS),
    post("/sessions/{session}/dismiss", MEMBERS),
    post("/sessions/{session}/dismiss/undo", MEMBERS),
    *form("/sessions/{session}/review/comment", REVIEWERS, text="Why?"),
    post("/sessions/{session}/review/comments/{comment}", REVIEWERS),
    *form("/sessions/{session}/review/verdict", REVIEWERS, decision="approved", seen="{plan}"),
    post("/sessions/{session}/review/request", REVIEWERS),
    *form("/sessions/{session}/review/finding?id={finding}", REVIEWERS, outcome="dismissed", text="Known"),
    # Its key has no person, so it is the owners' to answer, and its machine has not let reviewers in.
    *form("/sessions/{session}/answer?request=asked&digest=exact", OWNERS, decision="allow"),
    get("/sessions/{session}/send", REVIEWERS),
    post("/sessions/{session}/send", OWNERS, text="Go on"),
    post("/sessions/{session}/stop", OWNERS),
    post("/away", SIGNED_IN, away="yes"),
    *form("/sessions/{session}/log/erase", OWNERS),
    *form("/sessions/{session}/erase", OWNERS),
    # A project. The member and the key are the viewer's.
    get("/projects/{project}", MEMBERS),
    get("/projects/{project}/connect", MEMBERS),
    *form("/projects/{project}/keys", MEMBERS, name="Laptop", scope="write"),
    post("/projects/{project}/keys/{key}/revoke", HOLDER_OR_OWNER),
    post("/projects/{project}/members/{member}/role", OWNERS, role="owner"),
    post("/projects/{project}/members/{member}/remove", OWNERS | {"viewer": IN}),
    post("/projects/{project}/members/{member}/reset", OWNERS),
    post("/projects/{project}/invitations", OWNERS, role="owner"),
    post("/projects/{project}/invitations/{invitation}/withdraw", OWNERS),
    *form("/projects/{project}/webhook", OWNERS),
    post("/projects/{project}/webhook/test", OWNERS),
    post("/projects/{project}/webhook/remove", OWNERS),
    get("/projects/{project}/log", OWNERS),
    *form("/projects/{project}/forgetting", OWNERS, patterns="abc[0-9]+"),
    # The read API.
    get("/api/v1/", NOT_THERE),
    get("/api/v1/docs", ANYONE),
    get("/api/v1/openapi.json", ANYONE),
    get("/api/v1/commits?sha=9f2c1ab", ANY_READER),
    get("/api/v1/usage?by=repository", ANY_READER),
    get("/api/v1/sessions", ANY_READER),
    get("/api/v1/sessions?q=tests", ANY_READER),
    get("/api/v1/sessions/{session}", READERS),
    get("/api/v1/sessions/{session}/report.md", READERS),
    get("/api/v1/sessions/{session}/events", READERS),
    get("/api/v1/sessions/{session}/calls", READERS),
    get("/api/v1/sessions/{session}/revisions", READERS),
    get("/api/v1/tools/replace", ANY_CREDENTIAL),
    # The admin.
    get("/admin/", ANY_OWNER),
    get("/admin/board/", ANY_OWNER),
    get("/admin/jsi18n/", ANY_OWNER),
    get("/admin/login/", page(SIGN_IN, 403, 403, SIGN_IN)),
    post("/admin/logout/", SIGNED_IN),
    *form("/admin/password_change/", ANY_OWNER),
    get("/admin/password_change/done/", ANY_OWNER),
    get("/admin/autocomplete/?app_label=board&model_name=toolcall&field_name=session", ANY_OWNER),
    get("/admin/r/{session_type}/{agentsession}/", ADMIN_LACKS),
    get("/admin/board/user/", ADMIN_LACKS),
    *(each for model in ("agentsession", "toolcall", "todosnapshot", "logevent") for each in history_admin(model)),
]

SINGLE_SIGN_ON = [
    post("/accounts/sso/start", ANYONE),
    get("/accounts/sso/callback?code=guess&state=guess", rule(*[403] * 9)),
    *form("/accounts/sso/welcome", ANYONE, username="nobody"),  # Sends on whoever has not come from the provider.
    *form("/accounts/sso/link", SIGNED_IN),
    # None of allauth's own pages is served.
    get("/accounts/signup/", NOT_THERE),
    get("/accounts/oidc/oidc/login/", NOT_THERE),
    get("/admin/socialaccount/", ADMIN_LACKS),
    get("/admin/account/", ADMIN_LACKS),
]
"""Tried in tests/sessions/sso, on a server that has a provider."""

WRITES = [
    post("/api/v1/events", ANY_WRITE_KEY, events=[]),
    post("/api/v1/todo_write", ANY_WRITE_KEY, session="written", todos=[]),
    post("/api/v1/inbox", ANY_WRITE_KEY, session="watched"),
    post("/api/v1/answers", ANY_WRITE_KEY, session="watched"),
    post("/api/v1/hold", ANY_WRITE_KEY, session="watched"),
    post("/v1/traces", ANY_WRITE_KEY, resourceSpans=[]),
    post("/api/v1/tools/replace/todo_write", ANY_WRITE_KEY, session="tooled", input={"todos": []}),
    post("/api/v1/reminders/replace", ANY_WRITE_KEY, session="tooled"),
    post("/api/v1/lists/replace", ANY_WRITE_KEY, session="tooled"),
    post("/mcp/replace", ANY_WRITE_KEY, jsonrpc="2.0", id=1, method="ping"),
]

SOCKETS = [
    get("/ws/board", ANY_SOCKET),
    get("/ws/sessions/{session}", MEMBER_SOCKET),
    get("/ws/anything-else", NO_SOCKET),
]
