//! Writes text stubs (`.tbd`), which the linkers for macOS take in place of a dylib.

use crate::{Arch, Result};
use tensorlink_inspect::SharedObject;

/// Returns a stub with the versions of `real`, another install name, and the symbols that pass `is_offered`.
pub(super) fn render(real: &SharedObject, install_name: &str, is_offered: impl Fn(&[u8]) -> bool) -> Result<String> {
    let mut lists = [("symbols", Vec::new()), ("weak-symbols", Vec::new()), ("thread-local-symbols", Vec::new())];
    real.find_export(|export| {
        let name = str::from_utf8(export.name).ok().filter(|name| !name.contains(char::is_control))?;
        is_offered(export.name).then_some(())?;
        lists[if export.thread_local { 2 } else { usize::from(export.weak) }].1.push(quoted(&format!("_{name}")));
        None::<()>
    })?;
    let target = if Some(real.arch()) == Arch::from_triple("aarch64") { "arm64-macos" } else { "x86_64-macos" };
    let [current, compatibility] = real.dylib_versions();
    let mut text = format!(
        "--- !tapi-tbd\ntbd-version: 4\ntargets: [ {target} ]\ninstall-name: {}\ncurrent-version: {current}\n\
         compatibility-version: {compatibility}\nexports:\n  - targets: [ {target} ]\n",
        quoted(install_name)
    );
    for (key, names) in lists.iter().filter(|(_, names)| !names.is_empty()) {
        text += &format!("    {key}: [ {} ]\n", names.join(",\n      "));
    }
    Ok(text + "...\n")
}

fn quoted(text: &str) -> String {
    format!("'{}'", text.replace('\'', "''"))
}
