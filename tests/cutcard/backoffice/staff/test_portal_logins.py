from django.contrib.auth.models import User
from django.test import Client

from settlement.models import Operator, PortalLogin
from tables.models import StaffAction
from tests.support.back_office import text_of
from tests.support.tabs import Tab

LOGINS = "/admin/settlement/portallogin/"
PASSWORD = "a long way to the shoe"


def test_an_account_manager_adds_a_login_and_looks_after_it(staff_client, settings):
    settings.REQUIRE_OTP = False
    casino, manager = Operator.objects.create(name="Casino"), staff_client("Account manager")

    def sign_in(password):
        client = Client()
        client.post("/operator/login/", {"username": "ines", "password": password})
        return client

    def is_in(client):
        return client.get("/operator/security/").status_code == 200

    form = Tab(manager, f"{LOGINS}add/?operator={casino.pk}")
    typed = {"password": PASSWORD, "reason": "Asked for.", "is_staff": "on", "is_superuser": "on"}
    assert "already exists" in form.press("Add", username="Account-Manager", **typed).reads
    added = form.press("Add", username="ines", **typed)
    assert "Operator Casino Signs in at http://testserver/operator/" in added.reads
    form.press("Add", username="ines", **typed)
    login = PortalLogin.objects.get()
    assert (login.operator, login.user.is_staff, login.user.is_superuser) == (casino, False, False)

    def act(view, button, **fields):
        Tab(manager, f"{LOGINS}{login.pk}/{view}/").press(button, reason="Asked for.", **fields)

    first = sign_in(PASSWORD)
    assert is_in(first)
    act("password", "Set password", password=PASSWORD[::-1])
    assert not is_in(first)

    for _ in range(5):
        sign_in(PASSWORD)
    assert not is_in(sign_in(PASSWORD[::-1]))
    act("unlock", "Unlock")
    login.user.totpdevice_set.create()
    assert not is_in(sign_in(PASSWORD[::-1]))
    act("reset-second-factor", "Reset")
    second = sign_in(PASSWORD[::-1])
    assert is_in(second)

    act("edit", "Save", is_active=None, is_superuser="on")
    assert (is_in(second), is_in(sign_in(PASSWORD[::-1]))) == (False, False)
    assert not User.objects.get(username="ines").is_superuser
    assert list(
        StaffAction.objects.filter(by=manager.user).order_by("pk").values_list("action", "target")
    ) == [
        (action, "ines")
        for action in (
            "add portal login",
            "set password",
            "unlock sign-in",
            "reset second factor",
            "change user",
        )
    ]


def test_staff_pages_and_portal_login_pages_reach_only_their_own_accounts(staff_client, portal_client):
    root = staff_client("superuser")
    reader = portal_client(Operator.objects.create(name="Casino")).user

    assert reader.username not in text_of(root.get("/admin/auth/user/"))
    assert root.get(f"/admin/auth/user/{reader.pk}/edit/").status_code == 404
    assert (
        staff_client("Account manager").post(f"/admin/auth/user/{root.user.pk}/password/").status_code == 403
    )
    entry = StaffAction.objects.create(by=reader, at=reader.date_joined, action="sign out")
    shown = root.get(f"/admin/tables/staffaction/{entry.pk}/change/").text
    assert f'href="{LOGINS}{reader.portal_login.pk}/change/"' in shown
