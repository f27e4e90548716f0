"""The schema and its reference page, which need no token."""

from functools import cache

import msgspec
from django.http import HttpResponse
from django.shortcuts import render
from drf_spectacular.generators import SchemaGenerator
from rest_framework.request import Request

from cutcard.api.base_views import BaseAPIView

#: Swagger UI sets styles on elements, and draws its icons from `data:` URLs.
POLICY = "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; frame-ancestors 'none'"


@cache
def document() -> bytes:
    return msgspec.json.encode(SchemaGenerator().get_schema(public=True))  # type: ignore[no-untyped-call]


class Schema(BaseAPIView):
    schema = None

    def get(self, request: Request) -> HttpResponse:
        return HttpResponse(document(), "application/json")


class Docs(BaseAPIView):
    schema = None

    def get(self, request: Request) -> HttpResponse:
        page = render(request._request, "api/reference.html")
        page["Content-Security-Policy"] = POLICY
        return page
