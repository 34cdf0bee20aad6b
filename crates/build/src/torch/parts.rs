//! The parts of libtorch's CUDA builds that a bundle can leave out.

use crate::{Part, Refusal};

/// The parts that a bundle can leave out. libtorch passes an exception from any of them on to its caller.
pub const PARTS: &[Part] = &[
    Part {
        queries: &["cudnnGetVersion", "cudnnGetCudartVersion"],
        switches: &["_ZN2at7Context19setUserEnabledCuDNNEb", "_ZN2at7Context14setSDPUseCuDNNEb"],
        ..Part::new("cudnn", &["cudnn"], &["cudnn"])
    },
    Part {
        refusal: Some(Refusal::NCCL),
        signs: &["c10d", "nccl"],
        ..Part::new("distributed", &["nccl", "nvshmem_host"], &["nccl", "nvshmem"])
    },
    Part::new("fft", &["cufft", "nvJitLink"], &["cufft", "nvJitLink", "__nvJitLink"]),
    Part::new("linalg", &["cusolver", "nvJitLink"], &["cusolver"]),
    Part { signs: &["rofiler", "kineto"], ..Part::new("profiler", &["cupti"], &["cupti"]) },
    Part::new("sparse", &["cusparse", "cusparseLt", "nvJitLink"], &["cusparse"]),
];

/// Returns the names of the parts that one of ATen's operators may use on a GPU, or `None` if that is not known.
/// `name` has no namespace or overload.
pub fn parts_of_operator(name: &str) -> Option<&'static [&'static str]> {
    const TABLES: [(&[&str], &str); 4] = [
        (&[], include_str!("parts/none.txt")),
        (&["cudnn"], include_str!("parts/cudnn.txt")),
        (&["fft"], include_str!("parts/fft.txt")),
        (&["linalg", "sparse"], include_str!("parts/linalg.txt")),
    ];
    let out_of_place = name.strip_suffix('_').unwrap_or(name);
    let is_named = |word: &str| word.eq_ignore_ascii_case(name) || word.eq_ignore_ascii_case(out_of_place);
    let lists =
        |table: &str| table.lines().filter(|line| !line.starts_with('#')).flat_map(str::split_whitespace).any(is_named);
    TABLES.iter().find(|(_, table)| lists(table)).map(|(parts, _)| *parts)
}
