import asyncio
from unittest.mock import Mock

import httpx
import pytest
from django.db import OperationalError

from cutcard.web import cors
from cutcard.web.application import Application
from settlement.models import Operator


@pytest.mark.django_db(transaction=True)
async def test_an_operators_origin_can_read_errors_from_the_start_and_through_an_outage(
    settings, monkeypatch
):
    async def allowed(origin, body=b""):
        response = await http.post("/api/nothing", headers={"origin": origin}, content=body)
        return response.headers.get("access-control-allow-origin") == origin

    settings.CORS_ALLOW_ALL_ORIGINS = False
    await Operator.objects.acreate(name="Casino", origins=["https://casino.test"])
    cors.operator_origins.cache_clear()
    too_large = b"x" * (settings.DATA_UPLOAD_MAX_MEMORY_SIZE + 1)
    http = httpx.AsyncClient(transport=httpx.ASGITransport(Application()), base_url="http://localhost")

    reader = asyncio.create_task(cors.keep_origins_read())
    while not cors.operator_origins.cache_info().currsize:
        await asyncio.wait([reader], timeout=0.01)
    reader.cancel()
    assert await allowed("https://casino.test", too_large)
    assert not await allowed("https://rival.test", too_large)

    cors.operator_origins.cache_clear()
    monkeypatch.setattr(Operator.objects, "values_list", Mock(side_effect=OperationalError))
    assert await allowed("https://casino.test")
    assert not await allowed("https://rival.test")
