//! The kernels in PyTorch's generated `Register<dispatch key>` members, and the code that registers some of them.
//!
//! Besides its initializer, such a member defines a public function for each kernel, such as `at::cpu::mm`.

use crate::link::Code;
use crate::{Error, Result};
use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{Display, Write};
use tensorlink_inspect::archive::Definition;
use tensorlink_locate::torch::Operator;
use tensorlink_locate::vars;

/// What the mangled name of every call through the dispatcher starts with.
const DISPATCHER: &str = "_ZN2at4_ops";

/// A generated member.
pub(super) struct Table<'a> {
    pub registrar: usize,
    pub name: &'a str,
    key: &'a str,
    /// What the mangled names of its public functions start with.
    scope: String,
    /// The public functions, sorted by name.
    functions: Vec<&'a Definition<'a>>,
}

/// An operator's kernel for one dispatch key.
pub(super) struct Kernel<'a> {
    pub registrar: usize,
    pub key: &'a str,
    pub function: &'a Definition<'a>,
}

impl<'a> Table<'a> {
    pub fn all(code: &Code<'a>) -> Vec<Self> {
        let members = code.registrars().into_iter().enumerate();
        members.filter_map(|(index, member)| Self::of(index, &member.name, code.definitions(index))).collect()
    }

    /// Returns the table in the member with this name and these definitions, if it is a generated one.
    pub fn of(registrar: usize, name: &'a str, definitions: &'a [Definition<'a>]) -> Option<Self> {
        // Later releases split a member, as in `RegisterCPU_0.cpp.o`.
        let key = name.strip_prefix("Register")?.split(['_', '.']).next()?;
        // The functions of this one take other arguments, and it belongs to a group that few programs keep.
        let key = Some(key).filter(|key| *key != "Functionalization")?;
        let scope = format!("_ZN2at{}", mangled(&key.to_lowercase()));
        let mut functions: Vec<_> = definitions.iter().collect();
        functions.retain(|function| function.name.starts_with(scope.as_bytes()));
        functions.sort_unstable_by_key(|function| function.name);
        (!functions.is_empty()).then_some(Self { registrar, name, key, scope, functions })
    }

    /// Returns whether the linker can drop each function by itself.
    pub fn has_function_sections(&self) -> bool {
        let mut sections = BTreeSet::new();
        sections.extend(self.functions.iter().map(|function| function.section));
        sections.len() * 2 > self.functions.len()
    }

    /// Returns the kernel of an operator, given the `parameters` that [`parameters`] found for it.
    pub fn kernel(&self, operator: &Operator, parameters: &str) -> Option<Kernel<'a>> {
        // Only these forms of a function have the arguments in the order of the schema.
        let endings = if operator.is_out() { ["_symint_outf", "_outf"] } else { ["_symint", ""] };
        endings.into_iter().find_map(|ending| {
            let name = format!("{}{}E{parameters}", self.scope, mangled(&format!("{}{ending}", operator.base())));
            let at = self.functions.binary_search_by_key(&name.as_bytes(), |function| function.name).ok()?;
            Some(Kernel { registrar: self.registrar, key: self.key, function: self.functions[at] })
        })
    }
}

pub(super) fn mangled(name: &str) -> String {
    format!("{}{name}", name.len())
}

/// Returns the struct in `at::_ops`, such as `add_Tensor`, if a section has a call of that operator through the dispatcher.
pub(super) fn class_in(section: &[u8]) -> Option<&str> {
    // A compiler may put one of two words before the function's name.
    let function = section.strip_prefix(b".text.")?;
    let function = function.strip_prefix(b"unlikely.").or(function.strip_prefix(b"hot.")).unwrap_or(function);
    let rest = str::from_utf8(function.strip_prefix(DISPATCHER.as_bytes())?).ok()?;
    let digits = rest.bytes().take_while(u8::is_ascii_digit).count();
    rest[digits..].get(..rest[..digits].parse().ok()?)
}

/// Returns the mangled parameters that an operator's kernels have, or `None` if the archives lack the operator.
pub(super) fn parameters(code: &Code, operator: &Operator) -> Result<Option<String>> {
    let start = format!("{DISPATCHER}{}4callE", mangled(&operator.class));
    let Some(symbol) = code.name_starting_with(start.as_bytes()) else { return Ok(None) };
    let parameters = str::from_utf8(&symbol[start.len()..]).ok().and_then(one_scope_up);
    let unread = || not_found(operator, format_args!("the symbol {} is not understood", symbol.escape_ascii()));
    parameters.map(Some).ok_or_else(unread)
}

/// Returns the error for an operator that a program would lack, though the list needs it.
pub(super) fn not_found(operator: &Operator, reason: impl Display) -> Error {
    Error::new(format_args!("the kernel of aten::{} cannot be found in the archives", operator.name))
        .with("reason", reason)
        .help("check that the headers and the archives are of one build")
        .help(format_args!("or unset {}, to link every operator", vars::STATIC_OPS))
}

/// Rewrites the parameters of `at::_ops::NAME::call` for a function such as `at::cpu::NAME`. The Itanium ABI numbers the
/// scopes and types of a name, and refers back to them as `S_`, `S0_` and so on. The function has one scope less.
fn one_scope_up(mut rest: &str) -> Option<String> {
    let mut text = String::new();
    let run = |text: &str, test: fn(&u8) -> bool| text.bytes().take_while(test).count();
    while !rest.is_empty() {
        let length = match rest.as_bytes() {
            [b'S', b'0'..=b'9' | b'A'..=b'Z', ..] => {
                let (number, after) = rest[1..].split_once('_')?;
                let number = u32::from_str_radix(number, 36).ok()?.checked_sub(1)?;
                let digits = [number / 36, number % 36].into_iter().skip(usize::from(number < 36));
                let digits: Option<String> = digits.map(|digit| char::from_digit(digit, 36)).collect();
                let _ = write!(text, "S{}_", digits?.to_uppercase());
                rest = after;
                continue;
            }
            // A number as a template's argument, as in `std::array<bool, 3>`.
            [b'L', b'a'..=b'z', ..] => rest.find('E')?,
            [b'0'..=b'9', ..] => {
                let digits = run(rest, u8::is_ascii_digit);
                digits + rest[..digits].parse::<usize>().ok()?
            }
            _ => 1,
        };
        let (part, after) = rest.split_at_checked(length)?;
        text += part;
        rest = after;
    }
    Some(text)
}

/// Returns the C++ source that registers the kernels of the chosen operators. Each is declared by its symbol, with its operator's type.
pub(super) fn registrations(catalog: &[Operator], chosen: &BTreeMap<usize, Vec<Kernel>>) -> String {
    let kernels: Vec<_> =
        chosen.iter().flat_map(|(at, own)| own.iter().map(|kernel| (&catalog[*at], kernel))).collect();
    let mut headers: Vec<_> = kernels.iter().map(|(operator, _)| operator.header.clone()).collect();
    headers.sort_unstable();
    headers.dedup();
    let mut text =
        String::from("// Generated by tensorlink-build.\n#include <ATen/core/Tensor.h>\n#include <torch/library.h>\n");
    text.extend(headers.iter().map(|header| format!("#include <ATen/ops/{header}>\n")));
    let mut by_key = BTreeMap::<_, String>::new();
    for (index, (Operator { name, class, .. }, kernel)) in kernels.iter().enumerate() {
        let symbol = String::from_utf8_lossy(kernel.function.name);
        let _ = writeln!(text, "at::_ops::{class}::schema kernel{index} __asm__(\"{symbol}\");");
        let _ = writeln!(by_key.entry(kernel.key).or_default(), "  m.impl(\"{name}\", &kernel{index});");
    }
    for (key, lines) in by_key {
        // `cargo tensorlink verify` recognises a backend's kernels by the end of their file's name.
        let _ = writeln!(text, "#line 1 \"the listed kernels of Register{key}.cpp\"");
        let _ = writeln!(text, "TORCH_LIBRARY_IMPL(aten, {key}, m) {{\n{lines}}}");
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_references_back_are_renumbered() {
        for (of_call, of_kernel) in [
            ("RKNS_6TensorES4_RKN3c106ScalarE", "RKNS_6TensorES3_RKN3c106ScalarE"),
            ("St5arrayIbLm3EESA_S10_S11_", "St5arrayIbLm3EES9_SZ_S10_"),
            ("N3c104S4_xES5_", "N3c104S4_xES4_"),
        ] {
            assert_eq!(one_scope_up(of_call).as_deref(), Some(of_kernel));
        }
        assert_eq!(one_scope_up("N3c1099Short"), None);
    }
}
