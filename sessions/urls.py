"""URLs of the pages and the read API. Write routes are in `ingest/router.py`, and sockets in `live/routing.py`."""

from django.urls import path

from sessions.api.root import api
from sessions.views import (
    accounts,
    answers,
    board,
    call_list,
    diffs,
    downloads,
    erasure,
    health,
    joining,
    keys,
    log,
    members,
    rebuilding,
    review,
    search,
    session,
    session_list,
    webhook,
)

urlpatterns = [
    path("api/v1/", api.urls),
    path("rebuilding", rebuilding.progress, name="rebuild-progress"),
    path("healthz", health.healthz, name="healthz"),
    path("metrics", health.prometheus, name="metrics"),
    # The board
    path("", board.board, name="board"),
    path("sessions/<uuid:uid>/dismiss", board.dismiss, name="dismiss"),
    path("sessions/<uuid:uid>/dismiss/undo", board.undo_dismissal, name="undo-dismissal"),
    # One session
    path("sessions/<uuid:uid>", session.session, name="session"),
    path("sessions/<uuid:uid>/stream", session.stream, name="stream"),
    path("sessions/<uuid:uid>/message", session.message, name="message"),
    path("sessions/<uuid:uid>/call", session.call, name="call"),
    path("sessions/<uuid:uid>/diffs", diffs.of_file, name="diffs"),
    path("sessions/<uuid:uid>/report.md", downloads.markdown_report, name="session_report"),
    path("sessions/<uuid:uid>/session.json", downloads.json_document, name="session_json"),
    # Finding sessions and calls
    path("sessions", session_list.session_list, name="sessions"),
    path("search", search.search, name="search"),
    path("audit", call_list.audit, name="audit"),
    path("audit.csv", call_list.audit_csv, name="audit-csv"),
    # Answering agents
    path("sessions/<uuid:uid>/answer", answers.answer, name="answer"),
    path("sessions/<uuid:uid>/send", answers.send_message, name="send-message"),
    path("sessions/<uuid:uid>/stop", answers.stop, name="stop-turn"),
    path("away", answers.set_away, name="away"),
    # Review
    path("review", review.queue, name="review"),
    path("sessions/<uuid:uid>/review/comment", review.comment, name="comment"),
    path("sessions/<uuid:uid>/review/comments/<int:seq>", review.resolve, name="resolve-comment"),
    path("sessions/<uuid:uid>/review/verdict", review.verdict, name="verdict"),
    path("sessions/<uuid:uid>/review/request", review.request_review, name="request-review"),
    path("sessions/<uuid:uid>/review/finding", review.judge_finding, name="judge-finding"),
    # Logs and erasure
    path("sessions/<uuid:uid>/log", log.session_log, name="session-log"),
    path("sessions/<uuid:uid>/log.jsonl", log.session_export, name="session-export"),
    path("sessions/<uuid:uid>/log/erase", erasure.erase_events, name="erase-events"),
    path("sessions/<uuid:uid>/erase", erasure.erase_session, name="erase-session"),
    path("projects/<int:pk>/log", log.project_log, name="project-log"),
    path("projects/<int:pk>/forgetting", erasure.policy, name="project-policy"),
    # Accounts and projects
    path("accounts/login/", accounts.SignIn.as_view(), name="login"),
    path("accounts/logout/", accounts.SignOut.as_view(), name="logout"),
    path("accounts/password/", accounts.change_password, name="password"),
    path("accounts/link/<slug:token>", accounts.sign_in_link, name="sign-in-link"),
    path("accounts/reset/<slug:token>", accounts.reset_password, name="reset-password"),
    path("accounts/join/<slug:token>", joining.join, name="join"),
    path("install/<str:name>", joining.download_wheel, name="wheel"),
    path("projects", members.projects, name="projects"),
    path("projects/<int:pk>", members.members, name="project"),
    path("projects/<int:pk>/members/<int:person>/role", members.change_role, name="change-role"),
    path("projects/<int:pk>/members/<int:person>/remove", members.remove, name="remove-member"),
    path("projects/<int:pk>/members/<int:person>/reset", members.make_reset_link, name="make-reset-link"),
    path("projects/<int:pk>/invitations", members.invite, name="invite"),
    path("projects/<int:pk>/invitations/<int:invitation>/withdraw", members.withdraw, name="withdraw-invitation"),
    path("projects/<int:pk>/connect", joining.connect, name="connect"),
    path("projects/<int:pk>/keys", keys.keys, name="project-keys"),
    path("projects/<int:pk>/keys/<int:key>/revoke", keys.revoke, name="revoke-key"),
    path("projects/<int:pk>/webhook", webhook.webhook, name="webhook"),
    path("projects/<int:pk>/webhook/test", webhook.send_test, name="test-webhook"),
    path("projects/<int:pk>/webhook/remove", webhook.remove, name="remove-webhook"),
]
