from django.urls import path

from sessions.views import audit, search, session_list

urlpatterns = [
    path("sessions", session_list.session_list, name="sessions"),
    path("search", search.search, name="search"),
    path("audit", audit.audit, name="audit"),
    path("audit.csv", audit.audit_csv, name="audit-csv"),
]
