"""Prompts are template files beside the code that uses them."""

import functools

import jinja2


@functools.cache
def _environment(package: str) -> jinja2.Environment:
    return jinja2.Environment(
        loader=jinja2.PackageLoader(package, "prompts"),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )


def render_prompt(package: str, name: str, /, **values: object) -> str:
    """The template `prompts/NAME.jinja` of `package`. Values are inserted as text, never read as templates."""
    return _environment(package).get_template(f"{name}.jinja").render(values).strip()
