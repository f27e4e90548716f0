from rounds import binding, pausing
from tests.support.back_office import text_of

LOG = "/admin/tables/staffaction/"


def test_an_auditor_finds_who_did_what_and_why(studio, staff, staff_client, clock):
    mei = staff("mei")
    binding.configure(studio.table, {"margin_ms": 1500}, act=studio.act(mei, "A slow link."))
    day = clock().date()
    clock.advance(2 * 86_400)
    pausing.pause(source=studio.source, act=studio.act(staff("kai")))
    auditor = staff_client("Auditor")

    def found(**query):
        return [entry.action for entry in auditor.get(LOG, query).context["page"].rows]

    assert found() == ["pause", "change settings", "bind table", "add source"]
    assert found(by=mei.pk) == found(action__icontains="SETT") == ["change settings"]
    assert found(target__icontains="studio", at__date__lte=day) == ["add source"]
    assert "mei Change settings B001 A slow link. margin_ms 1000 1500" in text_of(auditor.get(LOG))
