from django.contrib import admin
from django.urls import include, path, re_path
from django.views.generic import RedirectView

from cutcard.web import health, problems

urlpatterns = [
    path("api/v1/", include("settlement.api.urls")),
    path("ingest/v1/", include("rounds.feed.urls")),
    re_path(r"^(?:api|ingest)/", problems.not_found),
    path("healthz", health.healthz),
    path("readyz", health.readyz),
    path("admin/", admin.site.urls),
    path("", RedirectView.as_view(pattern_name="admin:index")),
]

handler400 = problems.bad_request
handler500 = problems.server_error
