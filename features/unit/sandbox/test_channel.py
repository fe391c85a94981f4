"""Tripod gets sockets from inside the sandbox."""

import os
import socket
from contextlib import closing

from tripod.app.sandbox.channel import InnerChannel


class OldLibcSocket(socket.socket):
    """Loses a last part that has no room for its padding, as in conda's Python."""

    def recvmsg(self, size, room):
        return super().recvmsg(size, room - room % 8)


def test_a_socket_arrives_with_an_old_libc_and_a_surplus_descriptor_is_closed():
    ours, theirs = socket.socketpair()
    kept, surplus = socket.socketpair()
    channel = InnerChannel(OldLibcSocket(fileno=ours.detach()))
    with closing(channel), theirs, kept, socket.socket() as sent:
        with surplus:
            socket.send_fds(theirs, [b"."], [sent.fileno(), surplus.fileno()])
        with channel.new_socket() as received:
            assert os.path.sameopenfile(received.fileno(), sent.fileno())
        assert kept.recv(1, socket.MSG_DONTWAIT) == b""
