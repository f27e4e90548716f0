import base64
from datetime import UTC, datetime

from django_otp.oath import totp
from playwright.sync_api import expect

from common.times import iso_time
from tests.support.blackjack import OTHER_NAMES, in_other_names, overpaid


def confirm(page, button, reason):
    page.get_by_label("Reason").fill(reason)
    page.get_by_role("button", name=button, exact=True).click()


def test_a_table_admin_adds_a_source_and_binds_the_table_that_appears(embedded, staff_page):
    page = staff_page("Table admin")
    page.get_by_role("link", name="Add a source").click()
    page.get_by_label("Name").fill("Harbour studio")
    page.get_by_role("button", name="Add source").click()
    token = page.locator("#secret").inner_text()
    page.reload()
    expect(page.get_by_role("heading", name="Harbour studio").last).to_be_visible()
    assert token not in page.content()

    page.goto("/admin/")
    event = {"v": 1, "type": "shoe.start", "table": "B001", "seq": 1, "prev": 0, "game": "baccarat"}
    event |= {"shoe": "S1", "ts": iso_time(datetime.now(UTC)), "data": {}}
    embedded.web.http.post("/ingest/v1/events", json=event, headers={"Authorization": f"Bearer {token}"})
    page.locator("#discovered").get_by_role("link", name="Bind").click()  # it comes without a reload
    confirm(page, "Bind", "Opening night.")

    page.get_by_role("link", name="Edit settings").click()
    expect(page.locator("#edge-tie")).to_have_text("14.36%")
    page.get_by_label("tie pays").fill("9")
    page.keyboard.press("Tab")
    expect(page.locator("#edge-tie")).to_have_text("4.84%")
    confirm(page, "Save", "A promotion.")
    expect(page.get_by_role("row", name="Tie")).to_contain_text("4.84%")

    page.goto("/admin/")
    expect(page.get_by_role("row", name="B001")).to_contain_text("Fine")
    page.route("**/admin/board/", lambda route: route.fulfill(status=304))
    expect(page.locator("#board-state")).to_contain_text("Out of date")

    check_a_camera_with_other_names_is_mapped_and_reprocessed(page, embedded, token)


def check_a_camera_with_other_names_is_mapped_and_reprocessed(page, server, token):
    headers = {"Authorization": f"Bearer {token}"}
    server.web.http.post("/ingest/v1/blackjack/BJ1", json=in_other_names(overpaid()), headers=headers)
    page.goto("/admin/tables/source/1/field-mapping/")
    expect(page.locator("#preview")).to_contain_text("players is required")
    for ours, theirs in OTHER_NAMES["fields"].items():
        page.locator(f"[name='{ours}']").fill(theirs)
    for name in ("cards", "words"):
        page.locator(f"[name={name}]").fill("\n".join(map(" = ".join, OTHER_NAMES[name].items())))
    expect(page.locator("#preview")).to_contain_text("Seat 1 was paid 50.00 EUR")
    confirm(page, "Save", "A new camera.")
    confirm(page, "Reprocess", "Its first round.")
    expect(page.locator("#runs")).to_contain_text("finished")  # without a reload
    expect(page.locator("#runs")).to_contain_text("Messages read: 1 of 1")


def test_a_new_person_enrols_a_second_factor_and_later_uses_a_recovery_code(embedded, new_page):
    embedded.python(
        "from django.contrib.auth.models import User; User.objects.create_superuser('mei', '', 'pw')"
    )

    def sign_in():
        page = new_page(embedded.web.url)
        page.goto("/admin/")
        page.get_by_label("Username").fill("mei")
        page.get_by_label("Password").fill("pw")
        page.get_by_role("button", name="Log in").click()
        return page

    def give(page, code):
        page.get_by_label("Code").fill(code)
        page.get_by_role("button", name="Continue").click()

    page = sign_in()
    expect(page.get_by_alt_text("QR code")).to_be_visible()
    give(page, f"{totp(base64.b32decode(page.locator('#key').inner_text())):06}")
    codes = page.locator("#secret").inner_text().split()
    page.get_by_role("link", name="Done").click()
    expect(page.get_by_text("No table is bound yet")).to_be_visible()

    page = sign_in()
    give(page, codes[3])
    expect(page.get_by_text("9 left")).to_be_visible()


def test_a_table_admin_searches_the_incidents_and_resolves_those_selected(embedded, staff_page):
    embedded.python(
        "from django.utils.timezone import now; from tables.models import Incident\n"
        "for code in ('SHOE_REUSED', 'INVALID_EVENT'):\n"
        "    Incident.objects.create(fingerprint=code, code=code, first_at=now(), last_at=now())"
    )
    page = staff_page("Table admin")
    page.goto("/admin/tables/incident/")
    page.get_by_placeholder("Fault, source or table").fill("shoe")
    page.keyboard.press("Enter")
    expect(page.get_by_role("link", name="Invalid event")).to_have_count(0)
    page.get_by_label("Select all").check()
    page.get_by_role("button", name="Resolve selected").click()
    confirm(page, "Resolve", "They renamed the shoe.")
    expect(page.get_by_role("link", name="Invalid event")).to_be_visible()
    expect(page.get_by_role("link", name="Shoe reused")).to_have_count(0)
