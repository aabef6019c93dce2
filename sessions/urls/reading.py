from django.urls import path

from sessions.views import session

urlpatterns = [
    path("sessions/<uuid:uid>", session.session, name="session"),
    path("sessions/<uuid:uid>/call", session.call, name="call"),
]
