from playwright.sync_api import expect

from tests.support.casino import Casino
from tests.support.servers import wait_for
from tests.support.studio import BANKER_SIX, PLAYER_NINE


def test_two_people_resolve_a_dispute(embedded, staff_page):
    with Casino(embedded) as casino:
        slip = {"round": casino.open(), "bets": [{"spot": "banker", "stake": 80_000}]}
        casino.call(casino.token, "POST", "bets", slip)
        casino.result(BANKER_SIX)
        wait_for(lambda: casino.read("me")["balance"] == 176_000)
        casino.result(PLAYER_NINE, rev=2)

    fay, gus = staff_page("Finance", "fay"), staff_page("Finance", "gus")
    fay.goto("/admin/settlement/dispute/")
    fay.get_by_role("link", name="Dispute 1").click()
    fay.get_by_role("button", name="Take this case").click()
    fay.get_by_label("Accept rev 2").check()
    alices_row = fay.get_by_role("row").filter(has_text="alice")
    expect(alices_row).to_contain_text("-1,560.00 FUN")
    fay.get_by_label("Without clawback").check()
    expect(alices_row).to_contain_text("1,760.00 FUN")
    fay.get_by_label("Without clawback").uncheck()
    fay.get_by_label("Reason").fill("The footage shows a player's nine.")
    fay.get_by_role("button", name="Send for approval").click()
    expect(fay.get_by_role("button", name="Withdraw")).to_be_visible()
    expect(fay.get_by_role("button", name="Approve")).to_have_count(0)
    assert casino.read("me")["balance"] == 176_000

    gus.goto("/admin/settlement/dispute/?show=approval")
    gus.get_by_role("link", name="Dispute 1").click()
    gus.get_by_label("Reason").fill("I watched it too.")
    gus.get_by_role("button", name="Approve").click()

    expect(gus.get_by_text("The result is now: Player wins, 9 to 5.")).to_be_visible()
    assert casino.read("me")["balance"] == 20_000
    embedded.cutcard("audit")
