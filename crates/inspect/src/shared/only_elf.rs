//! Takes the place of `two_level.rs` on Linux without the feature `cross`, and refuses every PE and Mach-O file.

use super::dynamic::{Dynamic, Result};
use super::{Export, Import};
use crate::{Arch, Format};
use std::ops::Range;

fn refuse<T>(format: Format) -> Result<T> {
    Err(format!("it is for {format}, and is read on Linux only with the feature `cross`").into())
}

pub(super) fn slice(_: &[u8], _: Option<Arch>) -> Result<Range<usize>> {
    refuse(Format::MachO)
}

pub(super) fn is_32_bit(_: &[u8]) -> bool {
    false
}

pub(super) fn read(format: Format, _: &[u8]) -> Result<(Arch, Dynamic)> {
    refuse(format)
}

#[derive(Debug, Clone)]
pub(super) enum Exports {}

impl Exports {
    pub fn read(format: Format, _: &[u8]) -> Result<Self> {
        refuse(format)
    }

    pub fn iter(&self) -> std::iter::Empty<Export<'_>> {
        match *self {}
    }

    pub fn contains(&self, _: &[u8]) -> bool {
        match *self {}
    }
}

pub(super) fn imports(format: Format, _: &[u8]) -> Result<Vec<Import<'_>>> {
    refuse(format)
}

pub(super) fn returned_string<'a>(format: Format, _: Arch, _: &'a [u8], _: &[u8]) -> Result<Option<&'a [u8]>> {
    refuse(format)
}

pub(super) fn sections<'a>(format: Format, _: &'a [u8], _: &[&str]) -> Result<Vec<&'a [u8]>> {
    refuse(format)
}
