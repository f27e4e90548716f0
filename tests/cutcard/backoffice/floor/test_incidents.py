from tables.models import Incident, StaffAction
from tests.support.back_office import text_of

INCIDENTS = "/admin/tables/incident/"


def test_repeats_are_counted_until_it_is_resolved_and_then_a_new_one_opens(studio, staff_client):
    admin = staff_client("Table admin")
    for _ in range(3):
        studio.send("card", {"pos": "nowhere"})
    assert "Studio 1 / B001 3" in text_of(admin.get(INCIDENTS))

    admin.post(f"{INCIDENTS}resolve/?incident={Incident.objects.get().pk}", {"reason": "They fixed it."})
    assert "No open incidents" in text_of(admin.get(INCIDENTS))
    assert "Invalid event" in text_of(admin.get(f"{INCIDENTS}?resolved"))
    assert StaffAction.objects.get(action="resolve incident").reason == "They fixed it."

    studio.send("card", {"pos": "nowhere"})
    assert Incident.objects.get(resolved_at=None).count == 1
