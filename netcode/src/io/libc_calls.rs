//! Two calls of the C library that no crate wraps safely. The project has no other `unsafe`.

#![expect(unsafe_code)]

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
