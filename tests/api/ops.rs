use crate::*;

#[test]
fn omitted_arguments_take_their_defaults() {
    let (x, y) = (vector(&[1., 2.]), vector(&[10., 20.]));
    assert_eq!(shown("aten::add.Tensor", &[x.value(), y.value()]), "<11 22>");
    assert_eq!(shown("aten::add.Tensor", &[x.value(), y.value(), V::double(0.5)]), "<6 12>");
    assert_eq!(shown("aten::clamp", &[y.value(), V::DEFAULT, V::int(15)]), "<10 15>");
    assert_eq!(shown("aten::topk", &[y.value(), V::int(1), V::DEFAULT, V::bool(false)]), "<10>; <0>");
}

#[test]
fn typed_and_general_lists_give_the_same() {
    let x = Tensor::floats(&[1., 2., 3., 4.], &[2, 2]);
    for dims in [V::int_list(&[1]), V::list(&[V::int(1)]), V::int(1)] {
        assert_eq!(shown("aten::sum.dim_IntList", &[x.value(), dims]), "<3 7>");
    }
    assert_eq!(shown("aten::cat", &[V::tensor_list(&[x.0, x.0]), V::int(1)]), "<1 2 1 2 3 4 3 4>");
    assert_eq!(shown("aten::cat", &[V::list(&[x.value(), x.value()]), V::int(1)]), "<1 2 1 2 3 4 3 4>");
    let column = vector(&[1.]).cast(TL_DTYPE_INT64).unwrap();
    assert_eq!(shown("aten::index.Tensor", &[x.value(), V::tensor_list(&[null_mut(), column.0])]), "<2 4>");
}

#[test]
fn every_kind_of_scalar_goes_in_and_comes_out() {
    let round_trip = |scalar| {
        let dtype = V::int(match scalar {
            V { tag: TL_VALUE_BOOL, .. } => TL_DTYPE_BOOL.into(),
            V { tag: TL_VALUE_INT, .. } => TL_DTYPE_INT64.into(),
            V { tag: TL_VALUE_UINT, .. } => TL_DTYPE_UINT64.into(),
            V { tag: TL_VALUE_DOUBLE, .. } => TL_DTYPE_FLOAT64.into(),
            _ => TL_DTYPE_COMPLEX128.into(),
        });
        let made = try_call("aten::scalar_tensor", &[scalar, dtype, V::NONE, V::device(CPU)])?;
        Ok(shown("aten::item", &[made[0].0]))
    };
    for scalar in [V::bool(true), V::int(i64::MIN), V::double(0.1), V::complex([1., 2.])] {
        assert_eq!(round_trip(scalar).unwrap(), show(&scalar));
    }
    match is_at_least(2, 9) {
        true => assert_eq!(round_trip(V::uint(u64::MAX)).unwrap(), u64::MAX.to_string()),
        false => assert_fails(round_trip(V::uint(u64::MAX)), TL_ERROR_UNSUPPORTED, "needs libtorch 2.9"),
    }
}

#[test]
fn strings_storages_and_numbers_as_tensors_are_arguments() {
    let x = vector(&[7., -7.]);
    assert_eq!(shown("aten::div.Tensor_mode", &[x.value(), V::int(2), V::string("floor")]), "<3 -4>");
    let half = x.cast(TL_DTYPE_BFLOAT16).unwrap();
    assert_eq!(call("aten::mul.Tensor", &[half.value(), V::double(2.)]).dtype(), TL_DTYPE_BFLOAT16);
    let storage = Owned::of(|out| unsafe { tl_tensor_storage(x.0, out) }).unwrap();
    assert_eq!(shown("aten::set_.source_Storage", &[vector(&[]).value(), storage.0]), "<7 -7>");
}

#[test]
fn out_and_in_place_forms_write_to_their_argument() {
    let (x, out) = (vector(&[1., 2.]), vector(&[]));
    assert_eq!(call("aten::add.out", &[x.value(), x.value(), V::DEFAULT, out.value()]).0, out.0);
    assert_eq!(call("aten::mul_.Scalar", &[x.value(), V::int(5)]).0, x.0);
    assert_eq!(shown("aten::_foreach_add_.Scalar", &[V::tensor_list(&[x.0, out.0]), V::int(1)]), "");
    assert_eq!((x.values(), out.values()), (vec![6., 11.], vec![3., 5.]));
    assert_eq!(shown("aten::unbind.int", &[x.value()]), "[<6>, <11>]");
}

#[test]
fn a_wrong_call_names_the_argument_and_shows_the_schema() {
    let x = vector(&[1.]);
    let span = tl_span { data: c"\xff".as_ptr().cast(), length: 1 };
    let bad_text = V { tag: TL_VALUE_STRING, payload: tl_payload { span } };
    let no_data = V { tag: TL_VALUE_INT_LIST, payload: tl_payload { span: tl_span { data: null(), length: 2 } } };
    let mixed = [V::int(1), V::double(1.)];
    let cases: [(&str, &[V], _, &str); 12] = [
        ("aten::add.Tensor", &[x.value()], TL_ERROR_TYPE, "`other` (at index 1) is missing"),
        ("aten::add.Tensor", &[x.value(); 4], TL_ERROR_TYPE, "at most 3 arguments, but got 4"),
        ("aten::add.Tensor", &[x.value(), V::NONE], TL_ERROR_TYPE, "`other` (at index 1): expected Tensor"),
        ("aten::add.Tensor", &[x.value(), V::tensor(null_mut())], TL_ERROR_VALUE, "`other`"),
        ("aten::add.Tensor", &[V { tag: 77, ..V::NONE }], TL_ERROR_VALUE, "77 is not a tag"),
        ("aten::view", &[x.value(), V::list(&mixed)], TL_ERROR_TYPE, "a float, in element 1"),
        ("aten::neg.out", &[x.value(), V::double(0.)], TL_ERROR_TYPE, "`out` (at index 1): expected Tensor"),
        (
            "aten::ones",
            &[V::int_list(&[1]), V::NONE, V::NONE, V::device(tl_device { kind: 99, index: 0 })],
            TL_ERROR_VALUE,
            "`device`",
        ),
        ("aten::view", &[x.value(), no_data], TL_ERROR_VALUE, "is null"),
        ("aten::sum", &[x.value(), V::int(200)], TL_ERROR_TYPE, "200 is not a dtype"),
        ("aten::gelu", &[x.value(), bad_text], TL_ERROR_VALUE, "not UTF-8"),
        ("aten::cat", &[V::tensor_list(&[null_mut(); 1])], TL_ERROR_TYPE, "None, in element 0"),
    ];
    for (name, arguments, kind, part) in cases {
        let op = Op::find(name).unwrap();
        assert_fails(op.call(arguments), kind, part);
        assert_fails(op.call(arguments), kind, &text(op.schema().text));
    }
    let max = Op::find("aten::max.dim").unwrap();
    let short = get(|out| unsafe { tl_op_call(max.0, [x.value(), V::int(0)].as_ptr(), 2, out, 1) });
    assert_fails(short, TL_ERROR_VALUE, "2 results, but there is room for 1");
}

#[test]
fn impossible_sizes_are_errors() {
    for sizes in [&[-1][..], &[i64::MAX, 2], &[i64::MIN], &[-(1 << 62) - 1], &[1 << 62, 1 << 62]] {
        for name in ["aten::empty.memory_format", "aten::zeros"] {
            assert!(try_call(name, &[V::int_list(sizes)]).is_err(), "{name} {sizes:?}");
        }
    }
}

#[test]
fn a_tensor_that_could_not_grow_is_still_safe_to_use() {
    let x = vector(&[1.]);
    assert_fails(try_call("aten::resize_", &[x.value(), V::int_list(&[1 << 58])]), TL_ERROR_OUT_OF_MEMORY, "allocate");
    assert!(x.sizes()[0] <= 1 && call("aten::sum", &[x.value()]).values()[0] <= 1.);
}

#[test]
fn an_error_has_a_kind_a_short_message_and_its_backtrace_apart() {
    let x = vector(&[1.]);
    let sparse = call("aten::to_sparse", &[x.value()]);
    let cases: [(&str, &[V], _, &str); 4] = [
        ("aten::select.int", &[x.value(), V::int(0), V::int(5)], TL_ERROR_INDEX, "out of range"),
        ("aten::mm", &[x.value(), x.value()], TL_ERROR_OTHER, "matrix"),
        ("aten::lgamma", &[sparse.value()], TL_ERROR_NOT_IMPLEMENTED, "no kernel for 'SparseCPU'"),
        ("aten::empty.memory_format", &[V::int_list(&[1 << 58])], TL_ERROR_OUT_OF_MEMORY, "allocate"),
    ];
    for (name, arguments, kind, part) in cases {
        assert_fails(try_call(name, arguments), kind, part);
        let error = try_call(name, arguments).err().unwrap();
        assert!(error.message().len() < 300 && error.backtrace().contains("frame #"), "{error}");
    }
}

#[test]
fn a_failed_lookup_says_what_would_be_found() {
    assert_eq!(text(Op::find("aten::relu.default").unwrap().schema().overload), "");
    assert_fails(Op::find("torch.add"), TL_ERROR_NOT_FOUND, "\"torch.add\" has no namespace: write it as in aten::add");
    assert_fails(Op::find("aten::add.tensor"), TL_ERROR_NOT_FOUND, "\"Tensor\"");
    assert_fails(Op::find("aten::nonesuch"), TL_ERROR_NOT_FOUND, "not among the operators of aten");
    assert_fails(Op::find("torchvision::nms"), TL_ERROR_NOT_FOUND, "library of torchvision is missing");
    assert_fails(get(|out| unsafe { tl_op_find(c"aten::\xc0".as_ptr(), null(), out) }), TL_ERROR_VALUE, "not UTF-8");
    let apart = Op(get(|out| unsafe { tl_op_find(c"aten::add".as_ptr(), c"out".as_ptr(), out) }).unwrap());
    assert_eq!((text(apart.schema().name), text(apart.schema().overload)), ("aten::add".into(), "out".into()));
}

#[test]
fn a_schema_has_what_a_generator_of_bindings_needs() {
    let op = Op::find("aten::sum.IntList_out").unwrap();
    let describe = |it: &tl_parameter| {
        let (name, kind, alias) = (text(it.name), text(it.type_name), text(it.alias));
        format!(
            "{name} {kind} ({alias}) {} {} {} {}",
            show(&it.default_value),
            it.length,
            it.keyword_only,
            it.is_written
        )
    };
    assert_eq!(
        arguments_of(op.schema()).iter().map(describe).collect::<Vec<_>>(),
        [
            "self Tensor () default 0 false false",
            "dim int[]? () default 1 false false",
            "keepdim bool () false 0 false false",
            "dtype ScalarType? () None 0 true false",
            "out Tensor (a) default 0 true true",
        ]
    );
    assert_eq!(describe(unsafe { &*op.schema().results }), " Tensor (a) default 0 false true");
}
