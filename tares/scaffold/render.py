"""The templates. Their brackets differ from Jinja's usual ones, which a workflow needs for itself."""

import json
import math
from pathlib import Path

import yaml
from jinja2 import Environment, FileSystemLoader, StrictUndefined


def render(name: str, **values: object) -> str:
    templates = Environment(
        loader=FileSystemLoader(Path(__file__).parent / "templates"),
        block_start_string="[%",
        block_end_string="%]",
        variable_start_string="[[",
        variable_end_string="]]",
        trim_blocks=True,
        keep_trailing_newline=True,
        undefined=StrictUndefined,
    )
    templates.filters.update(quoted=json.dumps, inline=inline)
    return templates.get_template(f"{name}.j2").render(values)


def inline(value: object) -> str:
    """YAML on one line, quoted only where it has to be."""
    return str(yaml.safe_dump([value], default_flow_style=True, width=math.inf, sort_keys=False)).strip()[1:-1]
