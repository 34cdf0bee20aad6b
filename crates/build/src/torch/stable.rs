//! Decides which releases a program on libtorch's stable ABI runs on, and whether an install is one of them.

use super::{Backend, Install, Recipe, Record};
use crate::{Env, Error, Format, Result, Version};
use std::path::PathBuf;
use tensorlink_locate::vars;

/// The first release whose dispatcher can be called through the stable ABI with lists, strings and devices.
const FIRST: Version = Version::new(2, 10, 0);
/// The greatest second number that [`oldest_release`] accepts. A greater one is taken for a typing error.
pub const LAST_MINOR: u32 = 99;

/// MSVC's names of the functions that every release has. With these as its anchors, a program starts on any of them.
const ANCHORS_ON_WINDOWS: [&str; 4] = [
    "?sin@cpu@at@@YA?AVTensor@2@AEBV32@@Z",
    "?sin@cuda@at@@YA?AVTensor@2@AEBV32@@Z",
    "?device_count@cuda@c10@@YACXZ",
    "?torchCheckFail@detail@c10@@YAXPEBD0I0@Z",
];

/// Returns the oldest release that the program must run on: that of `TENSORLINK_OLDEST_TORCH`, or else 2.10.
/// Its third number is always 0. Fails if the setting names no release from 2.10 on.
pub fn oldest_release(env: &Env) -> Result<Version> {
    let Some(text) = env.text(vars::OLDEST_TORCH)? else { return Ok(FIRST) };
    let is_plain = text.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.');
    match Version::parse(&text).filter(|_| is_plain).map(Version::series) {
        Some((major, minor)) if major == FIRST.major && (FIRST.minor..=LAST_MINOR).contains(&minor) => {
            Ok(Version::new(major, minor, 0))
        }
        _ => Err(Error::new(format_args!("{} names no release that has the stable ABI", vars::OLDEST_TORCH))
            .with("from", env.quote(vars::OLDEST_TORCH))
            .help("write 2.10 or a later release, such as 2.13, or unset it for 2.10")),
    }
}

/// Fails unless a program on the stable ABI of `oldest` can be linked with this install.
pub(super) fn check(env: &Env, install: &Install, oldest: Version) -> Result<()> {
    if install.version < oldest {
        let (major, minor) = oldest.series();
        let setting = env.is_set(vars::OLDEST_TORCH).then(|| env.quote(vars::OLDEST_TORCH));
        return Err(Error::new(format_args!("the feature `stable` needs libtorch {major}.{minor} or later"))
            .with("found", install)
            .with_each("from", setting)
            .help("set LIBTORCH to a newer one"));
    }
    if install.is_static {
        return Err(Error::new("the feature `stable` needs a shared libtorch")
            .with("found", format_args!("the archives in {install}"))
            .help("use a shared build, or the feature `torch` alone, since a static program has one release anyway"));
    }
    Ok(())
}

impl Recipe {
    /// Works like [`record`](Self::record), for a program without the shim that runs on `oldest` and every later release.
    pub fn stable_record(&self, oldest: Version) -> Record {
        let mut record = Record { oldest: Some(oldest), ..self.record() };
        if self.backends.contains(&Backend::Cuda) && self.install.format == Format::Elf {
            let others: Vec<_> = nvrtc_of_any_wheel().filter(|path| !record.opens.contains(path)).collect();
            record.opens.extend(others);
        }
        record
    }
}

/// Returns the files of NVRTC that the loader would miss in a wheel for CUDA 12 or 13, as paths from libtorch's folder.
/// Their names have the release of CUDA, so those of the build's install do not serve another.
fn nvrtc_of_any_wheel() -> impl Iterator<Item = PathBuf> {
    let of_12 = (6..=9).map(|minor| format!("cuda_nvrtc/lib/libnvrtc-builtins.so.12.{minor}"));
    let of_13 = (0..=9).map(|minor| format!("cu13/lib/libnvrtc-builtins.so.13.{minor}"));
    let files = of_12.chain(["cuda_nvrtc/lib/libnvrtc.so.12".to_owned()]).chain(of_13);
    files.map(|file| format!("../../nvidia/{file}").into())
}

/// Returns the anchors to prefer on every system, given those of Linux and macOS.
pub(super) fn anchors(lasting: &[&str]) -> Vec<String> {
    lasting.iter().chain(&ANCHORS_ON_WINDOWS).map(|name| name.to_string()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_setting_names_a_series_from_2_10_on() {
        let read = |text: &str| oldest_release(&Env::from_iter([(vars::OLDEST_TORCH, text)]));
        for (text, minor) in [("", 10), ("2.13", 13), (" 2.13.1\r", 13), ("\"2.11\"", 11)] {
            assert_eq!(read(text).unwrap(), Version::new(2, minor, 0), "{text:?}");
        }
        for text in ["2.1", "2.9", "2", "13", "2,13", ">=2.13", "2.13,2.10", "2.130", "1.13"] {
            assert!(read(text).unwrap_err().to_string().contains("write 2.10 or a later release"), "{text:?}");
        }
    }
}
