//! Checks that every schema in the dispatcher's `aten` namespace can be called, or is listed here with a reason.

use crate::*;
use std::collections::BTreeMap;

/// A part of a schema's text, and why no call can be made with it.
const REASONS: [(&str, &str); 1] = [(
    "__torch__.torch.classes.",
    "it takes instances of a C++ class: those have no value of their own, but come from another operator as objects",
)];

struct Samples {
    tensor: Tensor,
    storage: Owned,
    generator: *mut tl_generator,
}

impl Samples {
    /// A value that is not None and not empty, so that the whole type is tried.
    fn of(&self, name: &str, length: usize) -> Option<V> {
        let name = name.trim_end_matches('?');
        if let Some(element) = name.strip_suffix("[]") {
            return Some(V::list(vec![self.of(element, 0)?; length.max(1)].leak()));
        }
        if let Some((key, value)) = name.strip_prefix("Dict(").and_then(|rest| rest.strip_suffix(')')?.split_once(", "))
        {
            return Some(V::dict(vec![tl_entry { key: self.of(key, 0)?, value: self.of(value, 0)? }].leak()));
        }
        Some(match name {
            "Tensor" => self.tensor.value(),
            "int" | "SymInt" | "ScalarType" | "Layout" | "MemoryFormat" | "QScheme" => V::int(0),
            "float" | "SymFloat" | "Scalar" | "t" | "tVal" | "Any" => V::double(1.),
            "bool" | "SymBool" => V::bool(true),
            "complex" => V::complex([1., 2.]),
            "str" => V::string("N"),
            "Device" => V::device(CPU),
            "Stream" => V::stream(tl_stream { device: CPU, id: 0 }),
            "Generator" => V::generator(self.generator),
            "Storage" => self.storage.0,
            _ => return None,
        })
    }
}

#[test]
fn every_aten_schema_can_be_expressed() {
    let tensor = vector(&[1.]);
    let storage = Owned::of(|out| unsafe { tl_tensor_storage(tensor.0, out) }).unwrap();
    let samples = Samples { tensor, storage, generator: get(|out| unsafe { tl_generator_new(CPU, 1, out) }).unwrap() };
    let names = Owned::of(|out| unsafe { tl_op_list(out) }).unwrap().strings();
    let (mut expressed, mut explained, mut unexplained) = (0, BTreeMap::<_, Vec<_>>::new(), Vec::new());
    for name in names.iter().filter(|name| name.starts_with("aten::")) {
        let op = Op::find(name).unwrap();
        let sample = |it: &tl_parameter| samples.of(&text(it.type_name), it.length as usize);
        let arguments: Option<Vec<_>> = arguments_of(op.schema()).iter().map(sample).collect();
        let outcome = arguments.map(|all| unsafe { check(tl_schema_check(op.schema(), all.as_ptr(), all.len())) });
        let schema = text(op.schema().text);
        match (outcome, REASONS.iter().find(|(part, _)| schema.contains(part))) {
            (Some(Ok(())), _) => expressed += 1,
            (_, Some((_, reason))) => explained.entry(reason).or_default().push(name),
            (outcome, None) => unexplained.push(format!("{schema}: {outcome:?}")),
        }
    }
    unsafe { tl_generator_free(samples.generator) };
    println!("{expressed} aten schemas can be expressed; those that cannot: {explained:#?}");
    assert!(unexplained.is_empty() && expressed > 2500, "{expressed} expressed, but not: {unexplained:#?}");
}
