import json

from jsonschema import Draft202012Validator

from tares.state.schemas import schemas
from tests.support.project import REPOSITORY
from tests.support.shop import errors, escalating, flag_and_explain, traffic


def validator(name):
    return Draft202012Validator(json.loads((REPOSITORY / f"schema/{name}.schema.json").read_text()))


def test_the_published_schemas_are_current():
    stale = [name for name, content in schemas().items() if (REPOSITORY / "schema" / name).read_bytes() != content]
    assert not stale, "run: uv run python -m tares.state.schemas"


def test_what_a_tick_prints_and_stores_fits_them(project, model_server):
    escalating(project, model_server)
    traffic(project, "09:30", "10:00")
    errors(project, "09:55", "10:00")
    flag_and_explain(model_server, "checkout")

    validator("tick-report").validate(project.tick("10:00"))

    for name, pattern in (("fact", "journal/*/*"), ("evidence", "evidence/*"), ("transcript", "transcripts/*")):
        lines = [line for path in project.root.glob(f"state/{pattern}") for line in path.read_text().splitlines()]
        assert lines
        for line in lines:
            validator(name).validate(json.loads(line))
