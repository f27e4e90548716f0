import pytest
from playwright.sync_api import expect

from tests.support.casino import Casino
from tests.support.servers import wait_for
from tests.support.studio import BANKER_SIX, PLAYER_NINE


@pytest.mark.postgres
def test_two_people_resolve_a_dispute(deployment, staff_page):
    with Casino(deployment) as casino:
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
    fay.get_by_text("Enter a result by hand").click()
    fay.get_by_label("Card B2").select_option("6S")
    fay.get_by_role("button", name="Preview these cards").click()
    expect(fay.get_by_label("Use the cards entered by hand Player wins, 9 to 8")).to_be_checked()
    fay.get_by_text("Change the cards that you entered").click()
    fay.get_by_label("Card B2").select_option("3S")
    fay.get_by_role("button", name="Send for approval").click()
    expect(fay.get_by_text("You changed a card after the preview")).to_be_visible()
    fay.get_by_role("button", name="Send for approval").click()
    expect(fay.get_by_role("button", name="Withdraw")).to_be_visible()
    expect(fay.get_by_role("button", name="Approve")).to_have_count(0)
    assert casino.read("me")["balance"] == 176_000

    gus.goto("/admin/settlement/dispute/?show=approval")
    gus.get_by_role("link", name="Dispute 1").click()
    gus.get_by_label("Reason").fill("I watched it too.")
    with casino:
        socket = casino.connect(casino.token)
        gus.get_by_role("button", name="Approve").click()
        socket.until(lambda message: message.get("data", {}).get("balance") == 20_000)

    expect(gus.get_by_text("The result is now: Player wins, 9 to 5.")).to_be_visible()
    assert casino.read("me")["balance"] == 20_000

    # Every page in the sidebar opens on these servers.
    for link in gus.locator("#nav-sidebar a[href^='/admin/']").evaluate_all("all => all.map(a => a.href)"):
        assert gus.request.get(link).status == 200, link

    # Back fetches the form again, and the browser puts back what was typed.
    gus.goto("/admin/find/?q=alice")
    gus.get_by_role("link", name="Adjust wallet").click()
    gus.get_by_label("Credit").check()
    gus.get_by_label("Amount in FUN").fill("5")
    gus.get_by_label("Reason").fill("For the wait.")
    gus.get_by_role("button", name="Adjust").dblclick()
    expect(gus.get_by_text("Adjustment 1 is posted.")).to_be_visible()
    gus.go_back()
    expect(gus.get_by_label("Amount in FUN")).to_have_value("5")
    gus.get_by_role("button", name="Adjust").click()
    expect(gus.get_by_text("This form was already sent, so nothing was done again.")).to_be_visible()
    assert casino.read("me")["balance"] == 20_500
    deployment.cutcard("audit")
