use crate::*;

/// A process has one profiler, so this is the only test that starts it.
#[test]
fn a_trace_has_the_operators_and_the_ranges() {
    let range = |name: &std::ffi::CStr| get(|out| unsafe { tl_range_new(name.as_ptr(), out) }).unwrap();
    let dir = tempfile::tempdir().unwrap();
    let path = dir.path().join("it's a trace.json");
    unsafe {
        tl_range_free(range(c"too early"));
        assert_fails(check(tl_profiler_stop(null())), TL_ERROR_VALUE, "has not started");
        match check(tl_profiler_start(false)) {
            Err(error) if error.kind() == TL_ERROR_UNSUPPORTED => return eprintln!("skipped: {error}"),
            started => started.unwrap(),
        }
        assert_fails(check(tl_profiler_start(false)), TL_ERROR_VALUE, "running already");
        let named = range(c"a \"quoted\" step\\\n");
        call("aten::relu", &[vector(&[1., -2., 3.]).value()]);
        tl_range_free(named);

        let elsewhere = std::thread::spawn(|| check(tl_profiler_stop(null()))).join().unwrap();
        assert_fails(elsewhere, TL_ERROR_VALUE, "the thread that did");
        let absent = c_path(&dir.path().join("absent/trace.json"));
        assert_fails(check(tl_profiler_stop(absent.as_ptr())), TL_ERROR_FILE, "cannot write");
        let quoted = c_path(&dir.path().join("a \"quoted\" trace.json"));
        assert_fails(check(tl_profiler_stop(quoted.as_ptr())), TL_ERROR_FILE, "a double quote");
        check(tl_profiler_stop(c_path(&path).as_ptr())).unwrap();
        check(tl_profiler_start(false)).and_then(|()| check(tl_profiler_stop(null()))).unwrap();
    }

    let trace: serde_json::Value = serde_json::from_slice(&std::fs::read(&path).unwrap()).unwrap();
    let events = trace["traceEvents"].as_array().unwrap();
    let event = |part| events.iter().find(|event| event["name"].as_str().is_some_and(|name| name.contains(part)));
    let (step, relu) = (event("a _quoted_ step__").unwrap(), event("aten::relu").unwrap());
    assert!(step["ts"].as_f64() <= relu["ts"].as_f64() && step["dur"].as_f64() >= relu["dur"].as_f64());
    assert_eq!(relu["args"]["Input Dims"].to_string(), "[[3]]");
    assert!(event("too early").is_none() && std::fs::read_dir(dir.path()).unwrap().count() == 1);
}
