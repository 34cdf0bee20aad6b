use crate::*;
use proptest::prelude::*;
use std::ffi::CStr;
use std::fs;

#[test]
fn nested_values_go_in_and_come_out_of_any_method() {
    let module = Module::define(
        c"def mix(self, pair: Tuple[Tensor, List[int]], table: Dict[str, List[Tensor]], scale: float = 0.5, \
                  extra: Optional[str] = None):\n    \
              return {'a': (pair[0] * scale, [pair[1], [len(table)]])}, table['k'], extra, [True], [scale]\n",
    )
    .unwrap();
    let x = vector(&[2., 4.]);
    let (pair, tensors) = ([x.value(), V::int_list(&[7, 8])], [x.0]);
    let table = [tl_entry { key: V::string("k"), value: V::tensor_list(&tensors) }];
    let result = module.call(c"mix", &[V::tuple(&pair), V::dict(&table), V::DEFAULT, V::string("é")]).unwrap();
    assert_eq!(result.to_string(), "({'a': (<1 2>, [[7, 8], [1]])}, [<2 4>], 'é', [true], [0.5])");

    assert_fails(module.call(c"mix", &[V::tuple(&pair[..1])]), TL_ERROR_TYPE, "`pair` (at index 0)");
    assert_fails(module.call(c"forward", &[]), TL_ERROR_NOT_FOUND, "it has: mix");
    assert_eq!(Owned::of(|out| unsafe { tl_module_methods(module.0, out) }).unwrap().strings(), ["mix"]);
    let schema = get(|out| unsafe { tl_module_schema(module.0, c"mix".as_ptr(), out) }).unwrap();
    let names: Vec<_> = arguments_of(unsafe { &*schema }).iter().map(|argument| text(argument.name)).collect();
    assert_eq!(names, ["pair", "table", "scale", "extra"]);
    unsafe { tl_schema_free(schema) };
}

#[test]
fn a_value_that_holds_itself_is_refused() {
    let module = Module::define(c"def take(self, x: Any):\n    return 1\n").unwrap();
    let mut cycle = V::list(&[V::NONE]);
    cycle.payload.span.data = (&raw const cycle).cast();
    assert_fails(module.call(c"take", &[cycle]), TL_ERROR_VALUE, "nest more than 64 deep");
}

#[test]
fn an_error_in_optimised_code_starts_with_its_cause() {
    let module =
        Module::define(c"def forward(self, x):\n    return (x * self.weight).tanh() * x + self.bias\n").unwrap();
    let parameters = Owned::of(|out| unsafe { tl_module_parameters(module.0, out) }).unwrap();
    unsafe { check(tl_tensor_set_requires_grad(parameters.entry("weight").0, true)) }.unwrap();
    let run = || module.call(c"forward", &[vector(&[1., 2.]).value()]);
    (0..3).for_each(|_| drop(run().unwrap()));
    let mode = get(|out| unsafe { tl_mode_inference(true, out) }).unwrap();
    let outcome = run();
    unsafe { tl_mode_free(mode) };
    let message = outcome.err().unwrap().message();
    assert!(message.starts_with("Inference tensors cannot be saved") && message.contains("one mode"), "{message}");
}

#[test]
fn an_error_in_a_script_is_short_and_has_the_traceback_apart() {
    let module = Module::define(AFFINE).unwrap();
    let error = module.call(c"forward", &[vector(&[1.; 3]).value()]).err().unwrap();
    assert!(error.message().starts_with("The size of tensor a (3)") && error.message().lines().count() == 1, "{error}");
    assert!(error.backtrace().contains("x * self.weight"));
    assert_fails(module.call(c"forward", &[V::int(1)]), TL_ERROR_TYPE, "`x` (at index 0): expected Tensor");
    let raising = Module::define(c"def forward(self):\n    assert False, 'no: not so'\n").unwrap();
    assert_eq!(raising.call(c"forward", &[]).err().unwrap().message(), "AssertionError: no: not so");
    let source = c"def forward(self, x):\n    y = x[5]\n    assert bool(y), 'ValueError: no'\n    return y\n";
    let error = Module::define(source).unwrap().call(c"forward", &[vector(&[1.]).value()]).err().unwrap();
    assert!(error.message().starts_with("select(): index 5"), "{error}");
}

#[test]
fn source_that_does_not_compile_leaves_the_module_as_it_was() {
    let module = Module::define(AFFINE).unwrap();
    let define = |source: &CStr| unsafe { check(tl_module_define(module.0, source.as_ptr())) };
    assert_fails(define(c"def one(self):\n    return y\n"), TL_ERROR_VALUE, "undefined value y");
    assert!(define(AFFINE).is_err());
    define(c"def one(self):\n    return 1\n").unwrap();
    let loaded = Module::from_bytes(&module.to_bytes()).unwrap();
    assert_eq!(Owned::of(|out| unsafe { tl_module_methods(loaded.0, out) }).unwrap().strings(), ["forward", "one"]);
}

#[test]
fn parameters_buffers_training_and_device_are_the_modules_own() {
    let module = Module::define(c"def forward(self):\n    return self.weight, self.training\n").unwrap();
    unsafe {
        assert_eq!(Owned::of(|out| tl_module_buffers(module.0, out)).unwrap().to_string(), "{'bias': <1 1>}");
        call("aten::neg_", &[Owned::of(|out| tl_module_parameters(module.0, out)).unwrap().entry("weight").value()]);
        for training in [false, true] {
            check(tl_module_set_training(module.0, training)).unwrap();
            check(tl_module_to_device(module.0, CPU)).unwrap();
            assert_eq!(get(|out| tl_module_is_training(module.0, out)).unwrap(), training);
            assert_eq!(module.call(c"forward", &[]).unwrap().to_string(), format!("(<-2 -3>, {training})"));
        }
        let absent = tl_device { kind: TL_DEVICE_VULKAN, index: -1 };
        assert_fails(check(tl_module_to_device(module.0, absent)), TL_ERROR_BACKEND_NOT_INSTALLED, "vulkan");
    }
}

#[test]
fn a_saved_module_loads_again_and_a_failed_save_leaves_nothing() {
    let (dir, module) = (tempfile::tempdir().unwrap(), Module::define(AFFINE).unwrap());
    let save = |path| unsafe { check(tl_module_save(module.0, c_path(path).as_ptr())) };
    let (path, lost) = (dir.path().join("my \"model\" é.pt"), dir.path().join("no/model.pt"));
    fs::write(&path, "older").unwrap();
    save(&path).unwrap();
    assert_fails(save(&lost), TL_ERROR_NOT_FOUND, "cannot write");
    assert_fails(save(dir.path()), TL_ERROR_FILE, "not a regular file");
    assert_eq!(fs::read_dir(dir.path()).unwrap().count(), 1);
    assert_eq!(get(|out| unsafe { tl_model_identify(c_path(&path).as_ptr(), out) }).unwrap(), TL_MODEL_TORCHSCRIPT);
    for loaded in [Module::load(&path), Module::from_bytes(&module.to_bytes())] {
        assert_eq!(loaded.unwrap().call(c"forward", &[vector(&[1., 2.]).value()]).unwrap().to_string(), "<3 7>");
    }
}

#[test]
fn a_file_that_is_no_module_says_what_it_is() {
    let whole = Module::define(AFFINE).unwrap().to_bytes();
    let cases: [(&[u8], _); 5] = [
        (b"\x10\0\0\0\0\0\0\0{\"weight\":{}}", "safetensors"),
        (b"", "is empty"),
        (b"<html>", "not a PyTorch model"),
        (b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
        (&whole[..whole.len() / 2], "is truncated"),
    ];
    for (bytes, part) in cases {
        assert_fails(Module::from_bytes(bytes), TL_ERROR_FILE, part);
    }
    assert_fails(Module::load("/nonexistent/model.pt".as_ref()), TL_ERROR_NOT_FOUND, "/nonexistent/model.pt");
    let as_weights = get(|out| unsafe { tl_state_dict_from_bytes(whole.as_ptr().cast(), whole.len(), out) });
    assert_fails(as_weights, TL_ERROR_FILE, "read it with tl_module_load");

    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, &whole).unwrap();
    let as_package = get(|out| unsafe { tl_package_load(c_path(file.path()).as_ptr(), null(), out) });
    match is_at_least(2, 6) {
        true => assert_fails(as_package, TL_ERROR_FILE, "read it with tl_module_load"),
        false => assert_fails(as_package, TL_ERROR_UNSUPPORTED, "needs libtorch 2.6"),
    }
    assert_fails(
        unsafe { check(tl_library_load(c_path(file.path()).as_ptr())) },
        TL_ERROR_FILE,
        "not a shared library",
    );
}

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn a_module_that_lost_its_end_or_a_part_is_an_error(start: prop::sample::Index, length in 1..3000usize) {
        let mut bytes = Module::define(AFFINE).unwrap().to_bytes();
        let start = start.index(bytes.len());
        bytes.drain(start..bytes.len().min(start + length));
        assert_fails(Module::from_bytes(&bytes), TL_ERROR_FILE, "the data");
    }
}

#[test]
fn an_object_has_methods_and_attributes() {
    let module =
        Module::define(c"def me(self):\n    return self\ndef twice(self, n: int):\n    return 2 * n\n").unwrap();
    unsafe {
        let instance =
            Owned::of(|out| tl_object_retain(module.call(c"me", &[]).unwrap().0.payload.object, out)).unwrap();
        let object = instance.0.payload.object;
        let attribute = |name: &CStr| Owned::of(|out| tl_object_attribute(object, name.as_ptr(), out));
        assert_eq!(
            Owned::of(|out| tl_object_call(object, c"twice".as_ptr(), &V::int(4), 1, out)).unwrap().to_string(),
            "8"
        );
        check(tl_module_convert(module.0, CPU, TL_DTYPE_FLOAT64)).unwrap();
        assert_eq!(
            get(|out| tl_tensor_dtype(attribute(c"bias").unwrap().0.payload.tensor, out)).unwrap(),
            TL_DTYPE_FLOAT64
        );
        assert_fails(attribute(c"absent"), TL_ERROR_NOT_FOUND, "no attribute \"absent\"");
        assert_fails(
            get(|out| tl_object_new(module.0, c"a.B".as_ptr(), null(), 0, out)),
            TL_ERROR_NOT_FOUND,
            "no class",
        );
        let storage = Owned::of(|out| tl_tensor_storage(vector(&[1.]).0, out)).unwrap();
        assert_fails(
            get(|out| tl_object_attribute(storage.0.payload.object, c"a".as_ptr(), out)),
            TL_ERROR_TYPE,
            "instance",
        );
    }
}

#[test]
fn a_tensor_may_have_any_name_that_a_file_can_hold() {
    let module = Module::define(AFFINE).unwrap();
    let add = |name: &CStr| unsafe { check(tl_module_add_tensor(module.0, name.as_ptr(), vector(&[5.]).0, false)) };
    [c"", c"a\"", c"a\\", c"a\n"].into_iter().for_each(|name| assert_fails(add(name), TL_ERROR_VALUE, "cannot name"));
    add(c"0|größe 'x'").unwrap();
    let (bytes, as_saved) = (module.to_bytes(), tl_device { kind: TL_DEVICE_AS_SAVED, index: -1 });
    let loaded =
        Module(get(|out| unsafe { tl_module_from_bytes(bytes.as_ptr().cast(), bytes.len(), as_saved, out) }).unwrap());
    let parameters = Owned::of(|out| unsafe { tl_module_parameters(loaded.0, out) }).unwrap();
    assert_eq!(parameters.to_string(), "{'weight': <2 3>, '0|größe 'x'': <5>}");
}

#[test]
fn a_keyword_is_refused_only_when_it_would_spoil_a_file() {
    let dir = tempfile::tempdir().unwrap();
    let path = std::ffi::CString::new(dir.path().join("model.pt").to_str().unwrap()).unwrap();
    let saved = |class: &CStr, tensor: &CStr| unsafe {
        let module = Module(get(|out| tl_module_new(class.as_ptr(), out)).unwrap());
        check(tl_module_add_tensor(module.0, tensor.as_ptr(), vector(&[5.]).0, false)).unwrap();
        let in_memory = get(|out| tl_module_to_bytes(module.0, out)).map(|bytes| tl_string_free(bytes));
        let in_file = check(tl_module_save(module.0, path.as_ptr()));
        assert_eq!(in_memory.is_ok(), in_file.is_ok());
        in_file
    };
    assert_fails(saved(c"Net", c"class"), TL_ERROR_VALUE, "\"class\" is a keyword");
    assert_fails(saved(c"if", c"weight"), TL_ERROR_VALUE, "\"if\" is a keyword");
    assert_eq!(dir.path().read_dir().unwrap().count(), 0);
    // libtorch writes a name with a space in quotes.
    saved(c"Net", c"not in").unwrap();
}
