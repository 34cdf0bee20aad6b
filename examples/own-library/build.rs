//! The recipe for libcodecs: it finds the library, and says which files to keep in the link.

use tensorlink_build::{Env, Error, ErrorKind, Link, LinkPlan, Result};

/// The name of the link. It starts the name of `codecs-anchors.rs`, and users write it in `TENSORLINK_RUNTIME_PATH`.
const NAME: &str = "codecs";

fn main() -> std::process::ExitCode {
    // With no library, `cargo check` still works, and `cargo build` fails with the error below.
    tensorlink_build::run(|env, cargo| match cargo.defer_not_found(env, NAME, plan(env))? {
        Some(plan) => plan.emit(env, cargo),
        None => Ok(()),
    })
}

fn plan(env: &Env) -> Result<LinkPlan> {
    let not_found = Error::new("libcodecs was not found").help("set CODECS_DIR to its folder");
    let dir = env.path("CODECS_DIR")?.ok_or(not_found.of_kind(ErrorKind::NotFound))?;
    let link = match env.flag("CODECS_STATIC")? {
        Some(true) => Link::new(NAME).keep_archive(dir.join("libcodecs.a")).keep_archive(dir.join("librot13.a")),
        _ => Link::new(NAME).keep_shared(dir.join("libcodecs.so")).keep_shared(dir.join("librot13.so")),
    };
    link.plan(env)
}
