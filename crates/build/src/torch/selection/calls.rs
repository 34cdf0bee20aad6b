//! Follows the calls that kernels make through the dispatcher.

use super::kernels::{self, Kernel, Table, mangled};
use crate::Result;
use crate::link::Code;
use crate::torch::groups;
use std::collections::{BTreeMap, BTreeSet};
use tensorlink_locate::torch::Operator;

/// The operators that each group's own code calls in any program.
const IMPLIED: [(&str, &str); 3] = [
    // These make, convert and read tensors. libtorch hides the last three from a recording.
    (
        "inference",
        "empty.memory_format to.dtype_layout to.dtype contiguous copy_ resolve_conj resolve_neg size.int stride.int is_complex",
    ),
    // These load a file, turn a tensor into a number, and find equal constants.
    ("jit", "set_.source_Storage set_.source_Storage_storage_offset to.device item is_nonzero detach equal"),
    // The engine starts, sums, reduces and stores gradients with these.
    (
        "autograd",
        "ones_like add.Tensor add_.Tensor sum sum.dim_IntList view clone detach as_strided new_empty_strided new_zeros zeros zeros_like is_leaf output_nr _version",
    ),
];

/// The length of a section's name within which the function's own name ends. Its parameters come later.
const NAME_LENGTH: usize = 80;

/// Returns the `listed` operators and all that they call, by position in the catalog, each with its kernels.
/// What the walk of `code` has already started at counts as called too.
pub(super) fn closure<'a>(
    code: &mut Code<'a>,
    catalog: &[Operator],
    tables: &[&Table<'a>],
    groups: &[&str],
    listed: impl IntoIterator<Item = usize>,
) -> Result<BTreeMap<usize, Vec<Kernel<'a>>>> {
    let implied = IMPLIED.iter().filter(|(group, _)| groups.contains(group));
    let implied: Vec<_> = implied.flat_map(|(_, names)| names.split(' ')).collect();
    let mut pending: Vec<_> =
        (0..catalog.len()).filter(|at| implied.contains(&&*catalog[*at].name)).chain(listed).collect();
    let gradients = if groups.contains(&"autograd") { autograd_kernels(code) } else { Vec::new() };
    // Kernels branch to code for sparse tensors and the like, which cannot run if the program cannot make such a tensor.
    let absent: Vec<_> = groups::WORDS.iter().filter(|(_, group)| !groups.contains(group)).collect();
    let cannot_run = |section: &[u8]| {
        let name = String::from_utf8_lossy(&section[..section.len().min(NAME_LENGTH)]).to_ascii_lowercase();
        absent.iter().any(|(word, _)| name.contains(word))
    };
    let mut chosen = BTreeMap::new();
    loop {
        for index in pending.drain(..) {
            let operator = &catalog[index];
            let Some(parameters) = kernels::parameters(code, operator)?.filter(|_| !chosen.contains_key(&index)) else {
                continue;
            };
            let kernels: Vec<_> = tables.iter().filter_map(|table| table.kernel(operator, &parameters)).collect();
            kernels.iter().for_each(|kernel| code.start_at(kernel.registrar, kernel.function.section));
            chosen.insert(index, kernels);
            let name = format!("{}E", mangled(&operator.class));
            let own = gradients.iter().filter(|(rest, ..)| rest.starts_with(name.as_bytes()));
            own.for_each(|(_, registrar, section)| code.start_at(*registrar, *section));
        }
        let met = code.walk(&|section| kernels::class_in(section).is_some() || cannot_run(section))?;
        if met.is_empty() {
            return Ok(chosen);
        }
        let find = |class| catalog.binary_search_by_key(&class, |operator| &*operator.class).ok();
        pending.extend(
            met.into_iter().filter(|section| !cannot_run(section)).filter_map(kernels::class_in).filter_map(find),
        );
    }
}

/// Fails if a generated member registers one of these operators, and no member has its kernel under the expected symbol.
/// An operator without a kernel is otherwise normal: it may be for another device, or be registered by hand.
pub(super) fn check_kernelless(code: &Code, tables: &[Table], operators: &[&Operator]) -> Result<()> {
    let mut without_kernel = Vec::new();
    for operator in operators {
        let parameters = kernels::parameters(code, operator)?.unwrap_or_default();
        if tables.iter().all(|table| table.kernel(operator, &parameters).is_none()) {
            without_kernel.push(*operator);
        }
    }
    for table in tables.iter().filter(|_| !without_kernel.is_empty()) {
        let mut strings = BTreeSet::new();
        strings.extend(code.strings(table.registrar));
        if let Some(operator) = without_kernel.iter().find(|operator| strings.contains(operator.name.as_bytes())) {
            let reason = format!("{} registers it, and has no function with its name and parameters", table.name);
            return Err(kernels::not_found(operator, reason));
        }
    }
    Ok(())
}

/// Returns the sections of the kernels that record gradients. They lead to the operators of the backward pass. Each comes
/// with the rest of its name, which starts with the operator's mangled struct, and with its registrar.
fn autograd_kernels<'a>(code: &mut Code<'a>) -> Vec<(&'a [u8], usize, usize)> {
    const SCOPE: &str = "5torch8autograd12VariableType12_GLOBAL__N_1";
    // An optimising compiler may inline a kernel into the wrapper that has it as a template's argument.
    let rest_of = |name: &'a [u8]| {
        let starts =
            [&b".text._ZN5torch8autograd12VariableType"[..], b".text._ZN3c104impl28wrap_kernel_functor_unboxed_"];
        let name = Some(name).filter(|name| starts.iter().any(|start| name.starts_with(start)))?;
        Some(str::from_utf8(name).ok()?.split_once(SCOPE)?.1.as_bytes())
    };
    let mut found = Vec::new();
    for (index, registrar) in code.registrars().into_iter().enumerate() {
        if registrar.name.starts_with("VariableType") {
            let sections = code.sections(index).into_iter();
            found.extend(sections.filter_map(|(section, name)| Some((rest_of(name)?, index, section))));
        }
    }
    found
}
