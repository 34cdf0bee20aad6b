fn main() -> std::process::ExitCode {
    tensorlink_build::torch::python_extension("softclip._native")
}
