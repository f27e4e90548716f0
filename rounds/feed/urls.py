from django.urls import path

from rounds.feed import http
from rounds.vision import http as vision

urlpatterns = [
    path("events", http.post_events),
    path("heartbeat", http.post_heartbeat),
    path("streams", http.get_streams),
    path("schema", http.get_schema),
    path("blackjack/<str:table>", vision.post_round),
    path("blackjack/<str:table>/<str:id>", vision.get_outcome),
]
