//! A small source file that asks a compiler whether its code fits an install.
//!
//! The flags do not tell. Zig uses libc++ by default, and a wrapper script can add any option.

use super::flags::STRING_ABI;
use crate::CxxSettings;

const OTHER_LIBRARY: &str = "the standard library is not libstdc++";
const OTHER_ABI: &str = "the layout of standard types differs";

/// Returns the source, which compiles only if the compiler fits.
pub(super) fn source(settings: &CxxSettings) -> String {
    let (date, header) = if settings.standard >= 20 { (202002, "concepts") } else { (201703, "optional") };
    let mut source =
        format!("#if __cplusplus < {date}L\n#error the standard is too old\n#endif\n#include <{header}>\n");
    // Only an install that uses libstdc++ has this setting.
    if let Some(abi) = settings.defines.iter().find_map(|define| define.strip_prefix(STRING_ABI)?.strip_prefix('=')) {
        source += &format!(
            "#ifndef __GLIBCXX__\n#error {OTHER_LIBRARY}\n\
             #elif {STRING_ABI} != {abi} || defined(_GLIBCXX_DEBUG) || defined(_GLIBCXX_PARALLEL)\n#error {OTHER_ABI}\n#endif\n"
        );
    }
    source
}

/// Returns the cause and the fix, given the first error that the compiler printed for the source.
pub(super) fn diagnose(settings: &CxxSettings, said: &str) -> (String, String) {
    if said.contains(OTHER_LIBRARY) {
        let cause = "this compiler uses libc++, as Zig does, but the library was built with libstdc++";
        let help = "compile and link with g++; for an older glibc, build in a container of an older system";
        return (cause.into(), help.into());
    }
    if said.contains(OTHER_ABI) {
        let cause = "this compiler has another C++ string ABI than the library, or libstdc++'s debug mode";
        return (cause.into(), "set CXX to a plain g++ or clang++".into());
    }
    let oldest = match settings.standard {
        _ if settings.is_msvc => "Visual Studio 2022",
        20.. => "g++ 11 or clang++ 14",
        _ => "g++ 9 or clang++ 9",
    };
    let cause = format!("this compiler cannot compile C++{}, which the library's headers need", settings.standard);
    (cause, format!("set CXX to {oldest} or later, and check CXXFLAGS"))
}
