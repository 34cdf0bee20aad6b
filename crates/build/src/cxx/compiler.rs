//! Builds command lines for a C++ compiler, with the options of gcc and clang or with those of MSVC.

use crate::{CxxSettings, Error, Result};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

impl CxxSettings {
    /// Sets up `build` for C++ that includes the install's headers.
    ///
    /// If `CXXFLAGS` has a flag that changes the layout of types, the compiler then stops and names it. Such code would
    /// link, and would read the library's objects wrongly. If the install needs another kind of compiler than `build`
    /// has, this sets that [`compiler`](Self::compiler).
    pub fn configure<'a>(&self, build: &'a mut cc::Build) -> &'a mut cc::Build {
        if let Some(flag) = tool_of(build).and_then(|tool| super::flags::changed_layout(&tool, self)) {
            // The message poses as the name of a header, because this function cannot return an error.
            build
                .flag("-include")
                .flag(format!("take {flag} out of CXXFLAGS, since it does not fit the library's types"));
        }
        // Marked as system headers, the install's headers raise no warnings in the caller's build.
        if self.is_msvc {
            return self.configure_with("-external:I", build.flag("-external:W0"));
        }
        self.configure_with("-isystem", build)
    }

    pub(super) fn configure_with<'a>(&self, include_flag: &str, build: &'a mut cc::Build) -> &'a mut cc::Build {
        build.cpp(true).std(&format!("c++{}", self.standard));
        if let Some(compiler) = self.other_compiler(build) {
            build.compiler(compiler);
        }
        if self.is_msvc {
            // Large C++ libraries are built with these options. Without -EHsc, exceptions do not run destructors.
            build.flags(["-EHsc", "-bigobj", "-permissive-", "-utf-8", "-Zc:__cplusplus"]);
        }
        // Naming /usr/include would move it ahead of the C++ library's own headers.
        for dir in self.include_dirs.iter().filter(|dir| *dir != Path::new("/usr/include")) {
            build.flag(include_flag).flag(dir);
        }
        for define in &self.defines {
            build.flag(format!("-D{define}"));
        }
        build
    }

    /// Returns the compiler that the install needs, if that of `build` is of another kind.
    fn other_compiler(&self, build: &cc::Build) -> Option<&str> {
        let needed = self.compiler.as_deref()?;
        (tool_of(build)?.is_like_clang() != (needed == "clang++")).then_some(needed)
    }

    /// Adds to an error that no compiler could be started which compiler the install needs.
    pub(super) fn explain_missing(&self, error: Error) -> Error {
        let Some(needed) = &self.compiler else { return error };
        Error::new(format_args!("this library needs {needed}, which could not be started"))
            .with_each("reason", error.evidence().map(|(_, text)| text))
            .with(
                "needed",
                "because that kind of compiler built it, and g++ and clang++ pass small arguments differently",
            )
            .help(format_args!("install {needed}, or name your copy of it in CXX"))
    }
}

/// Returns the C++ compiler that `build` would run, and prints nothing for cargo.
fn tool_of(build: &cc::Build) -> Option<cc::Tool> {
    build.clone().cpp(true).cargo_metadata(false).cargo_warnings(false).try_get_compiler().ok()
}

/// Returns the arguments that make a compiler read these files as one translation unit.
pub(super) fn sources(tool: &cc::Tool, files: &[PathBuf]) -> Vec<OsString> {
    let Some((last, others)) = files.split_last() else { return Vec::new() };
    // To MSVC and clang-cl, a path that starts with a slash would be an option.
    let (include, source) = if tool.is_like_msvc() { ("-FI", "-Tp") } else { ("-include", "") };
    others.iter().flat_map(|file| [include.into(), file.into()]).chain([joined(source, last)]).collect()
}

/// Returns the arguments that make a compiler write an object file.
pub(super) fn object(tool: &cc::Tool, file: &Path) -> [OsString; 2] {
    ["-c".into(), joined(if tool.is_like_msvc() { "-Fo" } else { "-o" }, file)]
}

/// Returns the line that states a compiler's version. MSVC has no option for it, but prints it first on standard error.
pub(super) fn version(tool: &cc::Tool) -> Result<String> {
    let output = run(Command::new(tool.path()).arg("--version"))?;
    let is_cl = tool.is_like_msvc() && !output.status.success();
    let said = String::from_utf8_lossy(if is_cl { &output.stderr } else { &output.stdout });
    Ok(said.lines().next().unwrap_or_default().to_owned())
}

fn joined(option: &str, path: &Path) -> OsString {
    OsString::from_iter([option.as_ref(), path.as_os_str()])
}

/// Returns a command as text without its environment, which changes from build to build and may hold secrets.
pub(super) fn command_line(command: &Command) -> String {
    let words = [command.get_program()].into_iter().chain(command.get_args());
    words.map(|word| format!("{word:?}")).collect::<Vec<_>>().join(" ")
}

pub(super) fn run(command: &mut Command) -> Result<Output> {
    command.output().map_err(|error| no_compiler(&format_args!("{}: {error}", command.get_program().display())))
}

pub(super) fn no_compiler(reason: &dyn std::fmt::Display) -> Error {
    Error::new("no C++ compiler could be started")
        .with("reason", reason)
        .help("install one (g++, Xcode's command-line tools or Visual Studio's C++ tools), or name it in CXX")
}

/// Fails, naming the disks, if a compiler that writes into `dir` said that it ran out of room.
pub(super) fn check_room(output: &Output, dir: &Path) -> Result<()> {
    let said = String::from_utf8_lossy(&output.stderr);
    let is_full = |line: &&str| ["No space left on device", "quota exceeded"].iter().any(|words| line.contains(words));
    said.lines().find(is_full).map_or(Ok(()), |line| {
        Err(Error::new("a disk is full, so the C++ compiler could not write its files")
            .with("it said", line)
            .with("writes", format_args!("to {} and {}", dir.display(), std::env::temp_dir().display()))
            .help("make room there, or move them with CARGO_TARGET_DIR and TMPDIR"))
    })
}

pub(super) fn first_error(output: &Output) -> String {
    // MSVC writes its errors to standard output.
    let text = String::from_utf8_lossy(&output.stderr) + String::from_utf8_lossy(&output.stdout);
    let line = text.lines().find(|line| line.contains("error")).or(text.lines().next());
    line.map_or_else(|| format!("nothing ({})", output.status), |line| line.chars().take(300).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_needed_compiler_that_cannot_start_is_named_with_the_systems_reason() {
        let settings = CxxSettings { compiler: Some("clang++".to_owned()), ..CxxSettings::default() };
        let error = run(&mut Command::new("/absent/clang++")).unwrap_err();
        let message = settings.explain_missing(error).to_string();
        for part in ["needs clang++", "/absent/clang++: ", "os error", "install clang++"] {
            assert!(message.contains(part), "{message}");
        }
    }
}
