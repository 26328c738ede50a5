"""A ClickHouse cluster on loopback, and what it holds and receives, for fleet.py."""

import http.client
import socket
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import NamedTuple

from timing import FOLDER

LOOPBACK = "127.0.0.1"
SHARDS = 2
LONGEST_LIFE = "30m"
TABLES = ("profiles", "samples", "stacks", "frames")


class Size(NamedTuple):
    rows: int
    bytes: int


def address_at(port: int, database: str) -> str:
    return f"clickhouse://{LOOPBACK}:{port}/{database}"


def ask(port: int, sql: str) -> list[int]:
    """The numbers in the answer."""
    connection = http.client.HTTPConnection(LOOPBACK, port, timeout=300)
    connection.request("POST", "/", sql)
    reply = connection.getresponse()
    answer = reply.read().decode()
    if reply.status != http.HTTPStatus.OK:
        sys.exit(f"{sql}: {answer}")
    return [int(word) for word in answer.split()]


@dataclass(frozen=True)
class Cluster:
    ports: range

    def create(self, cohort: str, database: str) -> None:
        shards = [address_at(port, database) for port in self.ports]
        create = [cohort, "store", "create", "--cluster", "fleet", *shards]
        subprocess.run(create, check=True, stderr=subprocess.DEVNULL)

    def merged_size(self, database: str, table: str) -> Size:
        """On all shards, once OPTIMIZE has done what the merges in the background would do in the end."""
        parts = f"system.parts WHERE active AND database = '{database}' AND table = '{table}_local'"
        sizes = []
        for port in self.ports:
            ask(port, f"OPTIMIZE TABLE {database}.{table}_local FINAL")
            sizes.append(Size(*ask(port, f"SELECT sum(rows), sum(bytes_on_disk) FROM {parts}")))
        return Size(sum(size.rows for size in sizes), sum(size.bytes for size in sizes))


def is_free(port: int) -> bool:
    with socket.socket() as probe, suppress(OSError):
        probe.bind((LOOPBACK, port))
        return True
    return False


def first_of_free_ports(count: int) -> int:
    """Below the ports that the kernel gives to clients."""
    for first in range(24000, 32000, count):
        if all(is_free(port) for port in range(first, first + count)):
            return first
    sys.exit("no free ports")


@contextmanager
def local_cluster(folder: str) -> Iterator[Cluster]:
    port = first_of_free_ports(2 * SHARDS)
    script = FOLDER.parent / "scripts/local-clickhouse"
    command = [str(script), "--shards", str(SHARDS), "--port", str(port), "--for", LONGEST_LIFE, folder]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as servers:
        try:
            if not servers.stdout or not servers.stdout.readline():
                sys.exit("ClickHouse did not start")
            yield Cluster(range(port, port + SHARDS))
        finally:
            servers.terminate()


class Relay:
    """Passes connections on to a server, and counts the bytes that clients send."""

    def __init__(self, server_port: int) -> None:
        self.sent = 0
        self._server_port = server_port
        self._listener = socket.create_server((LOOPBACK, 0))
        self.port: int = self._listener.getsockname()[1]
        threading.Thread(target=self._accept, daemon=True).start()

    def _accept(self) -> None:
        while True:
            client, _ = self._listener.accept()
            server = socket.create_connection((LOOPBACK, self._server_port))
            threading.Thread(target=self._copy, args=(client, server, True), daemon=True).start()
            threading.Thread(target=self._copy, args=(server, client, False), daemon=True).start()

    def _copy(self, source: socket.socket, sink: socket.socket, is_counted: bool) -> None:
        with suppress(OSError):
            while data := source.recv(1 << 16):
                if is_counted:
                    self.sent += len(data)
                sink.sendall(data)
            sink.shutdown(socket.SHUT_WR)
