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

use super::Wrapper;
use super::constants::Constant;
use crate::package::expression::{Expression, Language};
use crate::package::signature::{Dimension, Input, MAX_RANK, Range, Signature};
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
    /// The name and the text of each kernel.
    pub kernels: &'a [(&'a str, &'a str)],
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

        for sizes in convolution_inputs(self.wrapper.body, signature) {
            add(product(&sizes[..sizes.len().min(1)]), SMALL_BATCH, false);
            add(product(&sizes[..sizes.len().min(4)]), SMALL_CONVOLUTION, false);
        }
        // Inductor turns some convolutions into matrix products, which leaves only their names.
        if has(self.wrapper.body, "convolution") {
            for input in &signature.inputs {
                add(input.dimensions.first().and_then(|batch| batch.size.clone()), SMALL_BATCH, false);
            }
        }

        let resolve = |name: &str| signature.symbol(name);
        let kernels: HashMap<_, _> = self.kernels.iter().copied().collect();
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
                add(product(&formulas(factors, &argument)), SHORT_SUM, true);
            }
        }
        thresholds
    }
}

/// Formulas, of which some may not be understood.
type Formulas = Vec<Option<Expression>>;

fn formulas(texts: &[&str], resolve: &dyn Fn(&str) -> Option<Expression>) -> Formulas {
    texts.iter().map(|text| Expression::parse(text, Language::Cpp, resolve)).collect()
}

fn product(factors: &[Option<Expression>]) -> Option<Expression> {
    factors.iter().try_fold(Expression::constant(1), |product, factor| Some(product.times(factor.as_ref()?)))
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

/// Where the sizes of a tensor are stated.
#[derive(Clone, Copy)]
enum Sizes<'a> {
    /// In the wrapper. This is the text that follows the opening brace of the list.
    Listed(&'a str),
    /// In the signature, since not every release lists those of the model's inputs.
    OfInput(&'a Input),
}

impl Sizes<'_> {
    fn formulas(self, signature: &Signature) -> Option<Formulas> {
        let of_dimension = |dimension: &Dimension| {
            let exact = dimension.range.is_exact().then(|| Expression::constant(dimension.range.least));
            dimension.size.clone().or(exact)
        };
        match self {
            Self::Listed(list) => Some(formulas(&split_list(list)?.0, &|name| signature.symbol(name))),
            Self::OfInput(input) => Some(input.dimensions.iter().map(of_dimension).collect()),
        }
    }
}

/// Returns the sizes of the input of each convolution that the wrapper calls.
fn convolution_inputs(body: &str, signature: &Signature) -> Vec<Formulas> {
    let model_input = |name: &str| {
        let position: usize = between(name, "inputs[", "]")?.parse().ok()?;
        signature.inputs.get(position).map(Sizes::OfInput)
    };
    // Each array of sizes and each tensor, by its name.
    let mut known: HashMap<&str, Sizes> = HashMap::new();
    let mut inputs = Vec::new();
    for line in body.lines() {
        let line = line.trim_ascii();
        let arguments = |call| after(line, call).and_then(split_list).map_or(Vec::new(), |(arguments, _)| arguments);
        let view = arguments("reinterpret_tensor_wrapper(").get(2).copied();
        let sizes_of = |name: &str| known.get(name).copied().or_else(|| model_input(name));

        let (name, sizes) = if let Some((declared, list)) = cut(line, "[] = {") {
            (declared.rsplit_once(' ').unwrap_or_default().1, Some(Sizes::Listed(list)))
        } else if let Some((name, list)) = after(line, "assert_size_stride(").and_then(|call| cut(call, ", {")) {
            (name, Some(Sizes::Listed(list)))
        } else if let [_, array, .., result] = arguments("aoti_torch_empty_strided(")[..] {
            (result.trim_start_matches('&').trim_end_matches("_handle"), sizes_of(array))
        } else if let Some(name) = line.strip_prefix("auto ") {
            (first_word(name), view.or(between(line, "std::move(", ")")).and_then(sizes_of))
        } else if let Some(call) = after(line, "_convolution").filter(|_| has(line, "aoti_torch_")) {
            let input = after(call, "(").map_or("", first_word);
            let sizes = sizes_of(input).or_else(|| sizes_of(view?));
            inputs.extend(sizes.and_then(|sizes| sizes.formulas(signature)));
            continue;
        } else {
            continue;
        };
        known.extend(sizes.map(|sizes| (name, sizes)));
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
