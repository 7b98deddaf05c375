"""What the code that is traced sees of a span."""

from collections.abc import Mapping
from typing import Literal, Self

TRACEPARENT = "traceparent"
Kind = Literal["chain", "chat", "tool"]
Attributes = Mapping[str, str | bool | int | float | None]
"""None is left out."""


class Span:
    """Use it in a `with` block. This one records nothing, and is false."""

    traceparent: str | None = None
    """Its W3C name."""

    def __bool__(self) -> bool:
        return self.traceparent is not None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        pass

    def result(self, value: object = None, attributes: Attributes | None = None) -> None:
        """`value` is text, a pydantic model, or what JSON can hold."""

    def fail(self, cause: str) -> None:
        pass


NO_SPAN = Span()


def trace_id(traceparent: str) -> str:
    return traceparent[3:35]


def end_chat(span: Span, model: str, message: object, input_tokens: object, output_tokens: object) -> None:
    counts = {"gen_ai.usage.input_tokens": input_tokens, "gen_ai.usage.output_tokens": output_tokens}
    known = {name: count for name, count in counts.items() if isinstance(count, int) and count > 0}
    span.result({"choices": [{"message": message}]}, {"gen_ai.response.model": model, **known})
