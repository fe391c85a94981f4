"""Keeps the subscriptions, and follows the store for as long as there is one."""

import asyncio
import json
import logging
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path

from tripod.app.imports import import_in_thread
from tripod.app.push.news import News, PushMessage
from tripod.app.push.subscriptions import PushError, PushRecord, Subscription, SubscriptionEnded
from tripod.app.store.notifier import EVERYONE
from tripod.app.store.read_transaction import ReadTransaction
from tripod.app.store.rows import Summary
from tripod.app.store.schema import StoreError
from tripod.app.store.store import Store

_PROTOCOL = "tripod.app.push.protocol"
_MOST_SUBSCRIPTIONS = 20
_LOOK_SECONDS = 0.5
# Before each attempt.
_DELAYS = (0, 5, 60)
_TEST = PushMessage("Tripod", "Push notifications work on this device.", "/")
_log = logging.getLogger(__name__)


class Push:
    def __init__(self, home: Path, store: Store, token: str, environment: Mapping[str, str]) -> None:
        self._file = home / "push.json"
        self._store = store
        self._environment = environment
        self._record = PushRecord.load(self._file, token)
        self._changing = asyncio.Lock()
        self._news = News()
        self._revision = 0
        self._watching: asyncio.Task[None] | None = None
        # By endpoint and address, since a newer message replaces one that is still being tried.
        self._deliveries: dict[tuple[str, str], asyncio.Task[None]] = {}

    async def start(self) -> None:
        if self._record.subscriptions and not self._watching:
            self._revision, old = await self._store.read(lambda db: (db.revision, db.noteworthy()))
            untold = {summary for summary in old if summary.id in self._record.untold}
            self._news = News(set(old) - untold)
            for summary in untold:
                self._news.note_change(summary, time.monotonic())
            self._watching = self._watching or asyncio.create_task(self._watch())
            await self._keep_untold(())

    async def close(self) -> None:
        for task in filter(None, (self._watching, *self._deliveries.values())):
            task.cancel()
        if self._watching:
            with suppress(StoreError):
                summaries = await self._store.read(ReadTransaction.noteworthy)
                await self._keep_untold(tuple(one.id for one in summaries if self._news.is_untold(one)))

    async def _keep_untold(self, ids: tuple[str, ...]) -> None:
        async with self._changing:
            try:
                if ids != self._record.untold:
                    await self._save(replace(self._record, untold=ids))
            except PushError as error:
                _log.warning("%s", error)

    def note_use(self, conversation: str) -> None:
        if self._watching:
            self._news.note_use(conversation, time.monotonic())

    def has(self, endpoint: str) -> bool:
        return any(one.endpoint == endpoint for one in self._record.subscriptions)

    async def public_key(self) -> str:
        await import_in_thread(_PROTOCOL)
        from tripod.app.push import protocol

        async with self._changing:
            if not self._record.private_key:
                await self._save(replace(self._record, private_key=protocol.new_private_key()))
        return protocol.public_key_of(self._record.private_key)

    async def subscribe(self, subscription: Subscription) -> None:
        subscription.require_known_service(self._environment)
        await self.public_key()
        from tripod.app.push import protocol

        protocol.require_valid_keys(subscription)
        await self._replace(subscription.endpoint, subscription)
        await self.start()

    async def unsubscribe(self, endpoint: str) -> None:
        if self.has(endpoint):
            await self._replace(endpoint)

    async def send_test(self, endpoint: str) -> None:
        if not (found := [one for one in self._record.subscriptions if one.endpoint == endpoint]):
            raise PushError("Push notifications are off in this browser.")
        await self._send(found[0], _TEST)

    async def _replace(self, endpoint: str, *new: Subscription) -> None:
        async with self._changing:
            others = (one for one in self._record.subscriptions if one.endpoint != endpoint)
            await self._save(replace(self._record, subscriptions=(*others, *new)[-_MOST_SUBSCRIPTIONS:]))

    async def _save(self, record: PushRecord) -> None:
        try:
            await asyncio.to_thread(record.save, self._file)
        except OSError as error:
            raise PushError(f"Cannot write {self._file}: {error.strerror}.") from None
        self._record = record

    async def _watch(self) -> None:
        notifier = self._store.notifier
        with notifier.listening(EVERYONE) as changed:
            while self._record.subscriptions:
                changed.clear()
                # The page reports a store that cannot be read.
                with suppress(StoreError):
                    self._revision, summaries = await self._store.read(self._changes)
                    for summary in summaries:
                        self._news.note_change(summary, time.monotonic())
                for message in self._news.take_due(time.monotonic(), notifier.has_listener):
                    for subscription in self._record.subscriptions:
                        self._deliver_soon(subscription, message)
                with suppress(TimeoutError):
                    async with asyncio.timeout(_LOOK_SECONDS if self._news.has_unsent else None):
                        await changed.wait()
        self._watching = None

    def _changes(self, db: ReadTransaction) -> tuple[int, list[Summary]]:
        return db.revision, db.summaries_since(self._revision)

    def _deliver_soon(self, subscription: Subscription, message: PushMessage) -> None:
        key = (subscription.endpoint, message.address)
        self._deliveries = {key: task for key, task in self._deliveries.items() if not task.done()}
        if older := self._deliveries.get(key):
            older.cancel()
        self._deliveries[key] = asyncio.create_task(self._deliver(subscription, message))

    async def _deliver(self, subscription: Subscription, message: PushMessage) -> None:
        for delay in _DELAYS:
            await asyncio.sleep(delay)
            if not self.has(subscription.endpoint):
                return
            try:
                await self._send(subscription, message)
                return
            except PushError as error:
                _log.warning("A push notification was not sent. %s", error)

    async def _send(self, subscription: Subscription, message: PushMessage) -> None:
        # A service that was allowed when the browser subscribed may no longer be.
        subscription.require_known_service(self._environment)
        await import_in_thread(_PROTOCOL)
        from tripod.app.push import protocol

        content = json.dumps(asdict(message)).encode()
        try:
            await asyncio.to_thread(protocol.send, subscription, content, self._record.private_key)
        except SubscriptionEnded:
            await self.unsubscribe(subscription.endpoint)
            raise
