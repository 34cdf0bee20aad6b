use crate::stand_in::{legacy_checkpoint, zip};
use crate::{exercise, seeded};
use proptest::prelude::*;
use tensorlink_formats::checkpoint::{SavedTensor, Writer};
use tensorlink_formats::{ErrorKind, Model, Result, Source};

#[derive(Debug, Clone)]
enum Data {
    Int(i64),
    Text(String),
    Bytes(Vec<u8>),
    List(Vec<Data>),
    Tuple(Vec<Data>),
}

impl Data {
    /// Writes the value, and returns the text that reading it must give.
    fn write(&self, writer: &mut Writer) -> Result<String> {
        let all = |items: &[Self], writer: &mut Writer| {
            items.iter().map(|item| item.write(writer)).collect::<Result<String>>()
        };
        match self {
            Self::Int(number) => writer.int(*number).map(|()| format!("Int({number}) ")),
            Self::Text(text) => writer.text(text).map(|()| format!("Text({text:?}) ")),
            Self::Bytes(bytes) => writer.bytes(bytes).map(|()| format!("Bytes({bytes:?}) ")),
            Self::List(items) => {
                writer.begin_list()?;
                let inner = all(items, writer)?;
                writer.end_list().map(|()| format!("[{inner}]"))
            }
            Self::Tuple(items) => {
                writer.begin_tuple()?;
                let inner = all(items, writer)?;
                writer.end_tuple().map(|()| format!("({inner})"))
            }
        }
    }
}

fn data() -> impl Strategy<Value = Data> {
    let leaf = prop_oneof![
        any::<i64>().prop_map(Data::Int),
        ".{0,9}".prop_map(Data::Text),
        any::<Vec<u8>>().prop_map(Data::Bytes)
    ];
    leaf.prop_recursive(4, 30, 5, |inner| {
        let items = prop::collection::vec(inner, 0..5);
        prop_oneof![items.clone().prop_map(Data::List), items.prop_map(Data::Tuple)]
    })
}

fn with_a_tensor() -> Vec<u8> {
    let mut writer = Writer::default();
    writer.begin_dict().unwrap();
    writer.text("w").unwrap();
    writer
        .tensor(&SavedTensor { key: 0, storage_size: 4, dtype: "int16", sizes: &[2], strides: &[1], offset: 0 })
        .unwrap();
    writer.end_dict().unwrap();
    zip(&[("a/data.pkl", &writer.finish().unwrap()), ("a/data/0", &[1, 0, 2, 0])])
}

#[test]
fn a_tensor_comes_back_with_its_storage() {
    assert_eq!(exercise::checkpoint(&with_a_tensor()).unwrap(), r#"{Text("w") int16 [2] [1, 0, 2, 0] }"#);
}

#[test]
fn lists_that_repeat_each_other_or_hold_themselves_are_refused_before_they_are_built() {
    // Each tuple holds the one before it twice, so the last has 2^40 elements.
    let doubling = [&b"\x80\x02N"[..], &b"q\x00h\x00\x86".repeat(40), b"."].concat();
    for (pickle, cause) in [(&doubling[..], "more than 2^26 elements"), (b"\x80\x02]q\x00h\x00a.", "more than 64 deep")]
    {
        let error = exercise::checkpoint(&legacy_checkpoint(pickle)).unwrap_err();
        assert!(error.kind == ErrorKind::File && error.message.contains(cause), "{error}");
    }
}

#[test]
fn a_file_of_another_kind_is_named() {
    for (bytes, cause) in [
        (Vec::new(), "is empty"),
        (b"version https://git-lfs.github.com/spec/v1".to_vec(), "Git LFS pointer"),
        (b"\x02\0\0\0\0\0\0\0{\"".to_vec(), "safetensors"),
        (with_a_tensor()[..99].to_vec(), "is truncated"),
        (zip(&[("a/.data/extern_modules", b""), ("a/model/data.pkl", b"")]), "torch.package"),
        (zip(&[("a/models/model.json", b"")]), "exported, but not compiled"),
        (zip(&[("photo.png", b"")]), "not a PyTorch model"),
    ] {
        let error = Model::identify(&Source::from_bytes(&bytes)).unwrap_err();
        assert!(error.message.contains(cause), "{error}");
    }
}

proptest! {
    #![proptest_config(seeded(1000))]

    #[test]
    fn what_is_written_is_read_back_from_both_formats(data in data()) {
        let mut writer = Writer::default();
        let expected = data.write(&mut writer).unwrap();
        let pickle = writer.finish().unwrap();
        assert_eq!(exercise::checkpoint(&legacy_checkpoint(&pickle)).unwrap(), expected);
        assert_eq!(exercise::checkpoint(&zip(&[("a/data.pkl", &pickle)])).unwrap(), expected);
    }

    #[test]
    fn changed_bytes_give_a_value_or_an_error_about_the_file(changes in prop::collection::vec(any::<(prop::sample::Index, u8)>(), 1..4)) {
        let mut bytes = with_a_tensor();
        changes.into_iter().for_each(|(at, byte)| *at.get_mut(&mut bytes) = byte);
        if let Err(error) = exercise::checkpoint(&bytes) {
            assert!(matches!(error.kind, ErrorKind::File | ErrorKind::Unsupported), "{error}");
        }
    }
}
