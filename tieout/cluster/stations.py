"""The stations of one worker process. They have a thread of their own, so that tools never hold up Dask's heartbeat."""

import asyncio
import contextlib
import socket
import threading
from collections.abc import AsyncIterator
from concurrent.futures import Future
from dataclasses import dataclass, field

from agent_kit.errors import TieoutError
from tieout.cluster.messages import Batch, Receipt
from tieout.cluster.station import Station, open_station

IDLE_SECONDS = 120
"""After which a station closes, since a launcher that was killed cannot say so. A later batch opens it again."""


@dataclass
class _Lease:
    opened: asyncio.Future[Station] = field(default_factory=asyncio.Future)
    batches: set[asyncio.Task[Receipt]] = field(default_factory=set)
    used: bool = False
    ending: asyncio.Event = field(default_factory=asyncio.Event)


class Stations:
    def __init__(self) -> None:
        self._leases: dict[str, _Lease] = {}
        self._keepers: set[asyncio.Task[None]] = set()
        self._loop = asyncio.new_event_loop()
        threading.Thread(target=self._loop.run_forever, name="tieout", daemon=True).start()

    def run(self, batch: bytes, host: str) -> Future[bytes]:
        return asyncio.run_coroutine_threadsafe(self._run(Batch.model_validate_json(batch), host), self._loop)

    def end(self, launch_id: str) -> Future[bytes]:
        return asyncio.run_coroutine_threadsafe(self._end(launch_id), self._loop)

    async def _run(self, batch: Batch, host: str) -> bytes:
        if (lease := self._leases.get(batch.launch.id)) is None:
            lease = self._leases[batch.launch.id] = _Lease()
            self._keepers.add(keeper := asyncio.create_task(self._keep(lease, batch, host)))
            keeper.add_done_callback(self._keepers.discard)

        async def work() -> Receipt:
            return await (await asyncio.shield(lease.opened)).run(batch)

        lease.batches.add(task := asyncio.create_task(work()))
        try:
            receipt = await task
        except TieoutError as error:
            receipt = Receipt(refusal=f"The worker on {socket.gethostname()} ({host}) cannot take part. {error}")
        except asyncio.CancelledError:
            receipt = Receipt(refusal="The launch has ended.")
        finally:
            lease.batches.discard(task)
            lease.used = True
        return receipt.model_dump_json().encode()

    async def _keep(self, lease: _Lease, first: Batch, host: str) -> None:
        try:
            async with open_station(first, host) as station, self._released(lease, first.launch.id):
                lease.opened.set_result(station)
                while (lease.batches or lease.used) and not lease.ending.is_set():
                    lease.used = False
                    with contextlib.suppress(TimeoutError):
                        await asyncio.wait_for(lease.ending.wait(), IDLE_SECONDS)
        except Exception as error:
            if lease.opened.done():
                raise
            del self._leases[first.launch.id]
            while isinstance(error, ExceptionGroup):
                error = error.exceptions[0]
            lease.opened.set_exception(error)

    @contextlib.asynccontextmanager
    async def _released(self, lease: _Lease, launch_id: str) -> AsyncIterator[None]:
        """Attempts stop before the tools do."""
        try:
            yield
        finally:
            del self._leases[launch_id]
            for task in lease.batches:
                task.cancel()
            await asyncio.gather(*lease.batches, return_exceptions=True)

    async def _end(self, launch_id: str) -> bytes:
        receipt = Receipt()
        if lease := self._leases.get(launch_id):
            if lease.opened.done():
                receipt.pins = await lease.opened.result().new_pins(last=True)
            lease.ending.set()
        return receipt.model_dump_json().encode()


STATIONS = Stations()
