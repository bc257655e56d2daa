from tares.catalog.model import Label, Measure
from tares.sources.suggest import suggest
from tests.formats.test_formats import SAMPLES


def test_fields_with_few_values_become_labels_and_the_service_is_the_key(project):
    for number in range(40):
        fields = {"app": f"app-{number % 3}", "region": f"r{number % 2}", "request_id": f"q{number % 2}"}
        project.log("10:00", "10:01", 1, status=200, latency=number, visitor=f"v{number}", **fields)

    found = suggest([project.root / "logs/web.jsonl"], project.root)

    assert (found.name, found.path, found.format, found.events) == ("web", ("logs/web.jsonl",), "json", 40)
    assert [label.name for label in found.labels] == ["service", "status_code", "region"]
    assert (found.key_field, found.measures, found.changes) == (
        "service",
        (Measure(name="latency", field="latency"),),
        False,
    )


def test_a_log_that_names_no_service_is_one(project):
    project.write("shop.log", SAMPLES["java"]["log"])

    assert suggest(["shop.log"], project.root).labels == (Label(name="service", const="shop"),)


def test_deploys_are_changes_and_slow_queries_are_keyed_by_database(project):
    project.write("history.jsonl", SAMPLES["deploys"]["log"])
    project.write("slow.log", SAMPLES["mysql slow"]["log"])

    deploys, queries = (suggest([name], project.root) for name in ("history.jsonl", "slow.log"))

    assert deploys.changes
    assert (queries.key_field, queries.sparse, queries.changes) == ("database", True, False)
