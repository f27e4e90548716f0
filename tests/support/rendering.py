"""Renders pages with less work than Django's test set-up does, and to the same text."""

import pytest
from django.template import Template
from django.test.utils import instrumented_test_render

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
