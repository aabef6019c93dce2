from django.urls import path

from sessions.api.root import api
from sessions.urls import accounts, finding, history, reading, review
from sessions.views import board, health

urlpatterns = [
    path("api/v1/", api.urls),
    path("", board.board, name="board"),
    path("sessions/<uuid:uid>/dismiss", board.dismiss, name="dismiss"),
    *reading.urlpatterns,
    *finding.urlpatterns,
    *review.urlpatterns,
    *history.urlpatterns,
    *accounts.urlpatterns,
    path("healthz", health.healthz, name="healthz"),
    path("metrics", health.prometheus, name="metrics"),
]
