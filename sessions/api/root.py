"""The django-ninja API object: its routers, OpenAPI schema and error handlers."""

import json
from collections.abc import Callable
from functools import wraps
from typing import Any

from django.contrib.auth.decorators import login_not_required
from django.core.exceptions import BadRequest
from django.db import InterfaceError, OperationalError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import URLPattern
from ninja import NinjaAPI, Swagger
from ninja.errors import ValidationError
from ninja.openapi.schema import OpenAPISchema

from sessions import problems
from sessions.api import commits, record, sessions, todo_tool_docs, todo_tools, usage, write_docs
from sessions.api.auth import KeyOrSignIn
from sessions.problems import Problem


class Api(NinjaAPI):
    """A `NinjaAPI` that also documents the write routes, and is exempt from the sign-in redirect."""

    def get_openapi_schema(self, **options: Any) -> OpenAPISchema:
        schema = super().get_openapi_schema(**options)
        write_docs.add_write_routes(schema)
        todo_tool_docs.add_routes(schema)
        write_docs.add_problem_responses(schema)
        return schema

    @property
    def urls(self) -> tuple[list[Any], str, str]:
        patterns, *names = super().urls
        for pattern in patterns:
            if isinstance(pattern, URLPattern):
                pattern.callback = login_not_required(_with_problem_for_method(pattern.callback))
        return patterns, names[0], names[1]


class OwnSwagger(Swagger):
    """Takes its scripts from this server, which django-ninja does only as an installed app."""

    def render_page(self, request: HttpRequest, api: NinjaAPI, **kwargs: Any) -> HttpResponse:
        options = self.settings | {"url": self.get_openapi_url(api, kwargs), "validatorUrl": None}
        return render(request, self.template, {"api": api, "swagger_settings": json.dumps(options, indent=1)})


def _with_problem_for_method(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    @wraps(view)
    def wrapped(request: HttpRequest, **arguments: Any) -> HttpResponse:
        if request.method == "HEAD":
            request.method = "GET"  # The server leaves the body out.
        response = view(request, **arguments)
        if response.status_code != 405:
            return response
        return Problem(405, f"This route only takes {response['Allow']}.", {"Allow": response["Allow"]}).response()

    return wrapped


api = Api(
    title="todoboard",
    version="1",
    description="Send `Authorization: Bearer KEY`: a write key to report, a read key (or a sign-in) to read.",
    urls_namespace="api",
    auth=KeyOrSignIn(),
    docs=OwnSwagger(),
)
api.add_router("", sessions.router)
api.add_router("", record.router)
api.add_router("", commits.router)
api.add_router("", todo_tools.router)
api.add_router("", usage.router)


@api.exception_handler(Problem)
def _problem(request: HttpRequest, problem: Problem) -> HttpResponse:
    return problem.response()


@api.exception_handler(BadRequest)
def _bad_request(request: HttpRequest, error: BadRequest) -> HttpResponse:
    return Problem(400, str(error)).response()


@api.exception_handler(ValidationError)
def _invalid(request: HttpRequest, error: ValidationError) -> HttpResponse:
    faults = (f"{fault['loc'][-1]}: {fault['msg'].removeprefix('Value error, ')}" for fault in error.errors)
    return Problem(422, "; ".join(faults)).response()


@api.exception_handler(OperationalError)
@api.exception_handler(InterfaceError)
def _database_away(request: HttpRequest, error: Exception) -> HttpResponse:
    return problems.unavailable("The database is not answering.").response()
