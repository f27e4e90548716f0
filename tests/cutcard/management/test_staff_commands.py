"""Django's commands that let somebody in are in the staff log."""

from io import StringIO

import pytest
from django.contrib.auth.models import User
from django.core.management import CommandError, call_command

from tables.models import StaffAction

pytestmark = pytest.mark.django_db

PASSWORD = "a long way to the shoe"


def create_superuser(name):
    call_command("createsuperuser", "--noinput", username=name, email="", stdout=StringIO())


def logged():
    return [(entry.actor, entry.action, entry.target) for entry in StaffAction.objects.order_by("pk")]


def test_a_superuser_a_password_and_a_recovery_code_are_logged_without_the_secrets(monkeypatch):
    monkeypatch.setattr("getpass.getpass", lambda prompt: PASSWORD)
    create_superuser("mei")
    call_command("changepassword", "mei", stdout=StringIO())
    call_command("addstatictoken", "mei", "--token", "sesame", stdout=StringIO())
    User.objects.get().save()

    assert logged() == [
        ("Command line", done, "mei") for done in ("add user", "set password", "add recovery code")
    ]
    assert User.objects.get().check_password(PASSWORD)
    assert not any(secret in str(list(StaffAction.objects.values())) for secret in (PASSWORD, "sesame"))


def test_a_command_that_fails_logs_nothing(monkeypatch):
    monkeypatch.setattr("getpass.getpass", lambda prompt: "short")
    User.objects.create(username="mei")

    with pytest.raises(CommandError, match="“mei” already exists"):
        create_superuser("Mei")
    with pytest.raises(CommandError, match="Aborting"):
        call_command("changepassword", "mei", stdout=StringIO(), stderr=StringIO())

    assert (logged(), User.objects.count()) == ([], 1)
