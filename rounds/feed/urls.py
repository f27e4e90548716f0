from django.urls import path

from rounds.feed import http

urlpatterns = [
    path("events", http.post_events),
    path("heartbeat", http.post_heartbeat),
    path("streams", http.get_streams),
]
