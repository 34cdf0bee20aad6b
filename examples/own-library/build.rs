use tensorlink_build::{Error, Link};

fn main() -> std::process::ExitCode {
    tensorlink_build::run(|env, cargo| {
        let dir = env.path("CODECS_DIR")?.ok_or(Error::new("set CODECS_DIR to the folder of libcodecs"))?;
        let link = match env.flag("CODECS_STATIC")? {
            Some(true) => {
                Link::new("codecs").keep_archive(dir.join("libcodecs.a")).keep_archive(dir.join("librot13.a"))
            }
            _ => Link::new("codecs").keep_shared(dir.join("libcodecs.so")).keep_shared(dir.join("librot13.so")),
        };
        link.plan(env)?.emit(env, cargo)
    })
}
