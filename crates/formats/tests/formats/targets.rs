use tensorlink_formats::package::{Cubin, Files, Host, Package};

/// Returns the start of a cubin, with the ABI version and the flags that nvcc writes.
fn cubin(abi: u8, flags: u32, command: &str) -> Option<Cubin> {
    let mut bytes = [0; 64];
    bytes[..6].copy_from_slice(b"\x7fELF\x02\x01");
    bytes[8] = abi;
    bytes[18] = 190;
    bytes[48..52].copy_from_slice(&flags.to_le_bytes());
    Cubin::read(&[&bytes, command.as_bytes()].concat())
}

fn describe(metadata: &str, command: &str, cubins: Vec<Option<Cubin>>) -> Package {
    let kernels = if command.is_empty() { String::new() } else { format!("// Compile cmd\n// g++ {command}\n") };
    Package::describe(&Files { metadata: metadata.into(), kernels, cubins, ..Files::default() }).unwrap()
}

#[test]
fn a_cubin_runs_on_later_minor_releases_unless_it_is_for_exactly_one() {
    let gpus = |cubin: Option<Cubin>| {
        Vec::from_iter([80, 86, 90, 100, 103, 120].into_iter().filter(|gpu| cubin.unwrap().runs_on(*gpu)))
    };
    assert_eq!(gpus(cubin(7, 0x50_0550, "")), [80, 86]);
    assert_eq!(gpus(cubin(8, 0x600_6402, "-arch sm_100 ")), [100, 103]);
    assert_eq!(gpus(cubin(8, 0x600_6402, "-arch sm_100a ")), [100]);
    assert_eq!(cubin(7, 0x5a_0d5a, "").unwrap().to_string(), "sm_90a");
    assert_eq!(cubin(9, 0x600_6402, ""), None);
}

#[test]
fn the_kernels_decide_the_gpu_and_the_metadata_only_fills_in() {
    let first_gpu = r#"{"AOTI_COMPUTE_CAPABILITY": "75"}"#;
    let capability = |metadata, cubin| describe(metadata, "", vec![cubin]).cubins.map(|all| all[0].capability);
    assert_eq!(capability(first_gpu, cubin(7, 0x56, "")), Some(86));
    assert_eq!(capability(first_gpu, None), Some(75));
    assert_eq!(capability("", None), None);
}

#[test]
fn the_command_that_compiled_the_kernels_decides_the_instructions() {
    let missing = |metadata, command, instructions: &[&'static str], sve_bits| {
        let host = Host { platform: "linux", machines: &[], instructions: instructions.to_vec(), sve_bits };
        describe(metadata, command, Vec::new())
            .target
            .missing_instructions(&host)
            .map_or(String::new(), |error| error.message)
    };
    let sve = "-march=armv8-a+sve+bf16 -msve-vector-bits=256";
    assert!(missing("", sve, &[], None).contains("needs the instructions SVE"));
    assert!(missing("", sve, &["SVE"], Some(128)).contains("256 bits, and this processor has 128"));
    assert_eq!(missing("", sve, &["SVE"], Some(256)), "");

    let avx512 = r#"{"AOTI_CPU_ISA": "AVX512"}"#;
    assert!(
        missing(avx512, "", &["AVX2"], None).contains("needs the instructions AVX512, and this processor has AVX2")
    );
    assert_eq!(missing(avx512, "-mavx2 -mamx-tile", &["AVX2"], None), "");
}

/// The test program is a real ELF file.
#[test]
#[cfg(all(target_os = "linux", target_pointer_width = "64"))]
fn a_library_is_read_and_a_truncated_one_is_refused() {
    use tensorlink_formats::package::Library;
    let bytes = std::fs::read(std::env::current_exe().unwrap()).unwrap();
    let library = Library::read(&mut std::io::Cursor::new(&bytes), bytes.len() as u64).unwrap().unwrap();
    assert!(library.imports("malloc") && !library.uses_openmp() && library.needed.contains(&"libc.so.6".into()));
    assert!(crate::exercise::library(&bytes[..bytes.len() / 2]).unwrap_err().message.contains("truncated"));
}
