"""Renders pages with less work than Django's test set-up does, and to the same text."""

from functools import cache

import pytest
from django.contrib import admin
from django.contrib.auth.backends import ModelBackend
from django.template import Template
from django.test.utils import instrumented_test_render
from django_otp.models import Device

#: The theme's list of links, which depends on nothing but `sidebar_navigation`.
SIDEBAR = "unfold/helpers/app_list.html"

_sidebars = {}


def _render(template, context):
    # Django would copy the context of every included template too, for `response.context`.
    if template is context.template:
        return instrumented_test_render(template, context)
    if template.name != SIDEBAR:
        return template.nodelist.render(context)
    links = repr(context["sidebar_navigation"])
    if links not in _sidebars:
        _sidebars[links] = template.nodelist.render(context)
    return _sidebars[links]


@pytest.fixture(scope="session", autouse=True)
def _quick_rendering(django_test_environment):
    Template._render = _render


@pytest.fixture
def same_frame(monkeypatch):
    """Load each user, their second factor and their sidebar only once, for a test that opens every page.

    A user's permissions, the link that is marked as current and the links' counts stay as on the first page.
    """
    site, frames = type(admin.site._wrapped), {}
    each_context, backend = site.each_context, ModelBackend()
    get_user = cache(backend.get_user)

    def once(self, request):
        key = request.session.session_key
        if key not in frames:
            frames[key] = each_context(self, request)
        return dict(frames[key])

    monkeypatch.setattr(site, "each_context", once)
    monkeypatch.setattr(ModelBackend, "get_user", staticmethod(get_user))
    monkeypatch.setattr(Device, "from_persistent_id", staticmethod(cache(Device.from_persistent_id)))
