//! Decides whether a shared libtorch fits the shim that this program carries.

use super::choice::Loadable;
use super::libraries::LoadedSymbols;
use tensorlink_locate::inspect::SharedObject;
use tensorlink_locate::inspect::loader::Graph;
use tensorlink_locate::torch::Libraries;
use tensorlink_locate::{Error, Result, Version, files};

/// What a shim needs of a libtorch.
pub struct ShimAbi<'a> {
    /// The release whose headers the shim was compiled with.
    pub version: Version,
    pub cxx11_abi: bool,
    pub shim: &'a SharedObject,
}

impl ShimAbi<'_> {
    /// Checks the release and the string ABI. With `graph`, which is all that would be loaded, it checks every symbol.
    pub fn check(&self, libraries: &Libraries, graph: Option<&Graph>) -> Result<()> {
        let ((major, minor), built) = (self.version.series(), self.version);
        let Some(graph) = graph else {
            let abi = |is_cxx11| if is_cxx11 { "C++11" } else { "pre-C++11" };
            let has_trace = |main: &SharedObject| main.has_constant(format!("{major}.{minor}.").as_bytes());
            return match libraries.version {
                Some(version) if version.series() != (major, minor) => Err(Error::new(format_args!(
                    "it is {version}, and this program, built against {built}, fits only {major}.{minor}"
                ))),
                None if !libraries.main.as_ref().map_or(Ok(false), has_trace)? => Err(Error::new(format_args!(
                    "it has no trace of {major}.{minor}, the only series that this program fits; a file build-version above its folder can state its release"
                ))),
                _ if libraries.cxx11_abi != self.cxx11_abi => Err(Error::new(format_args!(
                    "it has the {} string ABI, and this program the {} one",
                    abi(libraries.cxx11_abi),
                    abi(self.cxx11_abi)
                ))),
                _ => Ok(()),
            };
        };
        let symbols = LoadedSymbols::read(graph)?;
        symbols.check_one_release()?;
        let imports = self.shim.symbols()?.imports()?;
        match imports.into_iter().find(|import| symbols.lacks(import)) {
            Some(import) => Err(Error::new(format_args!(
                "{} lacks {}, which the libtorch {built} that this program was built against has",
                files::name(&libraries.parts().always[0]),
                String::from_utf8_lossy(import.name())
            ))),
            None => Ok(()),
        }
    }
}
