from django.urls import path

from sessions.views import audit

urlpatterns = [
    path("audit", audit.audit, name="audit"),
]
