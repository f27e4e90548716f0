"""The REST API, as a caller with a token."""

import json

from asgiref.sync import async_to_sync, sync_to_async
from django.test import Client
from django.test.client import ClientHandler

from cutcard.api.base_views import DeferredResponse
from cutcard.web.pools import ApiHandler


class _Handler(ApiHandler, ClientHandler):
    enforce_csrf_checks = False


def client_with(token):
    """A client for the API or the feed. As on a real server, it skips the middleware that is for pages."""
    client = Client(headers={"Authorization": f"Bearer {token}"})
    client.handler = _Handler()
    return client


async def in_thread(work):
    """Under `async_to_sync`, this is the test's own thread, which has its transaction."""
    return await sync_to_async(work)()


class Api:
    """`api.post("bets", slip, key="k")`. A body of bytes goes as it is, and any other as JSON."""

    def __init__(self, token):
        self.token = token
        self.http = client_with(token)

    def call(self, method, route, body=None, *, key=None, content_type="application/json", **headers):
        data = b"" if body is None else body if isinstance(body, bytes) else json.dumps(body)
        url = route if route.startswith("http") else f"/api/v1/{route}"
        headers |= {} if key is None else {"Idempotency-Key": key}
        response = self.http.generic(method, url, data, content_type, headers=headers)
        if isinstance(response, DeferredResponse):  # as `ApiPool` does
            response = async_to_sync(response.finish)(in_thread)
            response.json = lambda: json.loads(response.content)
        return response

    def get(self, route, **headers):
        return self.call("GET", route, **headers)

    def post(self, route, body=None, **options):
        return self.call("POST", route, body, **options)

    def put(self, route, body):
        return self.call("PUT", route, body)

    def patch(self, route, body):
        return self.call("PATCH", route, body)

    def delete(self, route):
        return self.call("DELETE", route)

    def read(self, route):
        response = self.get(route)
        assert response.status_code == 200, response.content
        return response.json()

    def pages(self, route):
        while route:
            page = self.read(route)
            yield page["results"]
            route = page["next"]


def problem(response):
    """A refusal's status and code."""
    assert response["Content-Type"] == "application/problem+json", response.content
    assert response.json()["status"] == response.status_code
    return response.status_code, response.json()["code"]
