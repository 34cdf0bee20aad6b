//! Files of `torch.save` that this crate writes and reads back. A scenario has Python read them.

use crate::*;

fn save(value: &V, path: &std::path::Path) -> Result<(), Error> {
    unsafe { check(tl_state_dict_save(value, c_path(path).as_ptr())) }
}

#[test]
fn saved_views_still_share_memory_and_a_failed_save_keeps_the_file() {
    let dir = tempfile::tempdir().unwrap();
    let (path, base) = (dir.path().join("é w.pt"), Tensor::floats(&[1., 2., 3., 4.], &[2, 2]));
    let column = call("aten::select.int", &[base.value(), V::int(1), V::int(1)]);
    let entry = |key, value| tl_entry { key: V::string(key), value };
    let entries = [entry("base", base.value()), entry("column", column.value()), entry("step", V::int_list(&[-1]))];
    save(&V::dict(&entries), &path).unwrap();

    let meta = base.to(device(c"meta").unwrap()).unwrap();
    assert_fails(save(&V::dict(&[entry("w", meta.value())]), &path), TL_ERROR_TYPE, "key:     w");
    assert_fails(save(&V::dict(&[tl_entry { key: V::int_list(&[]), value: V::NONE }]), &path), TL_ERROR_TYPE, "key");
    assert_fails(save(&V::DEFAULT, &path), TL_ERROR_TYPE, "an omitted value");
    assert_fails(save(&V::NONE, &dir.path().join("no/w.pt")), TL_ERROR_NOT_FOUND, "no/w.pt");
    assert_eq!(std::fs::read_dir(&dir).unwrap().count(), 1);

    let loaded = Owned::of(|out| unsafe { tl_state_dict_load(c_path(&path).as_ptr(), out) }).unwrap();
    call("aten::add_.Scalar", &[loaded.entry("base").value(), V::int(10)]);
    assert_eq!(loaded.to_string(), "{'base': <11 12 13 14>, 'column': <12 14>, 'step': [-1]}");
}
