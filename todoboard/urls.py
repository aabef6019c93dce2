"""The root URL configuration and error handlers."""

from django.contrib import admin
from django.urls import include, path

urlpatterns = [
    path("admin/", admin.site.urls),
    path("", include("sessions.urls")),
]

handler400 = "sessions.views.errors.bad_request"
handler404 = "sessions.views.errors.not_found"
