"""Staff at the back office: through Django's test client, and in a real browser."""

import shutil

import pytest
from django.contrib.auth.models import Group, User
from django.test import Client
from django_otp import DEVICE_ID_SESSION_KEY
from playwright.sync_api import expect, sync_playwright

from settlement.models import PortalLogin

PATIENCE_MS = 30_000
#: The headless shell is Chromium without its own windows, and opens a page in a quarter of the time.
BROWSERS = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")
#: Without it, WebRTC would announce the machine's addresses to the local network.
FLAGS = ["--force-webrtc-ip-handling-policy=default_public_interface_only"]


@pytest.fixture
def staff_client(db):
    """`staff_client("Finance")` is fully signed in, as `.user`. A role can also be "superuser", or None."""

    def sign_in(role, name=None):
        name = name or str(role).lower().replace(" ", "-")
        user, _ = User.objects.get_or_create(username=name, is_staff=True, is_superuser=role == "superuser")
        if role not in ("superuser", None):
            user.groups.add(Group.objects.get(name=role))
        return signed_in(user)

    return sign_in


@pytest.fixture
def portal_client(db):
    """`portal_client(operator)` is one of its people, fully signed in to the portal, as `.user`."""

    def sign_in(operator):
        user, _ = User.objects.get_or_create(username=f"support-{operator.pk}")
        PortalLogin.objects.get_or_create(user=user, operator=operator)
        client = signed_in(user)
        client.cookies["portal_sessionid"] = client.cookies.pop("sessionid").value
        return client

    return sign_in


def signed_in(user):
    client = Client()
    client.force_login(user)
    session = client.session
    session[DEVICE_ID_SESSION_KEY] = user.totpdevice_set.get_or_create(name="test")[0].persistent_id
    session.save()
    client.user = user
    return client


@pytest.fixture(scope="module")
def browser():
    """A browser for one file's tests. While it is open, its event loop blocks asyncio tests and the ORM."""
    path = next(filter(None, map(shutil.which, BROWSERS)), None)
    if not path:
        pytest.skip("Chromium not found. To install: sudo apt-get install chromium-headless-shell")
    expect.set_options(timeout=PATIENCE_MS)
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=path, args=FLAGS) as browser,
    ):
        yield browser


@pytest.fixture
def new_page(browser):
    """`new_page(url)` is a page with cookies of its own. An error in its console fails the test."""
    errors = []

    def open_page(base_url, **options):
        context = browser.new_context(
            **{"base_url": base_url, "viewport": {"width": 1280, "height": 900}, **options}
        )
        context.set_default_timeout(PATIENCE_MS)
        page = context.new_page()
        page.on("pageerror", lambda error: errors.append(str(error)))
        page.on("console", lambda message: message.type == "error" and errors.append(message.text))
        return page

    open_page.errors = errors  # a test that expects one takes it out
    yield open_page
    for context in browser.contexts:
        context.close()
    assert errors == []


@pytest.fixture
def staff_page(request, new_page):
    """`staff_page("Finance")` is fully signed in, at the board of the test's `deployment` or `embedded`."""
    server = request.getfixturevalue("deployment" if "deployment" in request.fixturenames else "embedded")

    def sign_in(role, name=None, **options):
        session = server.staff_session(role, name)
        page = new_page(server.web.url, **options)
        page.context.add_cookies([{"name": "sessionid", "value": session, "url": server.web.url}])
        page.goto("/admin/")
        return page

    return sign_in
