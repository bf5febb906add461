"""Which addresses a task may reach by way of the host."""

import ipaddress

_METADATA = ("fd00:ec2::254", "100.100.100.200")  # Those that are not link-local.


def is_elsewhere(address: str) -> bool:
    """Whether an address is away from this machine and its cloud's metadata service."""
    ip = ipaddress.ip_address(address.partition("%")[0])
    ip = getattr(ip, "ipv4_mapped", None) or ip
    return not (ip.is_loopback or ip.is_link_local or ip.is_unspecified or str(ip) in _METADATA)
