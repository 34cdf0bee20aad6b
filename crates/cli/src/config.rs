//! Reads cargo's configuration.

use crate::Error;
use cargo_config2::Config;
use std::ffi::OsString;

pub fn unreadable(error: cargo_config2::Error) -> Error {
    let reasons = std::iter::successors(std::error::Error::source(&error), |error| error.source());
    Error::new("cannot read cargo's configuration")
        .with("reason", &error)
        .with_each("reason", reasons)
        .help("mend .cargo/config.toml, and check that `cargo --version` works")
}

/// Returns the variables of `[env]` that cargo would set: the forced ones, and those that this process does not have.
pub fn applied_env(config: &Config) -> Vec<(String, OsString)> {
    let is_valid = |name: &str, value: &OsString| {
        !name.is_empty() && !name.contains(['=', '\0']) && !value.as_encoded_bytes().contains(&0)
    };
    let entries = config
        .env
        .iter()
        .filter(|(name, entry)| is_valid(name, &entry.value) && (entry.force || std::env::var_os(name).is_none()));
    entries.map(|(name, entry)| (name.clone(), entry.value.clone())).collect()
}
