import re
from datetime import timedelta
from io import StringIO

import pytest
from axes.models import AccessAttempt
from django.contrib.auth.models import Group, User
from django.core.management import CommandError, call_command
from django.db.models import F
from django.test import Client
from django_otp.oath import totp

from tables.models import AuthenticatorApp, StaffAction
from tests.support.back_office import text_of
from tests.support.tabs import Tab

PASSWORD = "a long way to the shoe"
SECOND = "/admin/second-factor/"
TABLES = "/admin/tables/table/"


@pytest.fixture
def mei(db, clock):
    user = User.objects.create_user("mei", password=PASSWORD, is_staff=True)
    user.groups.add(Group.objects.get(name="Table admin"))
    return user


def give_password(password=PASSWORD, client=None, to=TABLES):
    client = client or Client()
    client.page = client.post(
        f"/admin/login/?next={to}", {"username": "mei", "password": password}, follow=True
    )
    return client


def is_in(client):
    return client.get(TABLES).status_code == 200


def code_of(device, steps=0):
    return f"{totp(device.bin_key, drift=steps):06}"


def codes_on(page):
    return re.findall(r"\b[a-z2-7]{4}(?:-[a-z2-7]{4}){3}\b", text_of(page))


@pytest.fixture
def enrolled(mei):
    """Mei's first session, with her `.app` and her recovery `.codes`."""
    client = give_password()
    client.app = AuthenticatorApp.objects.get()
    client.codes = codes_on(client.post(SECOND, {"code": code_of(client.app)}))
    return client


def logged():
    return list(StaffAction.objects.order_by("pk").values_list("action", flat=True))


def test_a_password_alone_leads_only_to_enrolment(mei):
    client = give_password()
    assert "Set up your second factor" in text_of(client.page)
    assert "wrong" in text_of(client.post(SECOND, {"code": "abcdef"}))
    assert not is_in(client)
    client.post(f"{SECOND}leave/")
    assert client.get(SECOND).url.startswith("/admin/login/")


def test_enrolment_lets_a_person_in_and_shows_recovery_codes_once(enrolled):
    assert is_in(enrolled)
    assert len(set(enrolled.codes)) == 10
    assert codes_on(enrolled.get("/admin/security/")) == []
    assert logged() == ["sign in with password", "enrol second factor", "make recovery codes"]


def test_a_double_click_on_enrolment_still_shows_the_recovery_codes(mei):
    tab = Tab(give_password(), SECOND)
    code = code_of(AuthenticatorApp.objects.get())

    first, second = (codes_on(tab.press("Continue", code=code).page) for _ in range(2))

    assert (len(first), second) == (10, first)


def test_somebody_else_with_the_password_never_sees_the_secret_that_is_enrolled(mei):
    other = give_password()
    theirs = AuthenticatorApp.objects.select_related("encrypted_key").get()
    client = give_password()
    client.post(SECOND, {"code": code_of(AuthenticatorApp.objects.exclude(pk=theirs.pk).get())})
    assert other.post(SECOND, {"code": code_of(theirs)}).url.startswith("/admin/login/")
    assert (is_in(client), is_in(other)) == (True, False)


def test_the_next_sign_in_takes_a_fresh_code_and_goes_where_it_was_going(enrolled, clock):
    client, code = give_password(), code_of(enrolled.app, steps=1)
    session = client.session.session_key
    assert client.post(client.page.redirect_chain[-1][0], {"code": f"{code[:3]} {code[3:]}"}).url == TABLES
    assert is_in(client)
    assert client.session.session_key != session
    assert "used already" in text_of(give_password().post(SECOND, {"code": code}))


@pytest.mark.parametrize("elsewhere", ["https://example.com/", "//example.com/", "javascript:alert(1)"])
def test_signing_in_never_leads_to_another_site(enrolled, elsewhere):
    assert enrolled.get(SECOND, {"next": elsewhere}).url == "/admin/"


def test_a_recovery_code_works_once(enrolled):
    first, second = give_password(), give_password()
    assert "9 left" in text_of(first.post(SECOND, {"code": enrolled.codes[0].upper()}, follow=True))
    second.post(SECOND, {"code": enrolled.codes[0]})
    assert (is_in(first), is_in(second)) == (True, False)
    assert "use recovery code" in logged()


def test_new_recovery_codes_end_the_old_ones(enrolled, clock):
    fresh, client = codes_on(enrolled.post("/admin/security/codes/")), give_password()
    client.post(SECOND, {"code": enrolled.codes[0]})
    assert not is_in(client)
    clock.advance(2)
    client.post(SECOND, {"code": fresh[0]})
    assert is_in(client)


def test_moving_to_a_new_app_ends_the_old_one(enrolled):
    enrolled.get("/admin/security/app/")
    new = AuthenticatorApp.objects.get(confirmed=False)
    assert len(codes_on(enrolled.post("/admin/security/app/", {"code": code_of(new)}))) == 10
    assert is_in(enrolled)
    assert list(AuthenticatorApp.objects.all()) == [new]


def test_wrong_codes_are_slowed_down_across_sessions(enrolled, clock):
    for _ in range(6):
        clock.advance(60)
        give_password().post(SECOND, {"code": "abcdef"})
    client = give_password()
    assert "Too many wrong codes" in text_of(client.post(SECOND, {"code": code_of(enrolled.app, steps=1)}))
    clock.advance(60)
    client.post(SECOND, {"code": code_of(enrolled.app, steps=1)})
    assert is_in(client)
    assert StaffAction.objects.get(action="lock out").reason == "5 wrong second-factor codes."


def test_with_the_setting_off_a_password_is_enough(mei, settings):
    settings.REQUIRE_OTP = False
    assert is_in(give_password())


def test_with_the_setting_off_whoever_has_enrolled_is_still_asked(enrolled, settings):
    settings.REQUIRE_OTP = False
    assert "Enter your code" in text_of(give_password().page)


@pytest.fixture
def locked_out(mei, settings):
    settings.REQUIRE_OTP = False
    assert [give_password("guess").page.status_code for _ in range(5)] == [200, 200, 200, 200, 429]
    client = give_password()
    assert "Too many wrong passwords" in client.page.text
    assert not is_in(client)


def test_five_wrong_passwords_lock_an_account_for_a_quarter_of_an_hour(locked_out):
    for minutes, let_in in [(14, False), (1, True)]:
        AccessAttempt.objects.update(attempt_time=F("attempt_time") - timedelta(minutes=minutes))
        assert is_in(give_password()) is let_in


def test_a_lockout_is_logged_once_and_only_for_a_real_account(locked_out):
    for _ in range(6):
        Client().post("/admin/login/", {"username": PASSWORD, "password": "mei"})

    entry = StaffAction.objects.get()
    assert (entry.actor, str(entry), entry.reason) == ("Cutcard", "Lock out: mei", "5 wrong passwords.")


def test_a_superuser_can_unlock_it_sooner(locked_out, mei, staff_client):
    staff_client("superuser").post(f"/admin/auth/user/{mei.pk}/unlock/", {"reason": "She rang."})
    assert is_in(give_password())


def test_a_reset_ends_her_sessions_and_she_enrols_again(enrolled, mei, staff_client):
    staff_client("superuser").post(f"/admin/auth/user/{mei.pk}/reset-second-factor/", {"reason": "Lost."})
    assert not is_in(enrolled)
    assert enrolled.get(SECOND).url.startswith("/admin/login/")
    assert "Set up your second factor" in text_of(give_password().page)


def test_the_last_superuser_is_reset_from_the_shell(enrolled):
    call_command("resetsecondfactor", "mei", stdout=StringIO())
    assert enrolled.get(SECOND).url.startswith("/admin/login/")
    assert "Set up your second factor" in text_of(give_password().page)
    with pytest.raises(CommandError, match="Nobody is called"):
        call_command("resetsecondfactor", "may")


def test_changing_ones_own_password_and_signing_out_are_logged(enrolled):
    new = dict.fromkeys(["new_password1", "new_password2"], "another long way")
    enrolled.post("/admin/password_change/", {"old_password": PASSWORD, **new})
    enrolled.post("/admin/logout/")
    assert logged()[-2:] == ["change password", "sign out"]
    assert "long way" not in str(list(StaffAction.objects.values()))
