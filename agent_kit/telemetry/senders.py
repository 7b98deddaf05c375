"""Sending a batch of spans to each kind of collector. These imports are slow, so a thread that exports makes them."""

import logging
from collections.abc import Callable, Sequence
from typing import Any

import requests
from opentelemetry.exporter.otlp.proto.common.trace_encoder import encode_spans
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.trace import ReadableSpan
from opentelemetry.sdk.trace.export import SpanExportResult

from agent_kit.http import is_loopback
from agent_kit.telemetry.collectors import Collector
from agent_kit.telemetry.mlflow import Mlflow

Sender = Callable[[Sequence[ReadableSpan]], None]


def to_mlflow(mlflow: Mlflow) -> Sender:
    """Not by the standard exporter, which would add the headers that are meant for the other collector."""
    mlflow.experiment()
    return lambda spans: mlflow.send_spans(encode_spans(spans).SerializeToString())


def to_otlp(collector: Collector) -> Sender:
    logging.getLogger("opentelemetry.exporter").setLevel(logging.CRITICAL)  # it logs each retry, and the URL
    exporter = OTLPSpanExporter(session=_WatchedSession(collector))

    def send(spans: Sequence[ReadableSpan]) -> None:
        with collector.request():
            if exporter.export(spans) is not SpanExportResult.SUCCESS:
                collector.failed("a batch could not be sent")

    return send


class _WatchedSession(requests.Session):
    """The exporter retries for seconds before it reports a failure, and then gives no cause."""

    def __init__(self, collector: Collector) -> None:
        super().__init__()
        self._collector = collector
        self.trust_env = not is_loopback(collector.url)
        self.headers["Connection"] = "close"  # no socket outlives a batch, so there is nothing to shut down

    def send(self, request: requests.PreparedRequest, **options: Any) -> requests.Response:
        try:
            response = super().send(request, **options)
        except requests.RequestException as error:
            self._collector.failed(f"it does not answer ({type(error).__name__})")
            raise
        if response.status_code >= 300:
            self._collector.failed(f"it answers HTTP {response.status_code}")
        else:
            self._collector.answered()
        return response
