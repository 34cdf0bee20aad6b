//! Finds the bounds that Inductor added only to choose a faster path, and takes them out of a signature.
//!
//! Whenever PyTorch compares a dynamic size with a number while it compiles, it narrows the size's range to the side on
//! which the example input lies. The code of either side is right for every size. These are the comparisons:
//!
//! | Source in PyTorch | Comparison | It chooses |
//! |---|---|---|
//! | `use_nnpack` and `use_mkldnn` in `aten/src/ATen/native/Convolution.cpp` | The batch of a convolution is at least 16 | A library for the convolution |
//! | `use_mkldnn` in the same file | The input of a convolution has more than 20,480 elements | The same |
//! | `need_use_acc_helper` in `torch/_inductor/codegen/cpp.py` | A sum of floats has more than 4,096 terms | Cascade summation |

use super::constants::Constant;
use super::{Wrapper, kernels};
use crate::package::expression::{Expression, Language, Variable};
use crate::package::signature::{Dimension, MAX_RANK, Range, Signature};
use crate::package::text::{after, between, cut, first_word, has, split_list};
use std::collections::HashMap;

/// The greatest value on the lower side of each comparison.
const SMALL_BATCH: i64 = 15;
const SMALL_CONVOLUTION: i64 = 20_480;
const SHORT_SUM: i64 = 4096;

/// The least value of a symbol on the upper side of a comparison.
#[derive(Debug, PartialEq)]
struct Threshold<'a> {
    symbol: &'a str,
    value: i64,
    is_of_sum: bool,
}

/// Widens the ranges of a compiled signature. `exported` has the conditions of the same model, if the package has them.
pub fn remove(compiled: &mut Signature, exported: Option<&Signature>, code: &Code, constants: &[Constant]) {
    let original = compiled.clone();
    let thresholds = code.thresholds(&original);
    // A table of positions or a cache has a true bound, which only the exported conditions tell from that of a sum.
    let is_table = |constant: &Constant, size| match constant.is_buffer {
        true => constant.sizes.contains(&size),
        false => constant.sizes.first() == Some(&size),
    };
    let may_be_true = |size| exported.is_none() && constants.iter().any(|constant| is_table(constant, size));

    for (position, input) in compiled.inputs.iter_mut().enumerate() {
        for (index, dimension) in input.dimensions.iter_mut().enumerate() {
            let formula = exported.into_iter().chain([&original]).find_map(|signature| {
                let size = signature.inputs.get(position)?.dimensions.get(index)?.size.as_ref()?;
                Some((size, size.only_symbol().map(|symbol| signature.symbols[symbol].name.as_str())))
            });
            let is_static = match formula {
                Some((size, _)) => size.variables().is_empty(),
                None => dimension.range.is_exact(),
            };
            // A size that Inductor made static has a constant formula in the compiled code.
            let was_specialized = dimension.size.as_ref().is_none_or(|size| size.variables().is_empty());
            if is_static || (dimension.range.is_exact() && was_specialized) {
                continue;
            }
            dimension.range = match formula {
                // The bounds of a formula with several symbols follow from theirs.
                Some((_, None)) => Range::default(),
                Some((size, symbol)) => widened(dimension.range, &|at| size.at(at), symbol, &thresholds, &may_be_true),
                None => widened(dimension.range, &Some, None, &thresholds, &may_be_true),
            };
        }
    }
}

/// Widens the range of a size that is a function of one symbol, or of an unknown one.
fn widened(
    mut range: Range,
    size_at: &dyn Fn(i64) -> Option<i64>,
    symbol: Option<&str>,
    thresholds: &[Threshold],
    may_be_true: &dyn Fn(i64) -> bool,
) -> Range {
    // Export records a minimum of 0 or 1 as 2, and Python then lets a size of 1 pass.
    let mut lacks_minimum = size_at(2) == Some(range.least);
    for threshold in thresholds.iter().filter(|threshold| symbol.is_none_or(|symbol| symbol == threshold.symbol)) {
        lacks_minimum |= size_at(threshold.value) == Some(range.least);
        if size_at(threshold.value - 1) == Some(range.most) && !(threshold.is_of_sum && may_be_true(range.most)) {
            range.most = i64::MAX;
        }
    }
    if lacks_minimum {
        range.least = size_at(1).unwrap_or(1).clamp(1, range.least.max(1));
    }
    range
}

/// The source of a model.
pub struct Code<'a> {
    pub wrapper: &'a Wrapper<'a>,
    /// Any text that has the kernels.
    pub kernels: &'a str,
}

impl Code<'_> {
    fn thresholds<'s>(&self, signature: &'s Signature) -> Vec<Threshold<'s>> {
        let mut thresholds = Vec::new();
        if signature.symbols.is_empty() {
            return thresholds;
        }
        let mut add = |formula: Option<Expression>, limit, is_of_sum| {
            let Some(formula) = formula else { return };
            let Some((symbol, value)) = formula.only_symbol().zip(first_above(&formula, limit)) else { return };
            let threshold = Threshold { symbol: &signature.symbols[symbol].name, value, is_of_sum };
            if !thresholds.contains(&threshold) {
                thresholds.push(threshold);
            }
        };
        let resolve = |name: &str| signature.symbol(name);

        let model_inputs = sizes_of_inputs(signature);
        for sizes in convolution_inputs(self.wrapper.body, &model_inputs) {
            add(product(&sizes[..sizes.len().min(1)], &resolve), SMALL_BATCH, false);
            add(product(&sizes[..sizes.len().min(4)], &resolve), SMALL_CONVOLUTION, false);
        }
        // Inductor turns some convolutions into matrix products, which leaves only their names.
        if has(self.wrapper.body, "convolution") {
            for input in &signature.inputs {
                add(input.dimensions.first().and_then(|batch| batch.size.clone()), SMALL_BATCH, false);
            }
        }

        let kernels: HashMap<_, _> = kernels::split(self.kernels).into_iter().collect();
        let mut sums = HashMap::new();
        for line in self.wrapper.body.lines() {
            let line = line.trim_ascii();
            let Some((name, kernel)) = kernels.get_key_value(first_word(line)) else { continue };
            let Some((arguments, _)) = after(line, "(").and_then(split_list) else { continue };
            let (parameters, lengths) = sums.entry(name).or_insert_with(|| (parameters(kernel), sum_lengths(kernel)));
            let argument = |name: &str| {
                let text = arguments.get(parameters.iter().position(|parameter| *parameter == name)?)?;
                Expression::parse(text, Language::Cpp, &resolve)
            };
            for factors in lengths {
                add(product(factors, &argument), SHORT_SUM, true);
            }
        }
        thresholds
    }
}

fn product(factors: &[&str], resolve: &dyn Fn(&str) -> Option<Expression>) -> Option<Expression> {
    let mut product = Expression::constant(1);
    for factor in factors {
        product = product.times(&Expression::parse(factor, Language::Cpp, resolve)?);
    }
    Some(product)
}

/// Returns the least value of the symbol for which a growing formula is above the limit.
fn first_above(formula: &Expression, limit: i64) -> Option<i64> {
    let is_above = |symbol| formula.at(symbol).is_none_or(|value| value > limit);
    let (mut low, mut high) = (1, 1 << 31);
    if !is_above(high) {
        return None;
    }
    while low < high {
        let middle = (low + high) / 2;
        if is_above(middle) { high = middle } else { low = middle + 1 }
    }
    Some(low)
}

/// Returns the name and the list of sizes of each of the model's inputs, as the wrapper would write them. Not every
/// release does.
fn sizes_of_inputs(signature: &Signature) -> Vec<(String, String)> {
    let text = |dimension: &Dimension| match dimension.size.as_ref().and_then(Expression::as_variable) {
        Some(Variable::Symbol(symbol)) => signature.symbols[symbol].name.clone(),
        _ if dimension.range.is_exact() => dimension.range.least.to_string(),
        _ => "unknown".into(),
    };
    let mut inputs = Vec::new();
    for (position, input) in signature.inputs.iter().enumerate() {
        let sizes: Vec<_> = input.dimensions.iter().map(text).collect();
        inputs.push((format!("inputs[{position}]"), sizes.join(", ") + "}"));
    }
    inputs
}

/// Returns the sizes of the input of each convolution that the wrapper calls.
fn convolution_inputs<'a>(body: &'a str, model_inputs: &'a [(String, String)]) -> Vec<Vec<&'a str>> {
    // Each array of sizes and each tensor, with the text that follows the opening brace of its sizes.
    let mut sizes: HashMap<&str, &str> = model_inputs.iter().map(|(name, list)| (&**name, &**list)).collect();
    let mut inputs = Vec::new();
    for line in body.lines() {
        let line = line.trim_ascii();
        let arguments = |call| after(line, call).and_then(split_list).map_or(Vec::new(), |(arguments, _)| arguments);
        let view = arguments("reinterpret_tensor_wrapper(").get(2).copied();

        let (name, source) = if let Some((declared, list)) = cut(line, "[] = {") {
            sizes.insert(declared.rsplit_once(' ').unwrap_or_default().1, list);
            continue;
        } else if let Some((name, list)) = after(line, "assert_size_stride(").and_then(|call| cut(call, ", {")) {
            sizes.insert(name, list);
            continue;
        } else if let [_, array, .., result] = arguments("aoti_torch_empty_strided(")[..] {
            (result.trim_start_matches('&').trim_end_matches("_handle"), Some(array))
        } else if let Some(name) = line.strip_prefix("auto ") {
            (first_word(name), view.or(between(line, "std::move(", ")")))
        } else if let Some(call) = after(line, "_convolution").filter(|_| has(line, "aoti_torch_")) {
            let input = after(call, "(").map_or("", first_word);
            let list = sizes.get(input).or_else(|| sizes.get(view?));
            inputs.extend(list.and_then(|list| split_list(list)).map(|(sizes, _)| sizes));
            continue;
        } else {
            continue;
        };
        if let Some(list) = source.and_then(|source| sizes.get(source)) {
            sizes.insert(name, list);
        }
    }
    inputs
}

/// Returns the names of a kernel's parameters.
fn parameters(kernel: &str) -> Vec<&str> {
    let declarations = after(kernel, "(").and_then(split_list).map_or(Vec::new(), |(declarations, _)| declarations);
    declarations.into_iter().map(|declaration| declaration.rsplit_once(' ').unwrap_or_default().1).collect()
}

/// Returns, for each sum of floats in a kernel, the ends of the loops in the block that declares its accumulator.
fn sum_lengths(kernel: &str) -> Vec<Vec<&str>> {
    let mut sums = Vec::new();
    let mut open: Option<(usize, Vec<(&str, &str)>)> = None;
    for line in kernel.lines().filter(|line| !line.trim_ascii().is_empty()) {
        let code = line.trim_ascii_start();
        let indent = line.len() - code.len();
        if let Some((_, loops)) = open.take_if(|(start, _)| indent < *start) {
            sums.push(loops.into_iter().map(|(_, end)| end).collect());
        }

        let is_sum = code.starts_with("float tmp_acc") && code.ends_with(" = 0;");
        if open.is_none() && (is_sum || code.starts_with("Welford<float> tmp_acc")) {
            open = Some((indent, Vec::new()));
        } else if let Some((_, loops)) = &mut open
            && let Some(counter) = code.strip_prefix("for(int64_t ").map(first_word)
            && let Some(end) = between(code, "; ", ";").and_then(|condition| after(condition, "<"))
            && loops.len() < MAX_RANK
        {
            // A vectorized loop may be followed by one over the remainder, which has the true end.
            loops.retain(|(known, _)| *known != counter);
            loops.push((counter, end));
        }
    }
    sums
}
