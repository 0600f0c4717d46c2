//! Reads the fixed fields with which each kind of layer begins.

use anyhow::{Context, Result};
use bytemuck::{Pod, pod_read_unaligned};

/// Takes a header off the front of a layer's bytes.
pub(super) fn take_header<T: Pod>(bytes: &mut &[u8]) -> Result<T> {
    bytes.split_off(..size_of::<T>()).map(pod_read_unaligned).context("it is cut short")
}
