"""The portal's door: the back office's sign-in, with neither site open to the other's people."""

from unittest.mock import Mock

from django.contrib.auth.models import Group, User
from django.db import OperationalError
from django.test import Client
from django_otp.oath import totp

from cutcard.portal import home
from settlement.models import Operator, PortalLogin
from tables.models import AuthenticatorApp
from tests.support.back_office import text_of
from tests.support.tabs import Tab

PASSWORD = "a long way to the shoe"
REFUSED = "do not open this site"


def add_login(name="ines", **fields):
    user = User.objects.create_user(name, password=PASSWORD, **fields)
    PortalLogin.objects.create(user=user, operator=Operator.objects.get_or_create(name="Casino")[0])
    return user


def give_password(client, site, name, password=PASSWORD):
    return client.post(f"/{site}/login/", {"username": name, "password": password}, follow=True)


def test_a_second_factor_is_asked_for_and_one_browser_can_be_in_both_sites(staff_client):
    ines, browser = add_login(), staff_client("Finance")

    asked = give_password(browser, "operator", "ines")
    assert "Set up your second factor" in text_of(asked)
    assert browser.get("/operator/security/").url.startswith("/operator/login/")
    code = f"{totp(AuthenticatorApp.objects.get(user=ines).bin_key):06}"
    codes = Tab(browser, asked.redirect_chain[-1][0]).press("Continue", code=code)

    assert "Your recovery codes" in codes.reads
    assert "/admin/" not in codes.page.text
    assert "10 left" in text_of(browser.get("/operator/security/"))
    assert browser.get("/admin/security/").context["user"].username == "finance"
    assert browser.cookies["portal_sessionid"]["path"] == "/operator/"

    browser.post("/operator/logout/")
    assert [browser.get(url).status_code for url in ("/operator/", "/admin/")] == [302, 200]
    give_password(browser, "operator", "ines")
    recovery_code = codes.page.context["secret"].split()[0]
    assert browser.post("/operator/second-factor/", {"code": recovery_code}).url == "/operator/security/"


def test_neither_site_takes_the_others_password_or_session(staff_client, portal_client):
    ines = add_login(is_staff=True, is_superuser=True)
    ines.groups.set(Group.objects.all())
    User.objects.create_superuser("root", password=PASSWORD)
    assert REFUSED in text_of(give_password(Client(), "admin", "ines"))
    assert REFUSED in text_of(give_password(Client(), "operator", "root"))

    staff, reader = staff_client("superuser"), portal_client(ines.portal_login.operator)
    User.objects.filter(pk=reader.user.pk).update(is_staff=True, is_superuser=True)
    staff.cookies["portal_sessionid"] = staff.cookies["sessionid"].value
    reader.cookies["sessionid"] = reader.cookies["portal_sessionid"].value
    for client, own, other in ((staff, "admin", "operator"), (reader, "operator", "admin")):
        assert client.get(f"/{own}/").status_code == 200
        for page in ("", "security/", "second-factor/", "password_change/"):
            assert client.get(f"/{other}/{page}").url.startswith(f"/{other}/login/")


def test_wrong_passwords_lock_a_portal_login_and_never_a_staff_account(db):
    add_login()
    User.objects.create_superuser("root", password=PASSWORD)
    for name in ("ines", "root") * 5:
        give_password(Client(), "operator", name, "a guess")

    locked = give_password(Client(), "operator", "ines")
    assert locked.status_code == 429
    assert "Your account manager can unlock" in locked.text
    assert 'href="/operator/"' in locked.text
    assert "Set up your second factor" in text_of(give_password(Client(), "admin", "root"))


def test_error_pages_lead_back_to_the_portal(portal_client, monkeypatch):
    client = portal_client(add_login().portal_login.operator)
    answers = [client.get("/operator/nowhere/"), Client(enforce_csrf_checks=True).post("/operator/login/")]
    monkeypatch.setattr(home, "page", Mock(side_effect=OperationalError))
    answers.append(client.get("/operator/", headers={"Accept": "text/html"}))
    assert [(each.status_code, 'href="/operator/"' in each.text) for each in answers] == [
        (404, True),
        (403, True),
        (503, True),
    ]
