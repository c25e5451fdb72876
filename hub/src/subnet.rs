//! A network in a setting.

use ipnet::IpNet;
use std::net::IpAddr;
use std::str::FromStr;

/// A network such as `10.0.0.0/8`, or one IP address. It is made by parsing that text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Subnet(IpNet);

/// The text is not a [`Subnet`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("expected an IP address, or a network such as 10.0.0.0/8")]
#[non_exhaustive]
pub struct ParseSubnetError;

impl Subnet {
    pub(crate) fn contains(self, ip: IpAddr) -> bool {
        self.0.contains(&ip)
    }
}

impl FromStr for Subnet {
    type Err = ParseSubnetError;

    fn from_str(text: &str) -> Result<Self, ParseSubnetError> {
        let one_machine = |_| text.parse::<IpAddr>().map(IpNet::from);
        text.parse().or_else(one_machine).map(Self).or(Err(ParseSubnetError))
    }
}
