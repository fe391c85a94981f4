"""An HTTP proxy that, like a company's, reaches one server and nothing else on this machine."""

import selectors
import socket
import socketserver
import threading
from contextlib import contextmanager, suppress
from urllib.parse import urlsplit


class _Relay(socketserver.BaseRequestHandler):
    def handle(self):
        client, allowed = self.request, self.server.allowed
        start = client.recv(2**16)
        method, target, *_ = (*start.decode(errors="replace").split(), "", "")
        if target.removeprefix("http://").partition("/")[0] != allowed.netloc:
            self.server.refused.append(target)
            client.sendall(b"HTTP/1.1 502 Bad Gateway\r\nConnection: close\r\n\r\n")
            return
        with suppress(OSError), socket.create_connection((allowed.hostname, allowed.port)) as upstream:
            client.sendall(b"HTTP/1.1 200 OK\r\n\r\n") if method == "CONNECT" else upstream.sendall(start)
            _copy_both_ways(client, upstream)


def _copy_both_ways(one, other):
    with selectors.DefaultSelector() as selector:
        selector.register(one, selectors.EVENT_READ, other)
        selector.register(other, selectors.EVENT_READ, one)
        while True:
            for ready, _ in selector.select():
                if not (data := ready.fileobj.recv(2**16)):
                    return
                ready.data.sendall(data)


@contextmanager
def proxy_to(address):
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), _Relay) as proxy:
        proxy.daemon_threads = True
        proxy.allowed, proxy.refused = urlsplit(address), []
        proxy.address = f"http://127.0.0.1:{proxy.server_address[1]}"
        threading.Thread(target=proxy.serve_forever, args=(0.02,), daemon=True).start()
        yield proxy
        proxy.shutdown()
