//! Reads what the compiled code assumes about its inputs. The checks that are compiled from the same source are off by
//! default, miss a wrong rank, and refuse a batch of one.

use super::Wrapper;
use crate::package::Gap;
use crate::package::expression::{Expression, Language, Variable};
use crate::package::json::{self, field};
use crate::package::signature::{Dimension, Input, MAX_RANK, MAX_SYMBOLS, Range, Signature, Symbol};
use crate::package::text::{after, between, cut, first_word, has, split_list};

/// Returns the signature, unless the checks of some input cannot be read, and what is missing from it.
pub fn read(wrapper: &Wrapper) -> (Option<Signature>, Option<Gap>) {
    let mut reader = Reader::default();
    let has_all = reader.read_checks(wrapper.head).is_some() && Some(reader.names.len()) == wrapper.input_count();
    let Some((definitions, calls)) = cut(wrapper.body, "inputs.clear();").filter(|_| has_all) else {
        return (None, Some(Gap::Inputs));
    };

    reader.read_symbols(definitions);
    let uses = reader.read_assertions(calls);
    let lacks_formula = |input: &Input| input.dimensions.iter().any(|it| it.size.is_none() && !it.range.is_exact());
    // The order of the dimensions in memory is open if more than one of them has no stride.
    let lacks_order = |input: &Input| {
        input.dimensions.iter().filter(|it| it.stride.is_none() && it.range != Range::exactly(1)).count() > 1
    };
    let first_that = |lacks: &dyn Fn(&Input) -> bool| {
        reader.signature.inputs.iter().zip(&uses).position(|(input, is_used)| *is_used && lacks(input))
    };
    let gap = first_that(&lacks_formula).map(Gap::Sizes).or_else(|| first_that(&lacks_order).map(Gap::Strides));
    (Some(reader.signature), gap)
}

/// Returns the names of the last inputs, which were passed by keyword. There are none if some input is nested.
pub fn keywords(wrapper: &Wrapper, input_count: usize) -> Option<Vec<String>> {
    let spec = json::parse(between(wrapper.head, "in_spec_ = R\"(", ")\";")?, "").ok()?;
    let [positional, by_keyword] = json::items(field(json::items(&spec)?.get(1)?, "children_spec")?)? else {
        return None;
    };
    let mut leaves = 0;
    for container in [positional, by_keyword] {
        for child in json::items(field(container, "children_spec")?)? {
            matches!(field(child, "type")?, json::Json::Null).then_some(())?;
            leaves += 1;
        }
    }

    let names = json::parse(json::text(field(by_keyword, "context")?)?, "").ok()?;
    let names = json::items(&names).filter(|names| leaves == input_count && names.len() <= leaves)?;
    names.iter().map(|name| json::text(name).map(String::from)).collect()
}

#[derive(Default)]
struct Reader<'a> {
    /// The name of each input in the source.
    names: Vec<&'a str>,
    signature: Signature,
}

impl<'a> Reader<'a> {
    /// Each input has a block of checks, which starts with `ConstantHandle arg0 = ConstantHandle(input_handles[0]);`.
    fn read_checks(&mut self, head: &'a str) -> Option<()> {
        let mut with_sizes = 0;
        for line in head.lines() {
            let line = line.trim_ascii();
            if let Some(declared) = line.strip_prefix("ConstantHandle ") {
                let index: usize = between(declared, "input_handles[", "]")?.parse().ok()?;
                (index == self.names.len()).then_some(())?;
                self.names.push(first_word(declared));
                self.signature.inputs.push(Input::default());
            }
            let (Some(name), Some(input)) = (self.names.last(), self.signature.inputs.last_mut()) else { continue };
            if let Some(dtype) = between(line, "_expected_dtype = aoti_torch_dtype_", "(") {
                input.dtype = Some(dtype.into());
            } else if let Some(device_type) = between(line, "_expected_device_type = ", ";") {
                input.is_on_cpu = Some(device_type == "0");
            } else if line.ends_with(".sizes();") {
                with_sizes += 1;
            } else if let Some(condition) = between(line, "if (", ") {").filter(|condition| has(condition, name)) {
                read_condition(input, name, condition)?;
            }
        }
        let inputs = &self.signature.inputs;
        (with_sizes == inputs.len() && inputs.iter().all(|input| input.dtype.is_some())).then_some(())
    }

    /// Reads lines such as `int64_t s23 = arg0_size[0];`.
    fn read_symbols(&mut self, definitions: &str) {
        for line in definitions.lines() {
            let parts = line.trim_ascii().strip_prefix("int64_t ").and_then(|rest| cut(rest, " = "));
            let Some((name, text)) = parts.filter(|_| self.signature.symbols.len() < MAX_SYMBOLS) else { continue };
            let Some(definition) = self.formula(text.trim_end_matches(';')) else { continue };

            let symbol = Some(Expression::variable(Variable::Symbol(self.signature.symbols.len())));
            match definition.as_variable() {
                Some(Variable::Size { input, dimension }) => self.dimension(input, dimension).size = symbol,
                Some(Variable::Stride { input, dimension }) => self.dimension(input, dimension).stride = symbol,
                _ => {}
            }
            self.signature.symbols.push(Symbol { name: name.into(), definition });
        }
    }

    /// Reads calls such as `assert_size_stride(arg1, {s23, 8L}, {8L, 1L}, "input")`. Returns whether each input is used.
    fn read_assertions(&mut self, calls: &str) -> Vec<bool> {
        let mut uses = vec![false; self.names.len()];
        let mut is_read = vec![false; self.names.len()];
        for line in calls.lines() {
            if let Some((arguments, _)) = after(line, "assert_size_stride(").and_then(split_list)
                && let [name, sizes, strides, ..] = arguments[..]
                && let Some(input) = self.position(name).filter(|input| !is_read[*input])
            {
                is_read[input] = self.read_assertion(input, sizes, strides).is_some();
            }

            let mut rest = line;
            while let Some(at) = rest.find("arg") {
                let word = first_word(&rest[at..]);
                rest = &rest[at + word.len()..];
                if let Some(input) = self.position(word).filter(|_| !rest.starts_with(".reset()")) {
                    uses[input] = true;
                }
            }
        }
        // Only an input with the usual kind of name can be seen to be unused.
        for (is_used, name) in uses.iter_mut().zip(&self.names) {
            *is_used |= !name.starts_with("arg");
        }
        uses
    }

    fn read_assertion(&mut self, input: usize, sizes: &str, strides: &str) -> Option<()> {
        let (sizes, _) = split_list(sizes.strip_prefix('{')?)?;
        let (strides, _) = split_list(strides.strip_prefix('{')?)?;
        if sizes.len() != strides.len() || sizes.len() > MAX_RANK {
            return None;
        }
        for index in 0..sizes.len() {
            let size = self.formula(sizes[index]);
            let stride = self.formula(strides[index]);
            let dimension = self.dimension(input, index);
            dimension.size = size.or(dimension.size.take());
            dimension.stride = stride.or(dimension.stride.take());
        }
        Some(())
    }

    fn formula(&self, text: &str) -> Option<Expression> {
        let resolve =
            |name: &str| self.variable(name).map(Expression::variable).or_else(|| self.signature.symbol(name));
        Expression::parse(text, Language::Cpp, &resolve)
    }

    /// Reads `arg0_size[1]` or `arg0_stride[1]`.
    fn variable(&self, name: &str) -> Option<Variable> {
        let (array, index) = cut(name.strip_suffix(']')?, "[")?;
        let dimension = index.parse().ok().filter(|dimension| *dimension < MAX_RANK)?;
        match array.strip_suffix("_size") {
            Some(input) => Some(Variable::Size { input: self.position(input)?, dimension }),
            None => Some(Variable::Stride { input: self.position(array.strip_suffix("_stride")?)?, dimension }),
        }
    }

    fn position(&self, name: &str) -> Option<usize> {
        self.names.iter().position(|known| *known == name)
    }

    fn dimension(&mut self, input: usize, index: usize) -> &mut Dimension {
        grown(&mut self.signature.inputs[input], index)
    }
}

/// Reads a condition under which an input is refused, such as `arg0_size[0] > 512` or `1 != arg0_stride[1]`.
fn read_condition(input: &mut Input, name: &str, condition: &str) -> Option<()> {
    let (left, rest) = cut(condition, " ")?;
    let (comparison, right) = cut(rest, " ")?;
    if left.ends_with("_expected_dtype") || left.ends_with("_expected_device_type") {
        return Some(());
    }

    let (element, number) = if comparison == "!=" { (right, left) } else { (left, right) };
    let (array, index) = cut(element.strip_prefix(name)?.strip_suffix(']')?, "[")?;
    let dimension = grown(input, index.parse().ok().filter(|index| *index < MAX_RANK)?);
    let number = number.parse().ok()?;
    match (array, comparison) {
        ("_size", "!=") => dimension.range = Range::exactly(number),
        ("_size", "<") => dimension.range.least = number.max(1),
        ("_size", ">") => dimension.range.most = number,
        ("_stride", "!=") => dimension.stride = Some(Expression::constant(number)),
        _ => return None,
    }
    Some(())
}

/// Returns a dimension of an input, whose rank is raised to have it.
fn grown(input: &mut Input, index: usize) -> &mut Dimension {
    if input.dimensions.len() <= index {
        input.dimensions.resize_with(index + 1, Dimension::default);
    }
    &mut input.dimensions[index]
}
