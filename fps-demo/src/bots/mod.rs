//! Players that the computer drives.
