//! The packages of AOTInductor: what a compiled model takes, what it keeps, and what it needs from the machine.

mod conditions;
mod expression;
mod files;
mod inputs;
mod json;
pub mod layout;
mod library;
mod signature;
mod state;
mod target;
mod text;
mod wrapper;

pub use files::Files;
pub use inputs::{Argument, Inputs, Restride};
pub use library::{Library, Stream};
pub use target::{Cubin, Host, Target};
pub use wrapper::constants::{Constant, Mutation};
pub use wrapper::kernels::Kernels;

use crate::{Error, Result};
use conditions::Conditions;
use std::fmt::{self, Display};
use text::has;
use wrapper::Wrapper;
use wrapper::fast_paths::{self, Code};

/// The advice for whatever only the exported conditions can tell.
const EXPORT: &str = "export the model with compile_package of tensorlink_export.py, which stores its true conditions";

/// The strings that a package has about itself, sorted by key.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Metadata(pub Vec<(String, String)>);

impl Metadata {
    fn parse(text: &str) -> Result<Self> {
        if text.is_empty() {
            return Ok(Self::default());
        }
        let root = json::parse(text, "its metadata")?;
        let entries = json::entries(&root).ok_or_else(|| Error::file("its metadata is no JSON object"))?;

        let mut sorted: Vec<(String, String)> = Vec::new();
        for (key, value) in entries {
            let value = json::text(value).map_or_else(|| value.to_string(), String::from);
            let place = sorted.partition_point(|(known, _)| **known < **key);
            sorted.insert(place, (key.to_string(), value));
        }
        Ok(Self(sorted))
    }

    /// Returns the value of a key.
    pub fn get(&self, key: &str) -> Option<&str> {
        self.0.iter().find(|(known, _)| known == key).map(|(_, value)| value.as_str())
    }
}

/// Something that the compiled code assumes about its inputs, and that cannot be checked. It displays as a warning
/// that follows the package's name.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Gap {
    /// Nothing is known but, perhaps, the number of inputs.
    Inputs,
    /// How the sizes of this input follow from the other sizes is not known.
    Sizes(usize),
    /// The order in memory of this input's dimensions is not known. It is taken to be row-major or channels-last.
    Strides(usize),
    /// This formula of the exported conditions is not understood.
    Formula(String),
}

impl Display for Gap {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Inputs => write!(f, "does not say which inputs it takes"),
            Self::Sizes(input) => write!(f, "does not say how the sizes of input {input} relate to the other sizes"),
            Self::Strides(input) => {
                write!(f, "does not say in which order the dimensions of input {input} lie in memory")
            }
            Self::Formula(text) => write!(f, "has the condition `{text:.200}`, which cannot be checked"),
        }?;
        let advice = if let Self::Formula(_) = self { "check that condition before each call" } else { EXPORT };
        write!(f, ", so wrong inputs can end the process or give wrong results\n  help:    {advice}")
    }
}

/// One compiled model.
#[derive(Debug, Clone)]
pub struct Package {
    /// The strings that it has about itself.
    pub metadata: Metadata,
    /// The inputs that it takes.
    pub inputs: Inputs,
    /// What cannot be checked about those.
    pub gap: Option<Gap>,
    /// Its parameters and buffers, or `None` if they could not be read.
    pub constants: Option<Vec<Constant>>,
    /// Whether a call changes some of the constants, or `None` if that could not be found out.
    pub has_state: Option<bool>,
    /// False if it was exported without its weights.
    pub has_weights: bool,
    /// Whether it can use constants that its caller owns, as packages can from PyTorch 2.8 on.
    pub can_bind_constants: bool,
    /// Whether its source has a check of an index, on any device.
    pub checks_indices: bool,
    /// What its kernels for the CPU assume.
    pub kernels: Kernels,
    /// The processor that it was built for.
    pub target: Target,
    /// The architectures of its CUDA kernels, or `None` if one is unknown.
    pub cubins: Option<Vec<Cubin>>,
}

impl Package {
    /// Describes a model. What cannot be read of its code is reported. Fails if its metadata is damaged or too new, or
    /// if its code is known to be wrong.
    pub fn describe(files: &Files) -> Result<Self> {
        let metadata = Metadata::parse(&files.metadata)?;
        let exported = metadata.get(conditions::KEY).map(Conditions::parse).transpose()?;
        let wrapper = Wrapper::split(&files.wrapper);
        let source = [files.kernels.as_str(), &files.wrapper].concat();
        let kernels = wrapper::kernels::split(&source);
        let library = files.library.as_ref();

        let mut constants = wrapper::constants::read(&wrapper);
        let has_state = state::mark(constants.as_deref_mut(), exported.as_ref(), library);
        state::check_folding(constants.as_deref().unwrap_or_default())?;
        // Instances could not be kept apart if a call changes something, and no constant is a candidate for it.
        let is_state_found = |all: &Vec<Constant>| has_state != Some(true) || all.iter().any(Constant::is_state);
        let code = Code { wrapper: &wrapper, kernels: &kernels };
        let (inputs, gap) = read_inputs(exported, &code, constants.as_deref().unwrap_or_default())?;

        let stated = metadata.get("AOTI_COMPUTE_CAPABILITY").and_then(|digits| digits.parse().ok());
        let stated = stated.map(|capability| Cubin { capability, is_exact: false });
        let has_api = |name| has(&files.wrapper, name);
        Ok(Self {
            has_weights: wrapper.has_weights() || files.weights.is_some(),
            can_bind_constants: constants.as_ref().is_some_and(is_state_found)
                && has_api("AOTInductorModelContainerExtractConstantsMap")
                && has_api("AOTInductorModelContainerUpdateUserManagedConstantBuffer"),
            checks_indices: files.wrapper.is_empty()
                || has(&source, "index out of bounds")
                || has(&source, "device_assert"),
            kernels: Kernels::read(&source, &kernels, library.map(|library| library.has_division_flag)),
            target: Target::read(&metadata, &source, library.and_then(|library| library.machine)),
            cubins: files.cubins.iter().map(|cubin| cubin.or(stated)).collect(),
            metadata,
            inputs,
            gap,
            constants,
            has_state,
        })
    }
}

fn read_inputs(exported: Option<Conditions>, code: &Code, constants: &[Constant]) -> Result<(Inputs, Option<Gap>)> {
    let (mut compiled, mut gap) = wrapper::inputs::read(code.wrapper);
    let mut count = code.wrapper.input_count();
    let mut names = count.and_then(|count| wrapper::inputs::keywords(code.wrapper, count)).unwrap_or_default();
    if let Some(conditions) = &exported {
        let listed = conditions.names.len();
        if let Some(count) = count.filter(|count| *count != listed) {
            let cause = format!("its exported conditions are for {listed} inputs, and its code takes {count}");
            return Err(Error::file(cause).help("export it again"));
        }
        count = Some(listed);
        names.clone_from(&conditions.names);
        gap = conditions.unread.first().cloned().map(Gap::Formula);
    }

    if let Some(compiled) = &mut compiled {
        fast_paths::remove(compiled, exported.as_ref().map(|conditions| &conditions.signature), code, constants);
    }
    Ok((Inputs { count, names, exported, compiled }, gap))
}
