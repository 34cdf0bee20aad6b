use crate::*;

#[test]
fn a_session_runs_a_graph() {
    unsafe {
        let graph = TF_NewGraph();
        let input = TF_NewOperation(graph, c"Placeholder".as_ptr(), c"x".as_ptr());
        TF_SetAttrType(input, c"dtype".as_ptr(), TF_FLOAT);
        let x = TF_Output { oper: checked(|status| TF_FinishOperation(input, status)).unwrap(), index: 0 };
        let square = TF_NewOperation(graph, c"Square".as_ptr(), c"y".as_ptr());
        TF_AddInput(square, x);
        let y = TF_Output { oper: checked(|status| TF_FinishOperation(square, status)).unwrap(), index: 0 };
        let session = checked(|status| TF_NewSession(graph, TF_NewSessionOptions(), status)).unwrap();
        let (given, mut result) = (tensor(&[2., 3.]), null_mut());
        checked(|status| {
            TF_SessionRun(session, null(), &x, &given, 1, &y, &mut result, 1, null(), 0, null_mut(), status)
        })
        .unwrap();
        assert_eq!(values::<f32>(result), [4., 9.]);
    }
}

#[test]
fn an_eager_operation_gives_its_value_or_its_status() {
    assert_eq!(values::<f32>(execute(c"AddV2", &[tensor(&[1., 2.]), tensor(&[10.])]).unwrap()), [11., 12.]);
    let error = execute(c"Nonesuch", &[]).unwrap_err();
    assert!(error.kind() == ErrorKind::Status(TF_NOT_FOUND) && error.message().contains("Nonesuch"), "{error}");
}
