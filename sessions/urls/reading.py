from django.urls import path

from sessions.views import downloads, session

urlpatterns = [
    path("sessions/<uuid:uid>", session.session, name="session"),
    path("sessions/<uuid:uid>/stream", session.stream, name="stream"),
    path("sessions/<uuid:uid>/message", session.message, name="message"),
    path("sessions/<uuid:uid>/call", session.call, name="call"),
    path("sessions/<uuid:uid>/report.md", downloads.markdown_report, name="session_report"),
    path("sessions/<uuid:uid>/session.json", downloads.json_document, name="session_json"),
]
