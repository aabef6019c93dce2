"""URLs of the pages. The read API is in `api/`, write routes in `ingest/router.py`, sockets in `live/routing.py`."""

from django.urls import path

from sessions.lazy import Lazy
from sessions.views import accounts


def view(name: str) -> Lazy:
    """A function in `sessions.views`, which a start need not import."""
    return Lazy(f"sessions.views.{name}")


urlpatterns = [
    path("rebuilding", view("rebuilding.progress"), name="rebuild-progress"),
    path("healthz", view("health.healthz"), name="healthz"),
    path("metrics", view("health.prometheus"), name="metrics"),
    # The board
    path("", view("board.board"), name="board"),
    path("sessions/<uuid:uid>/dismiss", view("board.dismiss"), name="dismiss"),
    path("sessions/<uuid:uid>/dismiss/undo", view("board.undo_dismissal"), name="undo-dismissal"),
    # One session
    path("sessions/<uuid:uid>", view("session.session"), name="session"),
    path("sessions/<uuid:uid>/stream", view("session.stream"), name="stream"),
    path("sessions/<uuid:uid>/message", view("session.message"), name="message"),
    path("sessions/<uuid:uid>/call", view("session.call"), name="call"),
    path("sessions/<uuid:uid>/diffs", view("diffs.of_file"), name="diffs"),
    path("sessions/<uuid:uid>/report.md", view("downloads.markdown_report"), name="session_report"),
    path("sessions/<uuid:uid>/session.json", view("downloads.json_document"), name="session_json"),
    # Finding sessions and calls
    path("sessions", view("session_list.session_list"), name="sessions"),
    path("search", view("search.search"), name="search"),
    path("audit", view("call_list.audit"), name="audit"),
    path("audit/answers", view("call_list.audit_answers"), name="audit-answers"),
    path("audit.csv", view("call_list.audit_csv"), name="audit-csv"),
    # Answering agents
    path("sessions/<uuid:uid>/answer", view("answers.answer"), name="answer"),
    path("sessions/<uuid:uid>/send", view("answers.send_message"), name="send-message"),
    path("sessions/<uuid:uid>/stop", view("answers.stop"), name="stop-turn"),
    path("away", view("answers.set_away"), name="away"),
    # Totals
    path("overview", view("overview.overview"), name="overview"),
    path("overview.csv", view("overview.overview_csv"), name="overview-csv"),
    # Review
    path("review", view("review.queue"), name="review"),
    path("sessions/<uuid:uid>/review/comment", view("review.comment"), name="comment"),
    path("sessions/<uuid:uid>/review/comments/<int:seq>", view("review.resolve"), name="resolve-comment"),
    path("sessions/<uuid:uid>/review/verdict", view("review.verdict"), name="verdict"),
    path("sessions/<uuid:uid>/review/request", view("review.request_review"), name="request-review"),
    path("sessions/<uuid:uid>/review/finding", view("review.judge_finding"), name="judge-finding"),
    # Logs and erasure
    path("sessions/<uuid:uid>/log", view("log.session_log"), name="session-log"),
    path("sessions/<uuid:uid>/log.jsonl", view("log.session_export"), name="session-export"),
    path("sessions/<uuid:uid>/log/erase", view("erasure.erase_events"), name="erase-events"),
    path("sessions/<uuid:uid>/erase", view("erasure.erase_session"), name="erase-session"),
    path("projects/<int:pk>/log", view("log.project_log"), name="project-log"),
    path("projects/<int:pk>/forgetting", view("erasure.policy"), name="project-policy"),
    # Accounts and projects
    path("accounts/login/", accounts.SignIn.as_view(), name="login"),
    path("accounts/logout/", accounts.SignOut.as_view(), name="logout"),
    path("accounts/password/", accounts.change_password, name="password"),
    path("accounts/notifications/", view("notifications.notifications"), name="notifications"),
    path("accounts/notifications/test", view("notifications.send_test"), name="test-notifications"),
    path("accounts/notifications/remove", view("notifications.remove"), name="remove-notifications"),
    path("accounts/link/<slug:token>", accounts.sign_in_link, name="sign-in-link"),
    path("accounts/reset/<slug:token>", accounts.reset_password, name="reset-password"),
    path("accounts/join/<slug:token>", view("joining.join"), name="join"),
    path("accounts/sso/start", view("sso.start"), name="sso-start"),
    path("accounts/sso/callback", view("sso.callback"), name="sso-callback"),
    path("accounts/sso/welcome", view("sso.welcome"), name="sso-welcome"),
    path("accounts/sso/link", view("sso.link"), name="sso-link"),
    path("install/<str:name>", view("joining.download_wheel"), name="wheel"),
    path("projects", view("members.projects"), name="projects"),
    path("projects/<int:pk>", view("members.members"), name="project"),
    path("projects/<int:pk>/members/<int:person>/role", view("members.change_role"), name="change-role"),
    path("projects/<int:pk>/members/<int:person>/remove", view("members.remove"), name="remove-member"),
    path("projects/<int:pk>/members/<int:person>/reset", view("members.make_reset_link"), name="make-reset-link"),
    path("projects/<int:pk>/invitations", view("members.invite"), name="invite"),
    path(
        "projects/<int:pk>/invitations/<int:invitation>/withdraw", view("members.withdraw"), name="withdraw-invitation"
    ),
    path("projects/<int:pk>/connect", view("joining.connect"), name="connect"),
    path("projects/<int:pk>/keys", view("keys.keys"), name="project-keys"),
    path("projects/<int:pk>/keys/<int:key>/revoke", view("keys.revoke"), name="revoke-key"),
    path("projects/<int:pk>/webhook", view("webhook.webhook"), name="webhook"),
    path("projects/<int:pk>/webhook/test", view("webhook.send_test"), name="test-webhook"),
    path("projects/<int:pk>/webhook/remove", view("webhook.remove"), name="remove-webhook"),
]
