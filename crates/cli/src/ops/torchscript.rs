//! Lists the operators and the groups that a TorchScript file needs. Nothing in the file is run.

use crate::{Error, Result};
use std::fmt::Display;
use std::path::Path;
use tensorlink_build::torch::OperatorList;
use tensorlink_formats::{Archive, ErrorKind, Source, torchscript};

/// TorchScript's own operators that compute gradients.
const OF_AUTOGRAD: [&str; 2] = ["aten::backward", "aten::grad"];

/// Returns `None` for a file that is no zip archive, unless its name says that it is a model.
pub(super) fn read(path: &Path) -> Result<Option<OperatorList>> {
    // This gives a missing file the same message as a missing list.
    path.metadata().map_err(Error::io("read", path))?;
    let source = Source::open(path).map_err(Error::new)?;
    let archive = match Archive::open(&source) {
        Ok(Some(archive)) => archive,
        _ if !is_named_like_a_model(path) => return Ok(None),
        Ok(None) => return Err(refused(path, "it is no complete zip archive")),
        Err(error) => return Err(refused(path, cause(&error))),
    };

    let operators = torchscript::operators(&archive).map_err(|error| match error.kind {
        ErrorKind::Unsupported => Error::new(format_args!("{} {error}", path.display())),
        _ => refused(path, cause(&error)),
    })?;
    let autograd = OF_AUTOGRAD.iter().any(|name| operators.contains(*name)).then_some("autograd");
    let groups = ["jit"].into_iter().chain(autograd).map(str::to_owned).collect();
    Ok(Some(OperatorList { operators: operators.into_iter().collect(), groups }))
}

fn is_named_like_a_model(path: &Path) -> bool {
    path.extension().is_some_and(|end| ["pt", "pth", "pt2", "ptl"].iter().any(|known| end.eq_ignore_ascii_case(known)))
}

fn cause(error: &tensorlink_formats::Error) -> &str {
    error.message.lines().next().unwrap_or_default()
}

fn refused(path: &Path, reason: impl Display) -> Error {
    Error::new(format_args!("{} is not a TorchScript file", path.display()))
        .with("reason", reason)
        .help("save the model with torch.jit.save, or record a run with `cargo tensorlink ops -- PROGRAM`")
}
