import pytest
from django.contrib.auth.models import User

from tables.models import StaffAction
from tests.support.back_office import text_of

USERS = "/admin/auth/user/"
PASSWORD = "a long way to the shoe"


@pytest.fixture
def root(staff_client):
    return staff_client("superuser")


def test_a_superuser_adds_a_person_with_a_role(root):
    root.post(
        f"{USERS}add/", {"username": "mei", "password": PASSWORD, "groups": "Finance", "reason": "New."}
    )
    mei, entry = User.objects.get(username="mei"), StaffAction.objects.get()
    assert (mei.is_staff, mei.is_active, mei.is_superuser) == (True, True, False)
    assert mei.check_password(PASSWORD)
    assert mei.has_perm("settlement.change_dispute")
    assert (entry.by, entry.reason, entry.after["roles"]) == (root.user, "New.", "Finance")
    assert PASSWORD not in str(entry.after)


@pytest.mark.parametrize("name", ["superuser", "SuperUser"])
def test_a_weak_password_or_a_taken_name_is_refused(root, name):
    said = text_of(root.post(f"{USERS}add/", {"username": name, "password": "password", "reason": "New."}))
    assert "too common" in said
    assert "“superuser” already exists" in said


def test_a_change_of_role_takes_effect_at_once_and_is_logged_before_and_after(root, staff_client):
    mei = staff_client("Finance")
    root.post(f"{USERS}{mei.user.pk}/edit/", {"groups": "Auditor", "is_active": "on", "reason": "Moved."})
    assert StaffAction.objects.get().changes == [("roles", "Finance", "Auditor")]
    assert mei.get("/admin/tables/staffaction/").status_code == 200


@pytest.mark.parametrize(("view", "values"), [("edit", {}), ("password", {"password": PASSWORD})])
def test_disabling_a_person_or_setting_their_password_signs_them_out(root, staff_client, view, values):
    mei = staff_client("Finance")
    root.post(f"{USERS}{mei.user.pk}/{view}/", {"reason": "Left.", **values})
    assert mei.get("/admin/").status_code == 302


def test_a_disabled_persons_sessions_do_not_come_back_with_their_account(root, staff_client):
    mei = staff_client("Finance")
    for values in ({}, {"is_active": "on"}):
        root.post(f"{USERS}{mei.user.pk}/edit/", {"groups": "Finance", "reason": "Leave.", **values})

    assert mei.get("/admin/").status_code == 302
    assert root.get("/admin/").status_code == 200


def test_holding_both_roles_that_should_be_apart_is_pointed_out(root, staff_client):
    page = f"{USERS}{staff_client('Finance', 'mei').user.pk}/change/"
    assert "different people" not in text_of(root.get(page))

    staff_client("Account manager", "mei")

    assert "Give those roles to different people." in text_of(root.get(page))


@pytest.mark.parametrize("kept", ["is_active", "is_superuser"])
def test_a_superuser_cannot_shut_themselves_out(root, kept):
    answer = root.post(f"{USERS}{root.user.pk}/edit/", {kept: "on", "reason": "A slip."})
    assert "Only another superuser" in text_of(answer)
    assert root.get(f"{USERS}add/").status_code == 200
