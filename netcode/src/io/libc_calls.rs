//! Calls of the C library that no crate wraps soundly. The library has no other `unsafe`.

#![allow(unsafe_code)]

#[cfg(target_os = "linux")]
use std::net::{IpAddr, SocketAddr};

/// `sendmmsg`, for up to `N` datagrams, each with its destination and perhaps its source address.
/// Returns how many the system took, which are the first ones.
#[cfg(target_os = "linux")]
pub(super) fn send_many<'a, const N: usize>(
    socket: &impl std::os::fd::AsRawFd,
    datagrams: impl Iterator<Item = (SocketAddr, Option<IpAddr>, &'a [u8])>,
) -> usize {
    use libc::{cmsghdr, in_pktinfo, in6_pktinfo, iovec, mmsghdr, sockaddr_in, sockaddr_in6};

    #[repr(C)]
    union Family<V4: Copy, V6: Copy> {
        v4: V4,
        v6: V6,
    }
    /// What one header points to. `control` and `source` make a control message.
    #[repr(C)]
    struct Parts {
        control: cmsghdr,
        source: Family<in_pktinfo, in6_pktinfo>,
        to: Family<sockaddr_in, sockaddr_in6>,
        contents: iovec,
    }
    const SOURCE_AT: usize = std::mem::offset_of!(Parts, source);
    // The kernel looks for a control message's data at the next whole word.
    const _: () = assert!(SOURCE_AT == size_of::<cmsghdr>().next_multiple_of(size_of::<usize>()));

    // SAFETY: both are plain C structs, valid as zeroes.
    let (mut parts, mut headers): ([Parts; N], [mmsghdr; N]) = unsafe { std::mem::zeroed() };
    let mut count = 0;
    for ((part, mmsghdr { msg_hdr: header, .. }), (to, from, contents)) in
        parts.iter_mut().zip(&mut headers).zip(datagrams)
    {
        let v4 = |ip: std::net::Ipv4Addr| libc::in_addr { s_addr: ip.to_bits().to_be() };
        let v6 = |ip: std::net::Ipv6Addr| libc::in6_addr { s6_addr: ip.octets() };
        match to {
            SocketAddr::V4(to) => {
                let (sin_family, sin_port, sin_addr) =
                    (libc::AF_INET as _, to.port().to_be(), v4(*to.ip()));
                part.to.v4 = sockaddr_in { sin_family, sin_port, sin_addr, sin_zero: [0; 8] };
            }
            SocketAddr::V6(to) => {
                let (sin6_family, sin6_port) = (libc::AF_INET6 as _, to.port().to_be());
                let (sin6_addr, sin6_scope_id) = (v6(*to.ip()), to.scope_id());
                part.to.v6 = sockaddr_in6 {
                    sin6_family,
                    sin6_port,
                    sin6_flowinfo: 0,
                    sin6_addr,
                    sin6_scope_id,
                };
            }
        }
        let control = from.map(|from| match from {
            IpAddr::V4(ip) => {
                part.source.v4 =
                    in_pktinfo { ipi_ifindex: 0, ipi_spec_dst: v4(ip), ipi_addr: v4(0.into()) };
                (libc::IPPROTO_IP, libc::IP_PKTINFO, size_of::<in_pktinfo>())
            }
            IpAddr::V6(ip) => {
                part.source.v6 = in6_pktinfo { ipi6_addr: v6(ip), ipi6_ifindex: 0 };
                (libc::IPPROTO_IPV6, libc::IPV6_PKTINFO, size_of::<in6_pktinfo>())
            }
        });
        if let Some((level, kind, bytes)) = control {
            (part.control.cmsg_level, part.control.cmsg_type) = (level, kind);
            (part.control.cmsg_len, header.msg_controllen) =
                ((SOURCE_AT + bytes) as _, (SOURCE_AT + bytes) as _);
        }
        part.contents =
            iovec { iov_base: contents.as_ptr().cast_mut().cast(), iov_len: contents.len() };
        header.msg_namelen = size_of_val(&part.to) as _;
        let start = std::ptr::from_mut(part);
        let field = |offset| start.wrapping_byte_add(offset).cast::<libc::c_void>();
        (header.msg_control, header.msg_name) = (field(0), field(std::mem::offset_of!(Parts, to)));
        (header.msg_iov, header.msg_iovlen) =
            (field(std::mem::offset_of!(Parts, contents)).cast(), 1);
        count += 1;
    }
    // SAFETY: the first `count` headers point, with true lengths, into `parts` and the datagrams,
    // which outlive the call. The kernel writes only to the headers.
    let sent = unsafe { libc::sendmmsg(socket.as_raw_fd(), headers.as_mut_ptr(), count, 0) };
    sent.try_into().unwrap_or(0)
}

#[cfg(feature = "signals")]
pub(super) fn is_hangup_ignored() -> bool {
    // SAFETY: `sigaction` is a plain C struct, valid as zeroes. With no new action, the call only
    // writes the present one into it.
    unsafe {
        let mut present: libc::sigaction = std::mem::zeroed();
        libc::sigaction(libc::SIGHUP, std::ptr::null(), &mut present) == 0
            && present.sa_sigaction == libc::SIG_IGN
    }
}

/// glibc keeps freed memory for as long as anything above it on the heap is in use.
#[cfg(all(feature = "runtime", target_os = "linux", target_env = "gnu"))]
pub(crate) fn return_freed_memory() {
    // SAFETY: it takes no pointer, and locks the allocator itself.
    unsafe { libc::malloc_trim(0) };
}
