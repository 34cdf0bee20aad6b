//! Deals with the flags in `CXXFLAGS` that would make code unfit for the library that it is compiled against.

use crate::{CxxSettings, Error, Result};

pub(super) const STRING_ABI: &str = "_GLIBCXX_USE_CXX11_ABI";

/// A flag that changes the C++ ABI or standard.
pub(super) struct Conflict {
    pub flag: String,
    /// The flags that undo it when they come after it, or `None` if there are none.
    pub cure: Option<Vec<String>>,
    /// Whether code is sure to be unfit with it. A newer standard is only untested.
    pub is_harmful: bool,
}

/// Returns the conflicts among a compiler's arguments. The `cc` crate puts the user's flags after all others.
pub(super) fn conflicts(tool: &cc::Tool, settings: &CxxSettings) -> Vec<Conflict> {
    let words = tool.args().iter().map(|word| word.to_string_lossy()).collect::<Vec<_>>().join("\n");
    let words = words.replace("\n-D\n", "\n-D").replace("\n-U\n", "\n-U");
    let string_abi = settings.defines.iter().find(|define| define.starts_with(STRING_ABI));
    let standard = format!("-std{}c++{}", if settings.is_msvc { ':' } else { '=' }, settings.standard);
    let conflict = |flag: &str| {
        // MSVC takes its options with a slash too.
        let plain =
            flag.strip_prefix('/').filter(|_| settings.is_msvc).map_or(flag.to_owned(), |rest| format!("-{rest}"));
        let (name, value) = plain.split_once(['=', ':']).unwrap_or((&plain, "1"));
        let cure: Option<&[&str]> = match name {
            "-std" | "--std" | "-ansi" if plain != standard => Some(&[&standard]),
            "-D_GLIBCXX_USE_CXX11_ABI" if string_abi? != &format!("{STRING_ABI}={value}") => {
                Some(&[&format!("-U{STRING_ABI}"), &format!("-D{}", string_abi?)])
            }
            "-U_GLIBCXX_USE_CXX11_ABI" => Some(&[&format!("-D{}", string_abi?)]),
            "-D_GLIBCXX_DEBUG" => Some(&["-U_GLIBCXX_DEBUG"]),
            "-D_GLIBCXX_PARALLEL" => Some(&["-U_GLIBCXX_PARALLEL"]),
            "-fno-rtti" => Some(&["-frtti"]),
            "-fno-exceptions" => Some(&["-fexceptions"]),
            "-fshort-enums" => Some(&["-fno-short-enums"]),
            "-GR-" => Some(&["-GR"]),
            "-stdlib" if value == "libc++" && string_abi.is_some() => None,
            "-D_ITERATOR_DEBUG_LEVEL" if value != "0" => None,
            "-fpack-struct" | "-m32" | "-mx32" | "-MDd" | "-MTd" | "-Zp" | "-Zp1" | "-Zp2" | "-Zp4" => None,
            _ => return None,
        };
        Some(Conflict {
            flag: flag.to_owned(),
            is_harmful: !name.ends_with("-std") || is_older(value, settings.standard),
            cure: cure.map(|cure| cure.iter().map(|flag| flag.to_string()).collect()),
        })
    };
    // The preprocessor gets the options of `-Wp` after all others, so nothing can undo those.
    let passed_on = words.lines().filter_map(|word| word.strip_prefix("-Wp,")).flat_map(|list| list.split(','));
    let passed_on = passed_on.filter_map(conflict).map(|conflict| Conflict { cure: None, ..conflict });
    words.lines().filter_map(conflict).chain(passed_on).collect()
}

/// Returns the first of a compiler's arguments that changes the layout of types and still lets the code link.
pub(super) fn changed_layout(tool: &cc::Tool, settings: &CxxSettings) -> Option<String> {
    let is_silent = |flag: &String| {
        ["-D_GLIBCXX_DEBUG", "-D_GLIBCXX_PARALLEL", "-fshort-enums"].iter().any(|start| flag.starts_with(start))
    };
    conflicts(tool, settings).into_iter().map(|conflict| conflict.flag).find(is_silent)
}

/// Returns whether a standard such as `gnu++17` or `c++1z` is older than C++17 or C++20.
fn is_older(name: &str, standard: u32) -> bool {
    let year = name.rsplit('+').next().unwrap_or_default();
    !(year.starts_with('2') || year == "latest" || (standard <= 17 && matches!(year, "17" | "1z")))
}

/// Returns the flags that undo every conflict. Fails, naming the flag, if one cannot be undone.
pub(super) fn cures(conflicts: &[Conflict], subject: &str) -> Result<Vec<String>> {
    let cure = |Conflict { flag, cure, .. }: &Conflict| {
        cure.clone().ok_or_else(|| {
            Error::new(format_args!("the C++ flag {flag} changes the ABI, so that the code would not fit the library"))
                .with("library", subject)
                .help("take that flag out of CXXFLAGS, CXX and their forms for one target")
        })
    };
    Ok(conflicts.iter().map(cure).collect::<Result<Vec<_>>>()?.concat())
}
