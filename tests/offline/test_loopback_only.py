"""`AI_NUMERICHOST` asks no name server, so nothing leaves this machine even if the guard is broken."""

import subprocess
import sys

import loopback_only

LOOK_UP = """
import socket, sys
try:
    socket.getaddrinfo("shop.example", 80, flags=socket.AI_NUMERICHOST)
except socket.gaierror:
    assert sys.modules["loopback_only"].refused[-1] == "shop.example"
assert sys.modules["aiodns"] is None
"""


def test_no_test_looks_up_a_name():
    exec(LOOK_UP)
    assert loopback_only.refused[-1] == "shop.example"


def test_nor_does_a_process_that_it_starts():
    subprocess.run([sys.executable, "-c", LOOK_UP], check=True)
