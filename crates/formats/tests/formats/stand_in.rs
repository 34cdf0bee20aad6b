//! STAND-INS for PyTorch's files, with only the parts that the readers look at.

use std::io::Write;

/// Returns a checkpoint in the format from before PyTorch 1.6, with no storages. `pickle` is that of its value.
pub fn legacy_checkpoint(pickle: &[u8]) -> Vec<u8> {
    [b"\x80\x02\x8a\x0a\x6c\xfc\x9c\x46\xf9\x20\x6a\xa8\x50\x19.\x80\x02K\x01.\x80\x02}.", pickle, b"\x80\x02]."]
        .concat()
}

pub fn zip(members: &[(&str, &[u8])]) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut archive = rawzip::ZipArchiveWriter::new(&mut bytes);
    for (name, content) in members {
        let (mut entry, config) = archive.new_file(*name).start().unwrap();
        let mut writer = config.wrap(&mut entry);
        writer.write_all(content).unwrap();
        let (_, descriptor) = writer.finish().unwrap();
        entry.finish(descriptor).unwrap();
    }
    archive.finish().unwrap();
    bytes
}

/// Returns a wrapper for one input of the sizes `[s0, 8]`, with `s0` in a range. `calls` are the last lines that it runs.
pub fn wrapper(least: i64, most: i64, calls: &str) -> String {
    format!(
        r#"
    : AOTInductorModelBase(1, 1, 1, device_str, true) {{
    constants_info_[0].name = "table";
    constants_info_[0].dtype = cached_torch_dtype_float32;
    constants_info_[0].type = static_cast<int32_t>(ConstantType::Buffer);
    constants_info_[0].shape = {{1024, 3}};
    constants_info_[0].stride = {{3, 1}};
    constants_info_[0].original_fqn = "inner.table";
    ConstantHandle arg0 = ConstantHandle(input_handles[0]);
    int32_t arg0_expected_dtype = aoti_torch_dtype_float32();
    auto arg0_size = arg0.sizes();
    if (arg0_size[0] < {least}) {{
    if (arg0_size[0] > {most}) {{
    if (8 != arg0_size[1]) {{
    if (1 != arg0_stride[1]) {{
void AOTInductorModel::run_impl(
    int64_t s0 = arg0_size[0];
    inputs.clear();
    assert_size_stride(arg0, {{s0, 8L}}, {{8L, 1L}}, "input");
{calls}
"#
    )
}

/// Returns a kernel that sums `factor` times as many floats as its last argument says.
pub fn sum_kernel(factor: i64) -> String {
    format!(
        r#"
extern "C"  void cpp_sum(const float* in, const int64_t ks0)
{{
    {{
        float tmp_acc0 = 0;
        for(int64_t x0=0L; x0<static_cast<int64_t>({factor}L*ks0); x0+=1L)
    }}
}}
"#
    )
}

/// Returns metadata with the conditions of a model whose input has the sizes `[s0, 8]`.
pub fn conditions(version: u32, most: i64, guard: &str) -> String {
    let conditions = format!(
        r#"{{"version": {version}, "symbols": {{"s0": "inputs[0].size()[0]"}}, "guards": ["{guard}"], "state": [],
        "inputs": [{{"name": "x", "dtype": "float32", "device": "cpu", "written": true, "dimensions": [
        {{"size": "s0", "stride": "8", "min": 1, "max": {most}}}, {{"size": "8", "stride": "1", "min": 8, "max": 8}}]}}]}}"#
    );
    format!(r#"{{"tensorlink.conditions": {conditions:?}}}"#)
}
