from django.urls import path

from sessions.views import forgetting, history

urlpatterns = [
    path("sessions/<uuid:uid>/log", history.session_log, name="session-log"),
    path("sessions/<uuid:uid>/log.jsonl", history.session_export, name="session-export"),
    path("sessions/<uuid:uid>/log/erase", forgetting.erase_events, name="erase-events"),
    path("sessions/<uuid:uid>/erase", forgetting.erase_session, name="erase-session"),
    path("projects/<int:pk>/log", history.project_log, name="project-log"),
    path("projects/<int:pk>/forgetting", forgetting.policy, name="project-policy"),
]
