//! Matches a function of torch-sys with one overload of the installed libtorch, by names and types alone.

use crate::declarations::Declaration;
use crate::schemas::Schema;
use std::collections::{HashMap, HashSet};

/// Functions that are not named after their operators, each with its overload.
const MISNAMED: [(&str, &str); 5] = [
    ("to", "to.dtype_layout"),
    ("totype", "to.dtype"),
    ("_scatter_reduce", "scatter_reduce.two"),
    ("_scatter_reduce_", "scatter_reduce_.two"),
    ("_scatter_reduce_two_out", "scatter_reduce.two_out"),
];

/// Arguments that have had two names, each with its operator.
const RENAMED: [(&str, [&str; 2]); 6] = [
    ("to", ["scalar_type", "dtype"]),
    ("can_cast", ["from", "from_"]),
    ("_cdist_backward", ["grad", "grad_output"]),
    ("_pdist_backward", ["grad", "grad_output"]),
    ("batch_norm_backward_elemt", ["mean_dy", "sum_dy"]),
    ("batch_norm_backward_elemt", ["mean_dy_xmu", "sum_dy_xmu"]),
];

/// Arguments that have had two types, in every operator. The shim takes a value of either for the other, if it fits.
const RETYPED: [(&str, [&str; 2]); 1] = [("correction", ["int", "Scalar"])];

/// A call of an overload.
pub struct Call<'a> {
    pub schema: &'a Schema<'a>,
    /// Rust code for each argument of the schema. It is `None` where the schema's default applies.
    pub arguments: Vec<Option<String>>,
    /// The method of `Operator` that makes the call and returns its results as tch expects them.
    pub method: &'static str,
}

/// One argument as torch-sys passes it.
struct Given {
    name: String,
    /// The types that it may have in a schema, each with the code that converts it.
    forms: Vec<(&'static str, String)>,
}

/// The overloads that each function of torch-sys may stand for.
pub struct Operators<'a>(HashMap<String, Vec<&'a Schema<'a>>>);

impl<'a> Operators<'a> {
    /// torch-sys names a function after the operator and the overload, or for one of its overloads after the operator alone.
    pub fn new(schemas: &'a [Schema<'a>], declarations: &[Declaration]) -> Self {
        let declared: HashSet<_> =
            declarations.iter().filter_map(|function| function.name.strip_prefix("atg_")).collect();
        let mut by_function = HashMap::<_, Vec<_>>::new();
        for schema in schemas {
            let (name, overload) = (schema.name.to_lowercase(), schema.overload.to_lowercase());
            let full = match name.strip_suffix('_') {
                Some(stem) => format!("{stem}_{overload}_"),
                None => format!("{name}_{overload}"),
            };
            let has_own_function = !overload.is_empty() && declared.contains(&*full);
            by_function.entry(if has_own_function { full } else { name }).or_default().push(schema);
        }
        for (function, overload) in MISNAMED {
            by_function.insert(function.into(), schemas.iter().filter(|schema| schema.full_name == overload).collect());
        }
        Self(by_function)
    }

    /// Returns the one overload that fits, or the reason that there is none.
    pub fn find(&self, function: &Declaration) -> Result<Call<'a>, String> {
        let name = function.name.strip_prefix("atg_").ok_or("this release of tensorlink-tch does not supply it")?;
        let candidates = self.0.get(name).filter(|all| !all.is_empty()).ok_or("libtorch has no such operator")?;
        let given = given(function)?;
        let (mut calls, mut reasons) = (Vec::new(), Vec::new());
        for schema in candidates {
            match bind(function, &given, schema) {
                Ok(call) => calls.push(call),
                Err(reason) => reasons.push(format!("aten::{} {reason}", schema.full_name)),
            }
        }
        // An overload that has the function's very name comes before those that only share its operator's name.
        let is_namesake = |call: &Call| call.schema.overload.is_empty() || !call.schema.name.eq_ignore_ascii_case(name);
        if calls.iter().any(is_namesake) {
            calls.retain(is_namesake);
        }
        let names: Vec<_> = calls.iter().map(|call| call.schema.full_name).collect();
        match names.len() {
            0 => Err(reasons.join(", and ")),
            1 => Ok(calls.remove(0)),
            _ => Err(format!("several overloads fit: {}", names.join(", "))),
        }
    }
}

/// Joins the parameters of a function into arguments. The conversions are functions of `tensorlink_tch::arguments`.
fn given(function: &Declaration) -> Result<Vec<Given>, String> {
    let mut parameters = function.parameters.iter().skip_while(|(name, _)| *name == "out__");
    let mut all = Vec::new();
    while let Some((parameter, kind)) = parameters.next() {
        let (name, suffix) = parameter.rsplit_once('_').unwrap_or_default();
        // A list, a string and an optional number each take two parameters.
        let second = if suffix.is_empty() { "" } else { parameters.next().map_or("", |(name, _)| name) };
        let forms: &[(&str, &str)] = match (suffix, *kind) {
            ("", "*mut C_tensor") => &[("Tensor", "tensor")],
            ("", "*mut C_scalar") => &[("Scalar", "scalar")],
            ("", "i64") => &[("int", "tl_value::int")],
            ("", "f64") => &[("float", "tl_value::double")],
            ("", "c_int") => &[("bool", "boolean"), ("ScalarType", "constant"), ("Device", "device")],
            ("", "i8") => &[("Layout", "constant")],
            ("v", "i64") => &[("int", "optional_int")],
            ("v", "f64") => &[("float", "optional_double")],
            ("ptr", "*const u8") => &[("str", "string")],
            ("data", "*const i64") => &[("int[]", "ints")],
            ("data", "*const f64") => &[("float[]", "doubles")],
            ("data", "*const *mut C_tensor") => {
                let code = format!("tl_value::tensor_list(&handles({parameter}, {second}))");
                all.push(Given { name: name.into(), forms: vec![("Tensor[]", code)] });
                continue;
            }
            // The options of a new tensor are several arguments of the schema. tch never asks for pinned memory.
            ("kind", "c_int") => {
                all.push(Given { name: "dtype".into(), forms: vec![("ScalarType", format!("constant({parameter})"))] });
                all.push(Given { name: "device".into(), forms: vec![("Device", format!("device({second})"))] });
                all.push(Given { name: "pin_memory".into(), forms: vec![("bool", "tl_value::NONE".into())] });
                continue;
            }
            _ => return Err(format!("this release of tensorlink-tch cannot pass `{parameter}: {kind}`")),
        };
        // torch-sys renames a `self` that is not a tensor.
        let name = if name == "self_scalar" { "self" } else { name }.into();
        let forms = forms.iter().map(|(kind, convert)| (*kind, format!("{convert}({parameter}, {second})"))).collect();
        all.push(Given { name, forms });
    }
    Ok(all)
}

/// Returns the call, or the end of a sentence that says what about the overload does not fit.
fn bind<'a>(function: &Declaration, given: &[Given], schema: &'a Schema<'a>) -> Result<Call<'a>, String> {
    let mut arguments = vec![None; schema.arguments.len()];
    for Given { name, forms } in given {
        let renamed = RENAMED.iter().find(|(operator, both)| *operator == schema.name && both.contains(&&**name));
        let is_named =
            |own: &str| own.eq_ignore_ascii_case(name) || renamed.is_some_and(|(_, both)| both.contains(&own));
        let index = schema.arguments.iter().position(|argument| is_named(argument.name));
        let index = index.ok_or_else(|| format!("has no argument `{name}`"))?;
        let wanted = &schema.arguments[index].kind;
        let retyped = RETYPED.iter().find(|(argument, both)| argument == name && both.contains(&&**wanted));
        let form =
            forms.iter().find(|(kind, _)| kind == wanted || retyped.is_some_and(|(_, both)| both.contains(kind)));
        arguments[index] = Some(form.ok_or_else(|| format!("takes `{name}` as {wanted}"))?.1.clone());
    }
    let mut all = schema.arguments.iter().zip(&arguments);
    if let Some((argument, _)) = all.find(|(argument, code)| code.is_none() && !argument.has_default) {
        return Err(format!("needs the argument `{}`", argument.name));
    }
    let (method, results) = match function.result {
        "" if function.outputs == 1 => ("tensor", vec!["Tensor"]),
        "" if function.outputs > 1 => ("tensors", vec!["Tensor"; function.outputs]),
        "" if function.parameters.iter().all(|(name, _)| *name != "out__") => ("nothing", Vec::new()),
        "*mut *mut C_tensor" => ("list", vec!["Tensor[]"]),
        "c_int" => ("boolean", vec!["bool"]),
        "i64" => ("int", vec!["int"]),
        "f64" => ("double", vec!["float"]),
        _ => return Err("returns what this release of tensorlink-tch cannot pass".into()),
    };
    if schema.results != results {
        return Err(format!("returns ({}) in place of ({})", schema.results.join(", "), results.join(", ")));
    }
    Ok(Call { schema, arguments, method })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{declarations, schemas};

    /// Matches a stand-in function that has one result. Returns the overload with the code of its arguments, or the reason.
    fn matched(name: &str, parameters: &str, overloads: &[&str]) -> String {
        let rust = format!("pub fn {name}(out__: *mut *mut C_tensor, {parameters});");
        let functions = declarations::parse(&rust, &format!("void {name}(tensor *out__) {{\n  out__[0] = x;\n}}"));
        let schemas: Vec<_> = overloads.iter().map(|text| schemas::parse(text).unwrap()).collect();
        Operators::new(&schemas, &functions).find(&functions[0]).map_or_else(
            |reason| reason,
            |call| {
                let arguments: Vec<_> =
                    call.arguments.iter().map(|code| code.as_deref().unwrap_or("default")).collect();
                format!("{}: {}", call.schema.full_name, arguments.join(" "))
            },
        )
    }

    #[test]
    fn arguments_go_by_name_and_new_ones_take_their_defaults() {
        let schema =
            "f_.Dims(Tensor(a!) self, str mode='a, b', SymInt[2]? dim=None, *, int[2] pad=[0,0]) -> Tensor(a!)";
        let said = matched("atg_f_dims_", "dim_data: *const i64, dim_len: c_int, self_: *mut C_tensor", &[schema]);
        assert_eq!(said, "f_.Dims: tensor(self_, ) default ints(dim_data, dim_len) default");
    }

    #[test]
    fn only_a_listed_argument_may_change_its_type() {
        let said = matched("atg_f", "correction_: i64", &["f(Scalar? correction) -> Tensor"]);
        assert_eq!(said, "f: tl_value::int(correction_, )");
        assert_eq!(matched("atg_f", "n_: i64", &["f(Scalar n) -> Tensor"]), "aten::f takes `n` as Scalar");
    }

    #[test]
    fn nothing_is_matched_by_guess() {
        let cases: [(&[&str], &str); 6] = [
            (&["g(int n) -> Tensor"], "libtorch has no such operator"),
            (&["f(int count) -> Tensor"], "aten::f has no argument `n`"),
            (&["f(float n) -> Tensor"], "aten::f takes `n` as float"),
            (&["f(int n, Tensor? more) -> Tensor"], "aten::f needs the argument `more`"),
            (&["f(int n) -> (Tensor a, Tensor b)"], "aten::f returns (Tensor, Tensor) in place of (Tensor)"),
            (&["f.a(int n) -> Tensor", "f.b(int n, bool x=True) -> Tensor"], "several overloads fit: f.a, f.b"),
        ];
        cases.iter().for_each(|(overloads, reason)| assert_eq!(matched("atg_f", "n_: i64", overloads), *reason));
        assert!(matched("atg_f", "n_: u128", &["f(int n) -> Tensor"]).contains("cannot pass `n_: u128`"));
        assert!(matched("at_later", "n: i64", &[]).contains("does not supply it"));
    }
}
