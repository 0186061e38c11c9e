"""A bad network on loopback, between robots and a service."""

import queue
import random
import socket
import threading
import time
from contextlib import contextmanager, suppress

PACKET_BYTES = 8192


class Relay:
    """Robots connect to `stream`. Its attributes may be changed at any time, and apply in each direction."""

    def __init__(self, target, delay_s=0.0, jitter_s=0.0, bits_per_s=float("inf")):
        self.delay_s, self.jitter_s, self.bits_per_s = delay_s, jitter_s, bits_per_s
        self.target = target
        """The service's stream. With None, every connection is closed at once."""
        self._open = {"up": threading.Event(), "down": threading.Event()}
        self._release()
        self._connections = []
        self._listener = socket.create_server(("127.0.0.1", 0))
        self._listener.settimeout(0.1)
        self.stream = f"tcp://127.0.0.1:{self._listener.getsockname()[1]}"
        self._closing = False
        self._acceptor = threading.Thread(target=self._accept, daemon=True)

    def __enter__(self):
        self._acceptor.start()
        return self

    def __exit__(self, *exception):
        self._closing = True
        self._acceptor.join()
        self._listener.close()
        self._break()
        self._release()

    @contextmanager
    def held(self, *directions):
        """Nothing passes and nothing is closed; afterwards it all arrives at once."""
        for direction in directions or self._open:
            self._open[direction].clear()
        try:
            yield
        finally:
            self._release()

    @contextmanager
    def cut(self):
        """Connections are closed, and what was on its way is lost."""
        target, self.target = self.target, None
        self._break()
        try:
            yield
        finally:
            self.target = target

    def _release(self):
        for gate in self._open.values():
            gate.set()

    def _break(self):
        while self._connections:
            _hang_up(self._connections.pop())

    def _accept(self):
        while not self._closing:
            with suppress(TimeoutError):
                self._join(self._listener.accept()[0])

    def _join(self, robot):
        service, target = socket.socket(), self.target
        if target is None or service.connect_ex(("127.0.0.1", int(target.rpartition(":")[2]))):
            robot.close()
            service.close()
            return
        self._connections += robot, service
        for source, sink, direction in (robot, service, "up"), (service, robot, "down"):
            sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            packets = queue.SimpleQueue()
            threading.Thread(target=self._read, args=(source, packets), daemon=True).start()
            threading.Thread(target=self._write, args=(sink, packets, direction), daemon=True).start()

    def _read(self, source, packets):
        free_s, dice = 0.0, random.Random(0)
        with suppress(OSError):
            while data := source.recv(PACKET_BYTES if self.bits_per_s < 1e9 else 2**20):
                free_s = max(free_s, time.monotonic()) + 8 * len(data) / self.bits_per_s
                packets.put((free_s + self.delay_s + dice.uniform(0, self.jitter_s), data))
        packets.put((0.0, b""))

    def _write(self, sink, packets, direction):
        with suppress(OSError):
            while True:
                due_s, data = packets.get()
                time.sleep(max(due_s - time.monotonic(), 0))
                self._open[direction].wait()
                if not data:
                    break
                sink.sendall(data)
        _hang_up(sink)


def _hang_up(connection):
    with suppress(OSError):
        connection.shutdown(socket.SHUT_RDWR)
    connection.close()
