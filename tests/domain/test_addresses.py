"""Which addresses count as public. Nothing here opens a socket."""

import pytest

from turnkeep.domain.addresses import is_public

NOT_PUBLIC = {
    "this machine": "127.0.0.1 127.255.0.9 0.0.0.0 0.1.2.3 :: ::1",
    "private": "10.0.0.1 172.16.0.1 172.31.255.255 192.168.1.1 fc00::1 fd00:ec2::254 fec0::1",
    "link-local": "169.254.169.254 fe80::1 fe80::1%eth0",
    "carrier NAT": "100.64.0.1 100.127.255.255",
    "cloud hosts": "168.63.129.16 192.0.0.192 100.100.100.200",
    "multicast and broadcast": "224.0.0.1 239.255.255.250 255.255.255.255 ff02::1 ff0e::1",
    "reserved": "240.0.0.1 198.18.0.1 192.0.2.1 203.0.113.1 2001:db8::1 3fff::1 100::1",
    "IPv4 inside IPv6": "::ffff:127.0.0.1 ::ffff:a00:1 ::127.0.0.1 ::ffff:0:10.0.0.1",
    "NAT64": "64:ff9b::7f00:1 64:ff9b::169.254.169.254 64:ff9b::224.0.0.1 64:ff9b:1::808:808",
    "tunnels": "2002:7f00:1:: 2002:808:808:: 192.88.99.1 2001:0:4136:e378:8000:63bf:3fff:fdd2",
    "odd spellings": "2130706433 127.1 0x7f.0.0.1 0177.0.0.1 010.8.8.8 8.8.8.8. １.１.１.１ localhost",
}


@pytest.mark.parametrize("kind", NOT_PUBLIC)
def test_an_address_is_not_public(kind):
    assert [address for address in NOT_PUBLIC[kind].split() if is_public(address)] == []


def test_ordinary_addresses_are_public_also_through_nat64():
    addresses = [
        "8.8.8.8",
        "172.32.0.1",
        "100.128.0.1",
        "2606:4700::1111",
        "2001:4860::1",
        "64:ff9b::808:808",
    ]
    assert [address for address in addresses if not is_public(address)] == []
