"""The URL configuration for requests under `/api/`, which `sessions.middleware.api_urls` chooses.

It is apart from the root one so that the API, and django-ninja with it, loads only when it is first asked for.
"""

from django.urls import path

from sessions.api.root import api
from todoboard import urls

urlpatterns = [path("api/v1/", api.urls), *urls.urlpatterns]

handler400, handler404 = urls.handler400, urls.handler404
