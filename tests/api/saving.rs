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

/// The file is a STAND-IN in the old format, whose one storage is a hole of a terabyte.
#[cfg(all(target_os = "linux", target_pointer_width = "64"))]
#[test]
fn a_checkpoint_that_does_not_fit_into_memory_is_not_called_damaged() {
    unsafe extern "C" {
        fn setrlimit(resource: i32, limits: &[u64; 2]) -> i32;
    }
    const RLIMIT_DATA: i32 = 2;
    const SIZE: u64 = 1 << 40;
    // A system that overcommits would otherwise grant the memory.
    assert_eq!(unsafe { setrlimit(RLIMIT_DATA, &[SIZE / 2; 2]) }, 0);

    let start = b"\x80\x02\x8a\x0a\x6c\xfc\x9c\x46\xf9\x20\x6a\xa8\x50\x19.\x80\x02K\x01.\x80\x02}.";
    let storage = b"(U\x07storagectorch\nByteStorage\nU\x010U\x03cpuK\x01tQ";
    let tensor = [&b"\x80\x02ctorch._utils\n_rebuild_tensor\n("[..], storage, b"K\x00K\x01\x85K\x01\x85tR."].concat();
    let head = [&start[..], &tensor, b"\x80\x02]U\x010a.", &SIZE.to_le_bytes()].concat();
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, &head).unwrap();
    file.as_file().set_len(head.len() as u64 + SIZE).unwrap();
    let loaded = Owned::of(|out| unsafe { tl_state_dict_load(c_path(file.path()).as_ptr(), out) });
    assert_fails(loaded, TL_ERROR_OUT_OF_MEMORY, "cannot load");
}

#[cfg(unix)]
#[test]
fn a_save_keeps_the_files_mode_and_clears_up_after_a_killed_one() {
    use std::fs::{self, File, Permissions};
    use std::os::unix::fs::PermissionsExt;
    let dir = tempfile::tempdir().unwrap();
    let path = dir.path().join("w.pt");
    let [running, killed] = [0, 1].map(|number| dir.path().join(format!("w.pt.saving-{number}.tmp")));
    let claim = File::create(&running).unwrap();
    claim.lock().unwrap();
    fs::write(&killed, "half a file").unwrap();
    save(&V::int(1), &path).unwrap();
    assert!(running.exists() && !killed.exists());

    claim.unlock().unwrap();
    for mode in [0o664, 0o666, 0o400] {
        fs::set_permissions(&path, Permissions::from_mode(mode)).unwrap();
        save(&V::int(2), &path).unwrap();
        assert_eq!(path.metadata().unwrap().permissions().mode() & 0o777, mode);
    }
    assert_eq!(fs::read_dir(&dir).unwrap().count(), 1);
}

#[cfg(unix)]
#[test]
fn saves_to_one_file_at_once_each_leave_a_whole_file() {
    let dir = tempfile::tempdir().unwrap();
    let path = dir.path().join("w.pt");
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| {
                for _ in 0..25 {
                    save(&V::int(7), &path).unwrap();
                    let loaded = Owned::of(|out| unsafe { tl_state_dict_load(c_path(&path).as_ptr(), out) });
                    assert_eq!(loaded.unwrap().to_string(), "7");
                }
            });
        }
    });
    assert_eq!(std::fs::read_dir(&dir).unwrap().count(), 1);
}
