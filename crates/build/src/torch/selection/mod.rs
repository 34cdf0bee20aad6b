//! Links only the operators that `TENSORLINK_STATIC_OPS` lists, and those that they call.
//!
//! The members that register all kernels of a dispatch key lose their initializers, and generated code registers the
//! chosen kernels instead. The linker then drops the other kernels, because nothing refers to them.

mod calls;
mod kernels;
mod list;
mod names;

pub use list::OperatorList;

use super::static_link::Callers;
use super::{Install, groups};
use crate::link::{Code, Fate};
use crate::{Env, Error, Link, LinkPlan, Registrar, Result, files};
use kernels::Table;
use tensorlink_inspect::archive::Archive;
use tensorlink_locate::vars;

/// Registrars that a program with a list does without, unless it lists one of their operators or keeps all groups. Each
/// is the start of a member's name, or a part of its source's path.
const OPTIONAL: [&str; 18] = [
    "RNN.cpp",
    "script_profile",
    "nnapi_register",
    "backend_debug_info",
    // Compiled packages, which a static program cannot load.
    "model_container_runner",
    "model_package_loader",
    "inductor_ops",
    // The static runtime, and the fusers with their code generators, which a plain run of TorchScript never uses.
    "jit/runtime/static/",
    "generated_ops",
    "native_ops",
    "external_functions",
    "block_codegen",
    "cpp_codegen",
    "fused_kernel",
    "jit/tensorexpr/",
    "tensorexpr_fuser",
    "symbolic_shape_runtime_fusion",
    "backport",
];

/// What a link with a list depends on.
pub(super) struct Request<'a> {
    pub list: &'a OperatorList,
    pub groups: &'a [&'static str],
    pub install: &'a Install,
    pub callers: Callers<'a>,
}

/// The operators that were chosen, and the source that registers their kernels.
#[derive(Default)]
struct Chosen {
    operators: Vec<String>,
    source: String,
}

impl Request<'_> {
    /// Plans the link. Also returns the sorted names of ATen's operators that it has, such as `aten::add.Tensor`.
    pub fn plan(&self, env: &Env, link: &Link) -> Result<(LinkPlan, Vec<String>)> {
        let mut chosen = Chosen::default();
        let mut plan = link.plan_with(env, Some(&mut |code| self.choose(env, code, &mut chosen)))?;
        plan.replacement = Some(self.install.generated_shim("torch_kernels").self_contained().generated(chosen.source));
        Ok((plan, chosen.operators))
    }

    fn choose(&self, env: &Env, code: &mut Code, chosen: &mut Chosen) -> Result<Vec<Fate>> {
        let (registrars, tables) = (code.registrars(), Table::all(code));
        check_sections(&tables, self.install)?;
        let is_table = |registrar| tables.iter().any(|table| table.registrar == registrar);
        let by_hand: Vec<_> = (0..registrars.len()).filter(|registrar| !is_table(*registrar)).collect();
        let catalog = tensorlink_locate::torch::operators(&self.install.include_dir)?;
        let listed = names::resolve(&self.list.operators, &catalog, code, &by_hand)
            .map_err(|error| error.via(env.describe(vars::STATIC_OPS)))?;

        let mut fates = vec![Fate::Replaced; registrars.len()];
        for index in by_hand {
            let (registrar, is_named) = (registrars[index], listed.registrars.contains(&index));
            fates[index] = self.fate(registrar, is_named);
            // Kernels that are registered by hand may call any operator. TorchScript's own would lead to most of them.
            let is_foreign = !matches!(files::link_name(&registrar.archive), "torch_cpu" | "c10");
            if matches!(fates[index], Fate::Kept) && (is_foreign || (is_named && registrar.group != "jit")) {
                code.start_at_initializers(index);
            }
        }
        let wanted: Vec<_> = tables.iter().filter(|table| self.has_group_of(registrars[table.registrar])).collect();
        let kernels = calls::closure(code, &catalog, &wanted, self.groups, listed.operators)?;
        let kernelless = kernels.iter().filter(|(_, own)| own.is_empty()).map(|(index, _)| &catalog[*index]);
        calls::check_kernelless(code, &tables, &kernelless.collect::<Vec<_>>())?;
        chosen.operators = kernels.keys().map(|index| format!("aten::{}", catalog[*index].name)).collect();
        chosen.operators.sort_unstable();
        chosen.source = kernels::registrations(&catalog, &kernels);

        if let Some(shim) = (self.callers)(self.install) {
            shim.imports(env)?.iter().for_each(|name| code.start_at_symbol(name));
        }
        Ok(fates)
    }

    /// Returns whether a registrar's group is wanted. That of the user's own archives, `all`, always is.
    fn has_group_of(&self, registrar: &Registrar) -> bool {
        registrar.group == "all" || self.groups.contains(&registrar.group)
    }

    /// Decides on a registrar that PyTorch did not generate. `is_named` says whether it has a listed operator.
    fn fate(&self, registrar: &Registrar, is_named: bool) -> Fate {
        let Registrar { name, group, source, .. } = registrar;
        let matches = |part: &&str| {
            name.starts_with(part) || (part.contains('/') && source.as_ref().is_some_and(|path| path.contains(part)))
        };
        let is_optional = *group != "all" && !is_named && !groups::is_all(self.groups) && OPTIONAL.iter().any(matches);
        // A TorchScript file marks its parameters as needing gradients, which this member makes possible.
        let is_for_jit = name.starts_with("variable.") && self.groups.contains(&"jit");
        // TorchScript's own operators are of no use without the rest of it.
        let is_asked_for = is_named && *group != "jit";
        if is_for_jit || is_asked_for || (self.has_group_of(registrar) && !is_optional) {
            return Fate::Kept;
        }
        let group = if is_optional { "all" } else { group };
        Fate::Dropped { complaint: format!("the program uses {name}: add group:{group} to {}", vars::STATIC_OPS) }
    }
}

/// Fails unless the archives of a static install were compiled so that a list of operators works on them.
pub fn check_for_lists(install: &Install) -> Result<()> {
    let archive = Archive::open(install.library("torch_cpu"))?;
    let mut members = Vec::new();
    for member in archive.members().filter(|member| member.name.starts_with("Register")) {
        if let Some(object) = member.object()? {
            members.push((member.name, object.symbols()?.defined));
        }
    }
    let tables = members.iter().enumerate().filter_map(|(index, (name, defined))| Table::of(index, name, defined));
    check_sections(&tables.collect::<Vec<_>>(), install)
}

fn check_sections(tables: &[Table], install: &Install) -> Result<()> {
    let reason = match tables.iter().find(|table| !table.has_function_sections()) {
        Some(table) => format!("the functions of {} share one section", table.name),
        None if tables.is_empty() => {
            "no member such as RegisterCPU.cpp.o has machine code; it may be LTO bitcode".to_owned()
        }
        None => return Ok(()),
    };
    Err(Error::new(format_args!("{} needs archives that were compiled with a section per function", vars::STATIC_OPS))
        .with("library", install)
        .with("reason", reason)
        .help("build libtorch with -ffunction-sections -fdata-sections and without LTO, as the feature `source` does")
        .help(format_args!("or unset {}", vars::STATIC_OPS)))
}
