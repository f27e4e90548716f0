"""All the URLs that a portal request knows. Here `admin:` is the portal, so shared pages link inside it."""

from django.urls import path

from cutcard.portal.site import portal

PREFIX = "operator/"

urlpatterns = [path(PREFIX, portal.urls)]

handler400 = "cutcard.web.error_views.bad_request"
handler500 = "cutcard.web.error_views.server_error"
