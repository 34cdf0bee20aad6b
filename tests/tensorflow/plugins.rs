use crate::*;

unsafe extern "C" fn negate(_: *mut c_void, context: *mut TF_OpKernelContext) {
    let mut input = null_mut();
    unsafe {
        checked(|status| TF_GetInput(context, 0, &mut input, status)).unwrap();
        let negated: Vec<f32> = values::<f32>(input).iter().map(|value| -value).collect();
        checked(|status| TF_SetOutput(context, 0, tensor(&negated), status)).unwrap();
    }
}

#[test]
fn an_operation_and_its_kernel_can_be_written_in_rust() {
    let name = c"NegateInRust";
    unsafe {
        let definition = TF_NewOpDefinitionBuilder(name.as_ptr());
        TF_OpDefinitionBuilderAddInput(definition, c"x: float".as_ptr());
        TF_OpDefinitionBuilderAddOutput(definition, c"y: float".as_ptr());
        checked(|status| TF_RegisterOpDefinition(definition, status)).unwrap();
        let kernel = TF_NewKernelBuilder(name.as_ptr(), c"CPU".as_ptr(), None, Some(negate), None);
        checked(|status| TF_RegisterKernelBuilder(name.as_ptr(), kernel, status)).unwrap();
    }
    assert_eq!(values::<f32>(execute(name, &[tensor(&[1., -2.])]).unwrap()), [-1., 2.]);
}

#[test]
fn the_sizes_that_plug_ins_state_are_those_of_the_structs() {
    let mut ops = TF_FilesystemPluginOps::default();
    unsafe { TF_SetFilesystemVersionMetadata(&mut ops) };
    assert_eq!(ops.filesystem_ops_size, size_of::<TF_FilesystemOps>());
    assert_eq!(ops.random_access_file_ops_size, size_of::<TF_RandomAccessFileOps>());
    assert_eq!(ops.writable_file_ops_size, size_of::<TF_WritableFileOps>());
    assert_eq!(ops.read_only_memory_region_ops_size, size_of::<TF_ReadOnlyMemoryRegionOps>());
    assert_eq!(SE_PLATFORM_REGISTRATION_PARAMS_STRUCT_SIZE, size_of::<SE_PlatformRegistrationParams>());
    assert!(checked(|status| unsafe { TF_LoadPluggableDeviceLibrary(c"/nonexistent.so".as_ptr(), status) }).is_err());
}
