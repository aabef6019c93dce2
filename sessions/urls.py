from django.contrib.auth.views import LoginView, LogoutView
from django.urls import path

from sessions.api.root import api
from sessions.views import accounts, audit, board, health, session

urlpatterns = [
    path("", board.board, name="board"),
    path("sessions/<uuid:uid>", session.session, name="session"),
    path("sessions/<uuid:uid>/call", session.call, name="call"),
    path("sessions/<uuid:uid>/dismiss", board.dismiss, name="dismiss"),
    path("audit", audit.audit, name="audit"),
    path("accounts/login/", LoginView.as_view(template_name="accounts/login.html"), name="login"),
    path("accounts/logout/", LogoutView.as_view(), name="logout"),
    path("accounts/link/<slug:token>", accounts.sign_in_link, name="sign-in-link"),
    path("healthz", health.healthz, name="healthz"),
    path("api/v1/", api.urls),
]
