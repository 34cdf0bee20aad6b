//! The name of every setting. The project's `docs/settings.md` describes them.

#![allow(missing_docs)]

pub const LIBTORCH: &str = "LIBTORCH";
pub const LIBTORCH_LIB: &str = "LIBTORCH_LIB";
pub const LIBTORCH_INCLUDE: &str = "LIBTORCH_INCLUDE";
pub const LIBTORCH_USE_PYTORCH: &str = "LIBTORCH_USE_PYTORCH";
pub const LIBTORCH_CXX11_ABI: &str = "LIBTORCH_CXX11_ABI";
pub const LIBTORCH_STATIC: &str = "LIBTORCH_STATIC";
pub const LIBTORCH_SOURCE: &str = "LIBTORCH_SOURCE";
pub const LIBTORCH_CMAKE_ARGS: &str = "LIBTORCH_CMAKE_ARGS";

pub const TENSORFLOW_DIR: &str = "TENSORFLOW_DIR";
pub const TF_RUST_DOWNLOAD_DIR: &str = "TF_RUST_DOWNLOAD_DIR";

pub const RUNTIME_PATH: &str = "TENSORLINK_RUNTIME_PATH";
pub const REQUIRE: &str = "TENSORLINK_REQUIRE";
pub const BACKENDS: &str = "TENSORLINK_BACKENDS";
pub const OLDEST_TORCH: &str = "TENSORLINK_OLDEST_TORCH";
pub const STATIC_KEEP: &str = "TENSORLINK_STATIC_KEEP";
pub const STATIC_OPS: &str = "TENSORLINK_STATIC_OPS";
pub const RECORD_OPS: &str = "TENSORLINK_RECORD_OPS";
pub const EXTRA_LIBS: &str = "TENSORLINK_EXTRA_LIBS";
pub const BORROW: &str = "TENSORLINK_BORROW";
pub const SYSROOT: &str = "TENSORLINK_SYSROOT";
pub const CACHE_DIR: &str = "TENSORLINK_CACHE_DIR";
pub const FETCH_DIR: &str = "TENSORLINK_FETCH_DIR";
pub const TCH_LIST: &str = "TENSORLINK_TCH_LIST";
pub const TRACE: &str = "TENSORLINK_TRACE";

/// Every setting whose name starts with `TENSORLINK_`.
pub const OWN: [&str; 14] = [
    RUNTIME_PATH,
    REQUIRE,
    BACKENDS,
    OLDEST_TORCH,
    STATIC_KEEP,
    STATIC_OPS,
    RECORD_OPS,
    EXTRA_LIBS,
    BORROW,
    SYSROOT,
    CACHE_DIR,
    FETCH_DIR,
    TCH_LIST,
    TRACE,
];

pub const VIRTUAL_ENV: &str = "VIRTUAL_ENV";
pub const CONDA_PREFIX: &str = "CONDA_PREFIX";
pub const LD_LIBRARY_PATH: &str = "LD_LIBRARY_PATH";
pub const DOCS_RS: &str = "DOCS_RS";
