//! A Rust version of the function that `filesystem_interface.h` defines inline.

use super::bindings::*;

/// Fills in the ABI version, API version and size of each of a file system plug-in's four operation tables.
///
/// # Safety
///
/// `ops` must be valid for writes.
#[allow(non_snake_case)]
pub unsafe fn TF_SetFilesystemVersionMetadata(ops: *mut TF_FilesystemPluginOps) {
    // SAFETY: the caller guarantees that `ops` is valid for writes.
    unsafe {
        ((*ops).filesystem_ops_abi, (*ops).filesystem_ops_api, (*ops).filesystem_ops_size) =
            (TF_FILESYSTEM_OPS_ABI, TF_FILESYSTEM_OPS_API, TF_FILESYSTEM_OPS_SIZE);
        ((*ops).random_access_file_ops_abi, (*ops).random_access_file_ops_api, (*ops).random_access_file_ops_size) =
            (TF_RANDOM_ACCESS_FILE_OPS_ABI, TF_RANDOM_ACCESS_FILE_OPS_API, TF_RANDOM_ACCESS_FILE_OPS_SIZE);
        ((*ops).writable_file_ops_abi, (*ops).writable_file_ops_api, (*ops).writable_file_ops_size) =
            (TF_WRITABLE_FILE_OPS_ABI, TF_WRITABLE_FILE_OPS_API, TF_WRITABLE_FILE_OPS_SIZE);
        (*ops).read_only_memory_region_ops_abi = TF_READ_ONLY_MEMORY_REGION_OPS_ABI;
        (*ops).read_only_memory_region_ops_api = TF_READ_ONLY_MEMORY_REGION_OPS_API;
        (*ops).read_only_memory_region_ops_size = TF_READ_ONLY_MEMORY_REGION_OPS_SIZE;
    }
}
