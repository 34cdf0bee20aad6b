use crate::*;

/// Creates a tree whose Python has no packages, whatever the host's Python has.
fn tree() -> Tree {
    let tree = Tree::new();
    tree.script("bin/python3", "true");
    tree
}

#[test]
fn each_install_is_listed_with_why_it_lost() {
    let tree = tree();
    tree.torch("chosen", "2.13.0", false);
    tree.torch("sysroot/usr/local", "2.15.0", true);
    tree.torch("sysroot/opt/libtorch", "2.15.0", false);
    fs::remove_dir_all(tree.path("sysroot/opt/libtorch/include")).unwrap();
    tree.torch(".venv/lib/python3.12/site-packages/torch", "2.9.0", false);
    tree.write(".cargo/config.toml", "[env]\nLIBTORCH = { value = \"chosen\", relative = true }\n");
    tree.tensorlink(&["doctor"]).is(0, "doctor");

    // The shell's value wins, unless the project forces its own.
    let taken = || {
        let json = tree.said(tree.command(&["doctor", "--json"]).env("LIBTORCH", "sysroot/usr/local")).json();
        let installs = json["libraries"][0]["installs"].as_array().unwrap().clone();
        installs
            .into_iter()
            .filter(|install| install["taken"] == true)
            .map(|install| install["variant"].clone())
            .collect::<Vec<_>>()
    };
    assert_eq!(taken(), ["cu130"]);
    tree.write(".cargo/config.toml", "[env]\nLIBTORCH = { value = \"chosen\", relative = true, force = true }\n");
    assert_eq!(taken(), ["cpu"]);
}

#[test]
fn it_gives_the_very_error_of_the_build() {
    let tree = tree();
    tree.torch("cpu", "2.13.0", false);
    let cases: [&[(&str, &str)]; 4] = [
        &[],
        &[("LIBTORCH", "absent")],
        &[("LIBTORCH", "cpu"), ("TENSORLINK_REQUIRE", "cuda")],
        &[("LIBTORCH", "cpu"), ("LIBTORCH_STATIC", "1")],
    ];
    for vars in cases {
        let build = tensorlink_build::torch::Recipe::from_env(&tree.env(vars)).unwrap_err();
        let said = tree.said(tree.command(&["doctor", "torch"]).envs(vars.iter().copied()));
        said.has(1, &[&format!("error: {}", build.cause().replace(&tree.text(""), "[ROOT]"))]);
    }
    tree.said(tree.command(&["doctor", "--target=aarch64-unknown-linux-gnu"]).env("LIBTORCH", "cpu"))
        .has(1, &["is for x86_64, but the target is aarch64"]);
    tree.said(tree.command(&["doctor"]).env("LIBTORCH", "cpu").env("RUSTFLAGS", "-Ctarget-feature=+crt-static"))
        .has(1, &["+crt-static"]);
    tree.said(tree.command(&["doctor"]).env("LIBTORCH", "cpu").env("CXX", "absent++"))
        .has(1, &["no C++ compiler could be started"]);
    tree.said(tree.command(&["doctor"]).env("LIBTORCH", "cpu").env("RUSTFLAGS", "-C link-arg=-fuse-ld=absent"))
        .has(1, &["the linker does not work"]);
    tree.write(".cargo/config.toml", "[env\n");
    tree.tensorlink(&["doctor"]).has(2, &["cannot read cargo's configuration", "config.toml"]);
}

#[test]
fn a_stand_in_driver_fits_or_is_too_old() {
    let tree = tree();
    tree.torch("gpu", "2.15.0", true);
    let with_driver = |version: u32| {
        tree.library(
            "driver/libcuda.so.1",
            &format!("int cuDriverGetVersion(int *out) {{ *out = {version}; return !*out; }}"),
            &[],
        );
        tree.said(tree.command(&["doctor"]).env("LIBTORCH", "gpu").env("LD_LIBRARY_PATH", tree.path("driver")))
    };
    with_driver(13020).has(0, &["NVIDIA, for CUDA up to 13.2; it fits 2.15.0+cu130"]);
    with_driver(12040)
        .has(1, &["error: the NVIDIA driver is too old for CUDA 13.0", "install a build of the library for CUDA 12"]);
    with_driver(0).has(0, &["warning: CUDA will be registered, but not usable"]);
}

#[test]
fn its_pkg_config_file_leads_a_build_to_the_install_and_replaces_no_other() {
    let tree = tree();
    tree.torch("gpu #1", "2.15.0", true);
    let write = || tree.said(tree.command(&["doctor", "--write-pc", "pc"]).env("LIBTORCH", "gpu #1"));
    write().has(0, &["wrote pc/libtorch.pc"]);
    write().has(0, &[]);
    tree.said(tree.command(&["doctor"]).env("PKG_CONFIG_PATH", tree.path("pc")))
        .has(0, &["taken    [ROOT]/gpu #1/lib", "from pkg-config"]);
    tree.write("pc/libtorch.pc", "Name: mine\n");
    write().has(2, &["this command did not write it"]);
    assert_eq!(fs::read(tree.path("pc/libtorch.pc")).unwrap(), b"Name: mine\n");
}
