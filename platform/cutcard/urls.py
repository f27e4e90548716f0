from django.conf import settings
from django.contrib import admin
from django.urls import include, path, re_path
from django.views.generic import RedirectView
from django.views.i18n import JavaScriptCatalog

from cutcard.ops.metrics import exposition
from cutcard.web import error_views, health, play, sample_casino

urlpatterns = [
    path("api/v1/", include("cutcard.api.urls")),
    path("ingest/v1/", include("rounds.feed.urls")),
    re_path(r"^(?:api|ingest)/", error_views.not_found),
    path("healthz", health.healthz),
    path("readyz", health.readyz),
    path("metrics", exposition.view),
    path("play/", play.page, name="play"),
    path("play/words.js", JavaScriptCatalog.as_view(packages=["cutcard"]), name="play_words"),
    path("admin/", admin.site.urls),
    path("", include("cutcard.portal.urls")),
    path("", RedirectView.as_view(pattern_name="admin:index")),
]
if settings.DEMO:
    urlpatterns += [
        path("play/guest", play.guest, name="guest"),
        path("casino/", sample_casino.lobby, name="sample_casino"),
        re_path(r"^casino/cashier/(transfer|seamless)$", sample_casino.cashier, name="sample_cashier"),
    ]

handler400 = error_views.bad_request
handler500 = error_views.server_error
