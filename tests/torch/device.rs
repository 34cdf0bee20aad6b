use crate::*;
use std::ffi::CStr;
use std::ffi::CString;

fn text(device: tl_device) -> Result<String, Error> {
    let string = get(|out| unsafe { tl_device_to_string(device, out) })?;
    let text = unsafe { CStr::from_ptr(tl_string_data(string)) }.to_str().unwrap().to_owned();
    assert_eq!(unsafe { tl_string_length(string) }, text.len());
    unsafe { tl_string_free(string) };
    Ok(text)
}

#[test]
fn devices_go_to_text_and_back() {
    for name in [c"cpu", c"cpu:0", c"cuda", c"cuda:1", c"cuda:127", c"mps", c"vulkan", c"xpu:3", c"meta"] {
        assert_eq!(text(device(name).unwrap()).unwrap(), name.to_str().unwrap());
    }
    assert_eq!(device(c" CUDA:1\r\n").unwrap(), tl_device { kind: TL_DEVICE_CUDA, index: 1 });
}

#[test]
fn what_is_no_device_is_refused() {
    for name in [c"", c" ", c"gpu", c"cuda:", c"cuda:-1", c"cuda:1x", c"cuda:1:2", c":0", c"cuda:99999999999", c"\xff"]
    {
        assert_fails(device(name), TL_ERROR_VALUE, "is not a device");
    }
    assert_fails(device(c"cuda:128"), TL_ERROR_VALUE, "use -1 to 127");
    assert_fails(device(c"cpu:1"), TL_ERROR_VALUE, "use -1 to 0");
    assert_fails(device(&CString::new(vec![b'a'; 1 << 20]).unwrap()), TL_ERROR_VALUE, "at most 64 bytes");
    assert_fails(text(tl_device { kind: 2, index: -1 }), TL_ERROR_VALUE, "not a device type");
    assert_fails(get(|out| unsafe { tl_device_parse(std::ptr::null(), out) }), TL_ERROR_VALUE, "`text` is null");
}

#[test]
fn devices_go_to_tchs_numbers_and_back() {
    let (from_tch, to_tch) = (
        |code| get(|out| unsafe { tl_device_from_tch(code, out) }),
        |device| get(|out| unsafe { tl_device_to_tch(device, out) }),
    );
    for (code, name) in [(-1, c"cpu"), (-2, c"mps"), (-3, c"vulkan"), (0, c"cuda:0"), (7, c"cuda:7")] {
        assert_eq!(from_tch(code).unwrap(), device(name).unwrap());
        assert_eq!(to_tch(device(name).unwrap()).unwrap(), code);
    }
    assert_eq!(to_tch(device(c"cuda").unwrap()).unwrap(), 0);
    for code in [-4, 128, i32::MIN] {
        assert_fails(from_tch(code), TL_ERROR_VALUE, "tch's form");
    }
    assert_fails(to_tch(device(c"meta").unwrap()), TL_ERROR_VALUE, "no number for the device meta");
}

#[test]
fn each_backend_has_a_guard_or_says_why_not() {
    let guard = get(|out| unsafe { tl_device_guard_new(device(c"cpu").unwrap(), out) }).unwrap();
    assert_eq!(get(|out| unsafe { tl_device_current(TL_DEVICE_CPU, out) }).unwrap().kind, TL_DEVICE_CPU);
    unsafe { tl_device_guard_free(guard) };

    let report = report().unwrap();
    for (name, title) in [(c"cuda", "CUDA"), (c"mps", "MPS"), (c"xpu", "XPU")] {
        let device = device(name).unwrap();
        let guard = get(|out| unsafe { tl_device_guard_new(device, out) });
        match report.status(device.kind) {
            status if status.usable => unsafe { tl_device_guard_free(guard.unwrap()) },
            status if status.installed => {
                assert_fails(guard, TL_ERROR_BACKEND_NOT_USABLE, &format!("{title} is registered, but not usable"))
            }
            _ => assert_fails(guard, TL_ERROR_BACKEND_NOT_INSTALLED, &format!("{title} is not installed")),
        }
    }
}
