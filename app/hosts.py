"""Patterns for hosts: a name, with a port or for every port. `*.` stands for any subdomain."""

import re
from contextlib import suppress
from ipaddress import ip_address


def split_port(pattern: str) -> tuple[str, int | None]:
    found = re.fullmatch(r"(.*):([0-9]+)", pattern)
    return (found[1].strip("[]"), int(found[2])) if found else (pattern.strip("[]"), None)


def is_loopback(name: str) -> bool:
    with suppress(ValueError):
        address = ip_address(name)
        address = getattr(address, "ipv4_mapped", None) or address
        return address.is_loopback or address.is_unspecified
    return f".{name}".endswith(".localhost")


def matches(pattern: str, name: str, port: int) -> bool:
    wanted, wanted_port = split_port(pattern)
    if wanted_port not in (None, port):
        return False
    if wanted == "*":
        # An address could be this machine's own, or a cloud's metadata service.
        return not (is_loopback(name) or re.fullmatch(r"[0-9.]+|.*:.*", name))
    expression = re.escape(wanted.removeprefix("*.")).replace(r"\*", "[^.]+")
    return bool(re.fullmatch(r"(.+\.)" * wanted.startswith("*.") + expression, name))
