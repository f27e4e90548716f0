from django.urls import path

from rounds.blackjack import http as vision
from rounds.feed import http

urlpatterns = [
    path("events", http.post_events),
    path("heartbeat", http.post_heartbeat),
    path("streams", http.get_streams),
    path("video", http.get_video),
    path("video/keys/<int:source_id>", http.get_video_keys, name="video-keys"),
    path("schema", http.get_schema),
    path("blackjack/<str:table>", vision.post_round),
    path("blackjack/<str:table>/<str:id>", vision.get_outcome),
]
