//! Allow and deny lists.
