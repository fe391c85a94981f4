"""Runs uvicorn inside Tripod's own event loop."""

from collections.abc import Iterator
from contextlib import contextmanager

import uvicorn
from starlette.types import ASGIApp


class EmbeddedServer(uvicorn.Server):
    def __init__(self, app: ASGIApp, *, has_sockets: bool = False) -> None:
        # No access log: the first address holds the token. A stalled reader would hang a graceful exit.
        options = uvicorn.Config(
            app,
            lifespan="off",
            ws="wsproto" if has_sockets else "none",
            ws_per_message_deflate=False,
            log_level="warning",
            access_log=False,
            proxy_headers=False,
            timeout_graceful_shutdown=1,
        )
        super().__init__(options)

    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """uvicorn would raise the signal again on its way out, before the agents have been ended."""
        yield
