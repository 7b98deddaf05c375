"""JSON schemas for constrained decoding."""

from typing import Any


def closed_object(**properties: Any) -> dict[str, Any]:
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


def nestable(schema: dict[str, Any]) -> dict[str, Any]:
    """A tool's schema, fit to be nested in another: no further properties, and its own references written out."""

    def inline(node: Any, depth: int) -> Any:
        if isinstance(node, list):
            return [inline(item, depth) for item in node]
        if not isinstance(node, dict):
            return node
        if isinstance(reference := node.get("$ref"), str):
            target = schema.get("$defs", {}).get(reference.rpartition("/")[2], {})
            return inline(target, depth + 1) if depth < 3 else {}
        return {key: inline(value, depth) for key, value in node.items() if key != "$defs"}

    return {"type": "object", "properties": {}, "additionalProperties": False, **inline(schema, 0)}
