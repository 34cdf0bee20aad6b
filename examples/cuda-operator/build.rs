use tensorlink_build::{cc, torch::Dependency};

fn main() {
    if let Err(error) = compile() {
        eprintln!("error: {error}");
        std::process::exit(1);
    }
}

fn compile() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=src");
    let Some(torch) = Dependency::from_cargo()? else { return Ok(()) };
    let mut kernel = cc::Build::new();
    torch.configure_cuda(&mut kernel)?.file("src/scale.cu");

    // nvcc reads a file once for each GPU, so libtorch's larger headers stay in plain C++. Nothing calls that file.
    let mut operator = cc::Build::new();
    torch.cxx.configure(&mut operator).file("src/operator.cpp").link_lib_modifier("+whole-archive");
    operator.try_compile("operator")?;
    Ok(kernel.try_compile("scale")?)
}
