"""The schemas and their reference pages, which need no token."""

from functools import cache

import msgspec
from django.http import HttpResponse
from django.shortcuts import render
from drf_spectacular.generators import SchemaGenerator
from rest_framework.request import Request

from cutcard.api.base_views import BaseAPIView
from cutcard.api.openapi import wallet_calls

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
    page = {"title": "Cutcard API reference", "schema_route": "api:schema", "can_try": True}

    def get(self, request: Request) -> HttpResponse:
        page = render(request._request, "api/reference.html", self.page)
        page["Content-Security-Policy"] = POLICY
        return page


class WalletSchema(BaseAPIView):
    schema = None

    def get(self, request: Request) -> HttpResponse:
        return HttpResponse(msgspec.json.encode(wallet_calls.document()), "application/json")


class WalletDocs(Docs):
    # The page cannot sign a call, and the wallet is not on this server.
    page = {"title": "Cutcard wallet reference", "schema_route": "api:wallet-schema", "can_try": False}
