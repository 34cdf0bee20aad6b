//! The JSON in a package: its metadata, its exported conditions, and the nesting of its inputs.

use crate::{Error, Result};
use hifijson::SliceLexer;
use hifijson::token::Lex;
use hifijson::value::{Value, parse_bounded};
use std::borrow::Cow;

const MAX_DEPTH: usize = 128;

pub type Json<'a> = Value<&'a str, Cow<'a, str>>;

/// Parses a whole text. `what` names it in the error.
pub fn parse<'a>(text: &'a str, what: &str) -> Result<Json<'a>> {
    let mut lexer = SliceLexer::new(text.as_bytes());
    let parsed = lexer.exactly_one(Lex::ws_peek, |next, lexer| parse_bounded(MAX_DEPTH, next, lexer));
    parsed.map_err(|reason| Error::file(format!("{what} is not JSON: {reason}")).help("compile the package again"))
}

pub fn entries<'j, 'a>(json: &'j Json<'a>) -> Option<&'j [(Cow<'a, str>, Json<'a>)]> {
    if let Value::Object(entries) = json { Some(entries) } else { None }
}

pub fn field<'j, 'a>(json: &'j Json<'a>, key: &str) -> Option<&'j Json<'a>> {
    entries(json)?.iter().find(|(name, _)| name == key).map(|(_, value)| value)
}

pub fn items<'j, 'a>(json: &'j Json<'a>) -> Option<&'j [Json<'a>]> {
    if let Value::Array(items) = json { Some(items) } else { None }
}

pub fn text<'j>(json: &'j Json) -> Option<&'j str> {
    if let Value::String(text) = json { Some(text) } else { None }
}

pub fn integer(json: &Json) -> Option<i64> {
    if let Value::Number((digits, _)) = json { digits.parse().ok() } else { None }
}

pub fn boolean(json: &Json) -> Option<bool> {
    if let Value::Bool(flag) = json { Some(*flag) } else { None }
}
