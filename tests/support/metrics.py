"""Reading `/metrics` as Prometheus would."""

from prometheus_client.parser import text_string_to_metric_families

TOKEN = "for-prometheus"
AUTHORIZED = {"Authorization": f"Bearer {TOKEN}"}


def figures(response):
    assert response.status_code == 200
    samples = (
        s for family in text_string_to_metric_families(response.content.decode()) for s in family.samples
    )
    return {(s.name.removeprefix("cutcard_"), *s.labels.values()): s.value for s in samples}
