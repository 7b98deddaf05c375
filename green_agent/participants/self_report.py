"""What an agent says of its own steps. It is optional and untrusted, so what cannot be read is left out."""

import contextlib
from collections.abc import Iterator
from typing import Any

from google.protobuf.json_format import MessageToDict
from google.protobuf.struct_pb2 import Struct
from pydantic import ValidationError

from agent_kit.steps import MAX_REPORT_BYTES, METADATA_KEY, STEPS, Step


def report_in(metadata: Struct) -> dict[str, Any] | None:
    if METADATA_KEY in metadata and metadata.ByteSize() <= MAX_REPORT_BYTES:
        with contextlib.suppress(ValueError):  # infinities
            if isinstance(report := _whole(MessageToDict(metadata)[METADATA_KEY]), dict):
                return report
    return None


def steps_in(report: dict[str, Any]) -> Iterator[Step]:
    for entry in report["steps"] if isinstance(report.get("steps"), list) else []:
        with contextlib.suppress(ValidationError):
            yield from STEPS.validate_python([entry])


def joined(earlier: dict[str, Any], report: dict[str, Any]) -> dict[str, Any]:
    """One report for a conversation's turns, whose `steps` are only those that can be read."""
    steps = [*steps_in(earlier), *steps_in(report)]
    rest = {name: value for name, value in report.items() if name != "steps"}
    return rest | ({"steps": STEPS.dump_python(steps, mode="json")} if steps else {})


def _whole(value: Any) -> Any:
    """A2A turns every number into a float."""
    if isinstance(value, dict):
        return {key: _whole(item) for key, item in value.items()}
    if isinstance(value, list):
        return [*map(_whole, value)]
    return int(value) if isinstance(value, float) and value.is_integer() and abs(value) <= 2**53 else value
