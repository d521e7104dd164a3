//! Which addresses are on the open internet.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

/// Each network, and the length of its prefix.
const CLOSED: [([u8; 4], u32); 14] = [
    ([0, 0, 0, 0], 8),
    ([10, 0, 0, 0], 8),
    ([100, 64, 0, 0], 10),
    ([127, 0, 0, 0], 8),
    // Azure's hosts answer here, outside any reserved range.
    ([168, 63, 129, 16], 32),
    ([169, 254, 0, 0], 16),
    ([172, 16, 0, 0], 12),
    ([192, 0, 0, 0], 24),
    ([192, 0, 2, 0], 24),
    ([192, 168, 0, 0], 16),
    ([198, 18, 0, 0], 15),
    ([198, 51, 100, 0], 24),
    ([203, 0, 113, 0], 24),
    ([224, 0, 0, 0], 3),
];

/// VPNs such as Clash, Surge and sing-box answer every look-up from 198.18.0.0/15, and find the real address themselves.
pub fn is_stand_in(address: IpAddr) -> bool {
    matches!(address.to_canonical(), IpAddr::V4(address) if matches!(address.octets(), [198, 18 | 19, ..]))
}

pub fn is_public(address: IpAddr) -> bool {
    match address.to_canonical() {
        IpAddr::V4(address) => {
            let is_in = |(network, prefix): &([u8; 4], u32)| {
                (address.to_bits() ^ u32::from_be_bytes(*network)) >> (32 - prefix) == 0
            };
            !CLOSED.iter().any(is_in)
        }
        IpAddr::V6(address) => is_public_v6(address),
    }
}

/// NAT64 and 6to4 addresses lead to the IPv4 address inside them.
fn is_public_v6(address: Ipv6Addr) -> bool {
    let inner = |high: u16, low: u16| is_public(Ipv4Addr::from_bits(u32::from(high) << 16 | u32::from(low)).into());
    match address.segments() {
        [0x64, 0xff9b, 0, 0, 0, 0, high, low] | [0x2002, high, low, ..] => inner(high, low),
        [0x2001, second, ..] if second < 0x200 || second == 0xdb8 => false,
        [first, ..] => first >> 13 == 1,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_open_internet_is_public() {
        let closed = "0.0.0.0 10.11.99.1 100.100.1.1 127.0.0.2 169.254.169.254 172.31.255.255 192.168.1.1 224.0.0.1 \
                      255.255.255.255 :: ::1 ::127.0.0.1 ::ffff:127.0.0.1 64:ff9b::a00:1 2002:c0a8:101:: 2001::1 fd00::1 \
                      fe80::1 ff02::1";
        let open = "1.1.1.1 100.128.0.1 172.32.0.1 223.255.255.1 ::ffff:1.1.1.1 64:ff9b::101:101 2606:4700::1";
        for (addresses, expected) in [(closed, false), (open, true)] {
            for address in addresses.split_whitespace() {
                assert_eq!(is_public(address.parse().unwrap()), expected, "{address}");
            }
        }
    }
}
