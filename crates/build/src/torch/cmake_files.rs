//! Reads which libraries a static link takes from the install's own CMake package.

use super::Install;
use std::path::{Path, PathBuf};
use tensorlink_inspect::loader::{Root, default_dirs};
use tensorlink_locate::{text, torch};

/// Libraries by name or path, in the package's order.
#[derive(Debug, Default, PartialEq, Eq)]
pub(super) struct Listed {
    /// The libraries that the package links whole, because they have registrars.
    pub whole: Vec<String>,
    pub plain: Vec<String>,
}

impl Listed {
    pub fn read(lib_dir: &Path) -> Self {
        let mut listed = Self::default();
        for file in ["Torch/TorchConfig.cmake", "Caffe2/Caffe2Targets.cmake"] {
            if let Some(Ok(script)) = torch::cmake_dir(lib_dir).map(|dir| text::read(&dir.join(file))) {
                listed.follow(&script);
            }
        }
        listed
    }

    /// Follows a script's branches. The build has replaced the conditions that matter with constants.
    fn follow(&mut self, script: &str) {
        // For each open `if`: whether its current branch may run, and whether an earlier one surely did.
        let mut branches: Vec<(bool, bool)> = Vec::new();
        for (command, arguments) in commands(script) {
            let is_off = branches.iter().any(|(runs, _)| !runs);
            match (command.as_str(), branches.last_mut()) {
                ("if", _) => branches.push((value(&arguments) != Some(false), value(&arguments) == Some(true))),
                ("elseif" | "else", Some((runs, done))) => {
                    *runs = !*done && (command == "else" || value(&arguments) != Some(false));
                    *done |= value(&arguments) == Some(true);
                }
                ("endif", _) => drop(branches.pop()),
                _ if is_off => {}
                ("append_wholearchive_lib_if_found", _) => self.whole.extend(arguments),
                ("append_torchlib_if_found", _) => self.plain.extend(arguments),
                ("set_target_properties", _) => {
                    let lists = arguments.windows(2).filter(|pair| pair[0] == "INTERFACE_LINK_LIBRARIES");
                    self.plain.extend(lists.flat_map(|pair| pair[1].split(';')).filter_map(link_item));
                }
                _ => {}
            }
        }
    }
}

/// Returns the commands of a script, each with its arguments.
fn commands(script: &str) -> Vec<(String, Vec<String>)> {
    let (mut commands, mut pending) = (Vec::new(), String::new());
    for line in script.lines().map(str::trim).filter(|line| !line.starts_with('#')) {
        pending += line.split(" #").next().unwrap_or_default();
        pending += " ";
        if pending.matches('(').count() <= pending.matches(')').count() {
            if let Some((name, rest)) = pending.split_once('(') {
                let inside = rest.rsplit_once(')').map_or(rest, |(inside, _)| inside);
                commands.push((name.trim().to_lowercase(), shlex::split(inside).unwrap_or_default()));
            }
            pending.clear();
        }
    }
    commands
}

/// Evaluates a condition of constants, `NOT` and `AND`. Returns `None` if it depends on anything else.
fn value(condition: &[String]) -> Option<bool> {
    let term = |words: &[String]| {
        let (negated, word) = match words {
            [] => (false, String::new()),
            [word] => (false, word.to_uppercase()),
            [not, word] if not == "NOT" => (true, word.to_uppercase()),
            _ => return None,
        };
        match word.as_str() {
            "1" | "ON" | "YES" | "TRUE" | "Y" => Some(!negated),
            "" | "0" | "OFF" | "NO" | "FALSE" | "N" => Some(negated),
            _ => None,
        }
    };
    let terms: Vec<_> = condition.split(|word| word == "AND").map(term).collect();
    if terms.contains(&Some(false)) { Some(false) } else { terms.iter().all(Option::is_some).then_some(true) }
}

/// Returns the name or path in `$<LINK_ONLY:fmt::fmt>`, `-lnuma` or `/usr/lib/libblas.so`.
fn link_item(item: &str) -> Option<String> {
    let item = item.trim_start_matches('\\');
    let item = item.strip_prefix("$<LINK_ONLY:").and_then(|inner| inner.strip_suffix('>')).unwrap_or(item);
    let name = if item.starts_with('/') {
        item
    } else {
        item.rsplit("::").next()?.trim_start_matches("-l").trim_start_matches("lib")
    };
    (!name.is_empty() && !name.starts_with('-') && !name.contains('$')).then(|| name.to_owned())
}

/// Returns the file of a listed library: the install's own, or else that of the system below `root`.
pub(super) fn find(name: &str, install: &Install, root: &Root) -> Option<PathBuf> {
    let is_file = |path: &PathBuf| root.real(path).is_some_and(|real| real.is_file());
    if name.starts_with('/') {
        return [root.join(name), name.into()].into_iter().find(is_file);
    }
    let own = ["a", "so"].map(|extension| install.lib_dir.join(format!("lib{name}.{extension}")));
    let system = [PathBuf::from("/usr/local/lib")].into_iter().chain(default_dirs(install.arch));
    let system =
        system.flat_map(|dir| ["so", "a"].map(|extension| root.join(dir.join(format!("lib{name}.{extension}")))));
    own.into_iter().chain(system).find(is_file)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn takes_only_the_branches_that_the_build_left_on() {
        let mut listed = Listed::default();
        listed.follow(
            "if(OFF)\n append_torchlib_if_found(shared)\nelse()\n append_wholearchive_lib_if_found(torch\n torch_cpu) # both\n\
             if(ON AND NOT OFF)\n append_torchlib_if_found(on)\n else()\n append_torchlib_if_found(not_on)\n endif()\n\
             if()\n append_torchlib_if_found(unset)\n endif()\n\
             if(MSVC)\n append_torchlib_if_found(maybe)\n endif()\nendif()\n\
             set_target_properties(c10 PROPERTIES\n INTERFACE_LINK_LIBRARIES \"\\$<LINK_ONLY:fmt::fmt>;-lnuma;/o p/libb.so;-Wl,-z,now\"\n)",
        );
        assert_eq!(listed.whole, ["torch", "torch_cpu"]);
        assert_eq!(listed.plain, ["on", "maybe", "fmt", "numa", "/o p/libb.so"]);
    }
}
