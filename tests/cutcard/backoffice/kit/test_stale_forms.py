"""A form whose page is out of date does nothing, and shows what has changed."""

import re

import pytest
from django.contrib.auth.models import User
from django.core import signing

from cutcard.backoffice.kit import stale_forms
from cutcard.backoffice.kit.model_admin import url_of
from rounds import binding, pausing
from rounds.models import BlackjackRound
from settlement.models import Currency, Operator, OperatorKey
from tables.models import Pause, Source, Table
from tests.support.blackjack import overpaid
from tests.support.studio import BANKER_SIX, PLAYER_NINE
from tests.support.tabs import Tab

STALE = "Nothing was done, because this has changed since you opened the page."


@pytest.fixture
def two_tabs(clock, staff_client):
    root, other = staff_client("superuser"), staff_client("superuser", "other")
    return lambda url: (Tab(root, url), Tab(other, url))


def changes_on(tab):
    assert STALE in tab.reads
    return tab.reads.partition(STALE)[2].partition("The page is now up to date")[0].strip()


def test_trust_that_was_lowered_is_not_raised_again_by_an_older_tab(studio, two_tabs):
    studio.set_source(trust="trusted")
    old, new = two_tabs(url_of(studio.source, "trust"))
    new.press("Save", trust="manual", reason="Misreads.")

    shown = old.press("Save", corrections_per_hour=9, reason="Busy.")

    assert changes_on(shown).startswith("Level: was Trusted: wider")
    assert "is now Manual" in changes_on(shown)
    assert Source.objects.values_list("trust", "corrections_per_hour").get() == ("manual", None)
    shown.press("Save")
    assert Source.objects.values_list("trust", "corrections_per_hour").get() == ("manual", 9)


def test_a_disabled_person_is_not_let_back_in_by_an_older_tab(two_tabs, staff_client):
    mei = staff_client("Finance", "mei").user
    old, new = two_tabs(url_of(mei, "edit"))
    new.press("Save", is_active=None, groups=["Auditor", "Table admin"], reason="Left.")

    shown = old.press("Save", email="mei@example.com", reason="A new address.")

    assert (
        changes_on(shown)
        == "Roles: was Finance , is now Auditor, Table admin . May sign in: was on , is now off ."
    )
    shown.press("Save")
    mei = User.objects.get(pk=mei.pk)
    assert (mei.is_active, mei.email) == (False, "mei@example.com")
    assert sorted(map(str, mei.groups.all())) == ["Auditor", "Table admin"]


def test_a_field_that_both_changed_keeps_what_was_typed(two_tabs):
    old, new = two_tabs("/admin/settlement/currency/FUN/edit/")
    new.press("Save", multiplier="2", reason="The rate.")

    shown = old.press("Save", multiplier="3", reason="The rate.")

    assert changes_on(shown) == "Multiplier: was 1 , is now 2 ."
    assert (shown.value("multiplier"), Currency.objects.get().multiplier) == ("3", 2)


def test_lines_of_text_are_merged_and_markup_stays_text(two_tabs):
    operator = Operator.objects.create(name="Casino", origins=["https://a.example", "https://b.example"])
    old, new = two_tabs(url_of(operator, "edit"))
    new.press("Save", name="<i id=x>", origins="https://c.example", reason="Sold.")

    shown = old.press("Save", reason="No change.")

    assert "<i id=x>" not in shown.page.text
    assert (shown.value("name"), shown.value("origins")) == ("<i id=x>", "https://c.example")


def test_a_rotation_does_not_end_a_key_that_its_page_never_showed(two_tabs):
    old, new = two_tabs(url_of(Operator.objects.create(name="Casino"), "rotate"))
    new.press("Rotate", reason="Leaked.")

    assert changes_on(old.press("Rotate", hours=0, reason="Leaked.")).startswith("Live keys: was empty")
    assert OperatorKey.objects.get().ends_at is None


@pytest.mark.parametrize(("view", "button"), [("unbind", "Unbind"), ("rebind", "Bind")])
def test_a_table_that_was_rebound_is_left_alone_by_an_older_tab(studio, make_studio, two_tabs, view, button):
    table, spare, third = studio.table, make_studio(bind=False), make_studio(bind=False)
    old, _ = two_tabs(url_of(table, view))
    binding.bind(spare.source_table, code=table.code, act=studio.act())

    shown = old.press(button, source_table=third.source_table.pk, reason="Closing.")

    assert "Bound to: was Studio 1 / B001 , is now Studio 2 / B001 ." in changes_on(shown)
    assert spare.table == table


def test_a_source_table_that_was_bound_is_not_taken_from_its_table_by_an_older_tab(make_studio, two_tabs):
    studio = make_studio(bind=False)
    old, new = two_tabs(f"/admin/tables/sourcetable/bind/?source_table={studio.source_table.pk}")
    code = f"code-{studio.source_table.pk}"
    new.press("Bind", {code: "Salon"})

    assert "Studio 1 / B001: was unbound , is now bound to Salon ." in changes_on(
        old.press("Bind", {code: "Hall"})
    )
    assert [table.code for table in Table.objects.all()] == ["Salon"]


def test_an_older_tab_does_not_lift_a_newer_pause(studio, two_tabs):
    pausing.pause(table=studio.table, act=studio.act(reason="Toast."))
    old, _ = two_tabs(url_of(studio.table, "resume"))
    pausing.resume(table=studio.table, act=studio.act())
    pausing.pause(table=studio.table, act=studio.act(reason="Fire."))

    assert "Fire." in changes_on(old.press("Resume", reason="It was toast."))
    assert Pause.objects.exists()


def test_a_card_fix_shows_the_fix_that_overtook_it_and_can_then_be_made(camera, two_tabs):
    round_ = camera.play(overpaid())
    old, new = two_tabs(url_of(round_, "fix"))
    first, second = (address for address, _ in old.page.context["form"].fields["address"].choices[1:3])
    new.press("Fix the card", address=first, label="2S", reason="The footage.")

    shown = old.press("Fix the card", address=second, label="3S", reason="The footage.")

    assert changes_on(shown).startswith("Revision: was 1 , is now 2 .")
    assert "2♠" in changes_on(shown)
    assert shown.press("Fix the card").says[0].startswith("The outcome is now rev 3.")


def test_a_card_fix_on_a_round_that_waits_for_its_table_says_so(camera, two_tabs):
    camera.post(overpaid(), "BJ2")
    tab, _ = two_tabs(url_of(BlackjackRound.objects.get(), "fix"))
    address, _ = tab.page.context["form"].fields["address"].choices[1]

    shown = tab.press("Fix the card", address=address, label="2S", reason="The footage.")

    assert shown.says == ["This round has not been checked yet."]


def test_a_case_is_not_taken_from_an_owner_that_the_page_did_not_show(studio, alice, two_tabs):
    studio.open()
    alice.bet(banker=1000)
    studio.result(BANKER_SIX)
    studio.correct(PLAYER_NINE)
    old, new = two_tabs(url_of(studio.dispute))
    new.press("Take this case")

    assert changes_on(old.press("Take this case")) == "Owner: was empty , is now other ."
    assert studio.dispute.owner == new.client.user


def test_no_secret_is_in_what_a_page_carries_and_a_typed_one_is_asked_for_again(studio, two_tabs):
    studio.set_source(mqtt_url="mqtt://localhost", mqtt_password="hush", mqtt_key="hush")
    tab, _ = two_tabs(url_of(studio.source, "broker"))
    shown = signing.loads(tab.value("shown"), salt=stale_forms.SALT)
    assert "localhost" in str(shown)
    assert "hush" not in str(shown)

    refused = tab.press("Save", mqtt_password="another")

    assert "another" not in refused.page.text
    assert re.search(r'name="mqtt_password"[^>]* required placeholder="Type it again"', refused.page.text)
