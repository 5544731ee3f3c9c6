"""Once this is imported, Python looks up no name and connects to no address but this machine's.

It cannot see clients that are not written in Python, such as obstore, libpq, curl and Chromium. Give those addresses.
"""

import socket
import sys
from ipaddress import ip_address

# The names and addresses that were asked for, and refused.
refused = []


def _admit(host):
    try:
        is_local = (address := ip_address(host)).is_loopback or address.is_unspecified
    except ValueError:
        is_local = host in (None, "", "localhost")
    if not is_local:
        refused.append(host)
        sys.audit("socket.getaddrinfo", host)
        raise socket.gaierror(socket.EAI_NONAME, "Name not known")


def _guarded_lookup(look_up):
    def guarded(host, *rest, **named):
        _admit(host.decode() if isinstance(host, bytes) else host)
        return look_up(host, *rest, **named)

    return guarded


def _guarded_connect(connect):
    def guarded(self, address):
        if isinstance(address, tuple):
            _admit(address[0])
        return connect(self, address)

    return guarded


for name in ("getaddrinfo", "gethostbyname", "gethostbyname_ex", "gethostbyaddr"):
    setattr(socket, name, _guarded_lookup(getattr(socket, name)))
for name in ("connect", "connect_ex"):
    setattr(socket.socket, name, _guarded_connect(getattr(socket.socket, name)))
# aiohttp uses aiodns where it is installed, as it is beside Scrapy, and that asks name servers by itself.
sys.modules["aiodns"] = None
