use crate::*;
use std::ffi::CStr;
use std::ptr::null;

pub struct Package(pub *mut tl_package);

unsafe impl Sync for Package {}

impl Package {
    pub fn load(path: &Path) -> Result<Self, Error> {
        get(|out| unsafe { tl_package_load(c_path(path).as_ptr(), null(), out) }).map(Self)
    }

    pub fn load_with(path: &Path, options: tl_package_options) -> Result<Self, Error> {
        get(|out| unsafe { tl_package_load_with(c_path(path).as_ptr(), options, out) }).map(Self)
    }

    pub fn open(path: &Path, options: &[(&str, tl_value)]) -> Result<Self, Error> {
        let entries: Vec<_> =
            options.iter().map(|&(key, value)| tl_entry { key: tl_value::string(key), value }).collect();
        get(|out| unsafe { tl_package_open(c_path(path).as_ptr(), &tl_value::dict(&entries), out) }).map(Self)
    }

    pub fn instance(&self) -> Result<Self, Error> {
        get(|out| unsafe { tl_package_instance(self.0, out) }).map(Self)
    }

    pub fn tensor(&self, name: &CStr) -> Result<Tensor, Error> {
        get(|out| unsafe { tl_package_tensor(self.0, name.as_ptr(), out) }).map(Tensor)
    }

    pub fn share(&self, name: &CStr, tensor: &Tensor) -> Result<(), Error> {
        unsafe { check(tl_package_share(self.0, name.as_ptr(), tensor.0)) }
    }

    pub fn reset(&self) -> Result<(), Error> {
        unsafe { check(tl_package_reset(self.0)) }
    }

    pub fn set_weights(&self, weights: &[(&str, &Tensor)]) -> Result<(), Error> {
        let entry = |(name, tensor): &(&str, &Tensor)| tl_entry { key: tl_value::string(name), value: tensor.value() };
        let entries: Vec<_> = weights.iter().map(entry).collect();
        unsafe { check(tl_package_set_weights(self.0, &tl_value::dict(&entries))) }
    }

    pub fn outputs(&self, inputs: &[Tensor]) -> Result<Vec<Tensor>, Error> {
        let handles: Vec<_> = inputs.iter().map(|input| input.0).collect();
        let list = Owned::of(|out| unsafe { tl_package_run(self.0, handles.as_ptr(), handles.len(), out) })?;
        Ok(unsafe { list.0.payload.span.as_slice() }.iter().copied().map(Tensor::retain).collect())
    }

    pub fn run(&self, inputs: &[*mut tl_tensor]) -> Result<String, Error> {
        Owned::of(|out| unsafe { tl_package_run(self.0, inputs.as_ptr(), inputs.len(), out) })
            .map(|all| all.to_string())
    }
}

impl Drop for Package {
    fn drop(&mut self) {
        unsafe { tl_package_free(self.0) }
    }
}

#[test]
#[ignore = "needs TEST_FILES, and the pinned wheel"]
fn eight_threads_share_a_package_that_describes_itself() {
    let package = Package::load(&file("affine.pt2")).unwrap();
    let work = |thread: u8| {
        let expected = format!("[<{} 4>, <{}>]", 2 * thread + 1, thread + 1);
        (0..50).for_each(|_| assert_eq!(package.run(&[vector(&[thread.into(), 1.]).0]).unwrap(), expected));
    };
    std::thread::scope(|scope| (0..8).for_each(|thread| drop(scope.spawn(move || work(thread)))));
    let metadata = Owned::of(|out| unsafe { tl_package_metadata(package.0, out) }).unwrap().to_string();
    assert!(metadata.contains("'AOTI_DEVICE_KEY': 'cpu'") && metadata.contains("'é \"𝄞\"\n'"), "{metadata}");
    assert!(Owned::of(|out| unsafe { tl_package_call_spec(package.0, out) }).unwrap().strings()[1].contains("tuple"));
}

#[test]
#[ignore = "needs TEST_FILES, and the pinned wheel"]
fn inputs_that_do_not_fit_are_errors() {
    let (package, x) = (Package::load(&file("affine.pt2")).unwrap(), vector(&[1., 2.]));
    assert_fails(package.run(&[]), TL_ERROR_VALUE, "but got 0");
    assert_fails(package.run(&[x.0, x.0]), TL_ERROR_VALUE, "but got 2");
    assert_fails(
        package.run(&[vector(&[1.]).0]),
        TL_ERROR_VALUE,
        "input 0 has size 1 in dimension 0, but the model takes 2",
    );
    assert_fails(package.run(&[x.cast(TL_DTYPE_UINT8).unwrap().0]), TL_ERROR_VALUE, "dtype");
    let meta = x.to(device(c"meta").unwrap()).unwrap();
    assert_fails(package.run(&[meta.0]), TL_ERROR_VALUE, "device");
    assert_fails(package.run(&[call("aten::to_sparse", &[x.value()]).0]), TL_ERROR_VALUE, "dense");
    let strided = call(
        "aten::select.int",
        &[Tensor::floats(&[1., 9., 2., 9.], &[2, 2]).value(), tl_value::int(1), tl_value::int(0)],
    );
    assert_fails(package.run(&[strided.0]), TL_ERROR_VALUE, "stride");
    assert_eq!(package.run(&[x.0]).unwrap(), "[<3 7>, <3>]");
}

#[test]
#[ignore = "needs TEST_FILES, and the pinned wheel"]
fn damaged_and_uncompiled_packages_are_errors() {
    assert_fails(Package::load(&file("exported.pt2")), TL_ERROR_FILE, "exported, but not compiled");
    let other = get(|out| unsafe { tl_package_load(c_path(&file("affine.pt2")).as_ptr(), c"other".as_ptr(), out) });
    assert_fails(other, TL_ERROR_FILE, "other");
    let (whole, copy) = (std::fs::read(file("affine.pt2")).unwrap(), tempfile::NamedTempFile::new().unwrap());
    let middle = whole.len() / 2;
    for bytes in [whole[..middle].to_vec(), [&whole[..middle], &whole[middle + 999..]].concat()] {
        std::fs::write(&copy, bytes).unwrap();
        assert_fails(Package::load(copy.path()), TL_ERROR_FILE, copy.path().to_str().unwrap());
    }
}
