import gzip
import re

import pytest

from tares.state.store import Store
from tests.support.project import REPOSITORY, Project


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    """The folder that `tares demo` made, and what it printed."""
    outside = Project(tmp_path_factory.mktemp("demo"))
    said = outside.cli("demo").stdout
    return Project(outside.root / "tares-demo"), said


def test_the_demo_finds_the_three_incidents_and_nothing_else(demo):
    project, said = demo

    causes = [finding for finding in project.json("findings") if finding["verdict"] == "rca"]

    assert {finding["entity"] for finding in project.json("findings")} == {"checkout", "orders", "search"}
    assert [finding["entity"] for finding in causes] == ["checkout", "orders", "search"]
    for finding, cause in zip(causes, ["2.4.0", "customer_id", "1.9.0"], strict=True):
        assert cause in finding["note"] and finding["entity"] in said
    overview = project.root / "site/index.html"
    assert f"Overview: {overview}" in said and "checkout" in overview.read_text()


def test_the_dropped_index_is_kept_as_a_change_for_the_chart(demo):
    project, _ = demo
    [cause] = [each for each in project.json("findings", "--entity", "orders") if each["verdict"] == "rca"][:1]

    changes = Store(project.root / "state").evidence(cause["id"]).changes

    assert any("drop index" in change.message.lower() for change in changes)


def test_the_folder_is_a_project_in_which_the_suggested_commands_work(demo):
    project, said = demo
    suggested = [line.split()[1:] for line in said.splitlines() if line.startswith("  tares ")]

    assert project.json("validate") == {"ok": True, "errors": [], "warnings": []}
    assert [command[0] for command in suggested] == ["findings", "summary", "eval"]
    for command in [*suggested, ["runs"], ["show", project.json("findings")[0]["id"]]]:
        assert re.search("checkout|search|7 of 7 cases passed", project.cli(*command).stdout)


def test_a_second_demo_keeps_edits_and_doubles_nothing(demo):
    project, _ = demo
    findings = project.json("findings")
    project.write("catalog/README.md", "my notes")

    assert "Overview: " in project.cli("demo", ".").stdout
    assert (project.root / "catalog/README.md").read_text() == "my notes"
    assert project.json("findings") == findings


@pytest.mark.parametrize("mine", ["catalog/main.yaml", "state/format.json", "site/index.html"])
def test_the_demo_stays_out_of_a_folder_that_has_a_project_in_it(project, mine):
    file = project.write(mine, "mine")

    assert "overwrites nothing" in project.cli("demo", ".", exit_code=2).stderr
    assert [path for path in project.root.rglob("*") if path.is_file()] == [file] and file.read_text() == "mine"


def test_the_switch_to_a_model_that_the_example_describes_is_valid(project):
    example = (REPOSITORY / "catalog/shop.yaml").read_text()
    uncommented = re.sub(r"(?m)^# (providers:|notify:|  )", r"\1", example).replace("# skip_quiet", "skip_quiet")
    project.catalog(uncommented.replace("  provider: rules", "  provider: local"))

    assert project.json("validate") == {"ok": True, "errors": [], "warnings": []}


def test_the_recording_names_no_path_on_the_machine_that_made_it():
    logs = [gzip.decompress(path.read_bytes()).decode() for path in REPOSITORY.glob("catalog/logs/*.gz")]

    assert len(logs) == 3 and not re.search("/(tmp|home|root|usr|var)/", "".join(logs))
