//! Typed messages and requests.
