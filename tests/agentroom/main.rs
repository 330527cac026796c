//! Tests through a real mount and the real binary.

mod support;
