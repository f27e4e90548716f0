from typing import Any

from channels.generic.websocket import AsyncJsonWebsocketConsumer
from channels.routing import ProtocolTypeRouter
from django.core.asgi import get_asgi_application


class Live(AsyncJsonWebsocketConsumer):
    async def receive_json(self, content: dict[str, str]) -> None:
        if content["op"] == "subscribe":
            await self.channel_layer.group_add(content["table"], self.channel_name)
            await self.send_json({"type": "table.state"})

    async def push(self, event: dict[str, Any]) -> None:
        await self.send_json(event["message"])


application = ProtocolTypeRouter({"http": get_asgi_application(), "websocket": Live.as_asgi()})
