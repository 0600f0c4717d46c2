//! Parses TOML from an untrusted source.

use serde::de::DeserializeOwned;
use toml_parser::Source;
use toml_parser::lexer::TokenKind::*;

/// The deepest nesting allowed. The parser limits dotted keys and brackets separately, but together they can
/// nest thousands deep, which overflows a thread's stack.
const DEEPEST: usize = 64;

/// Deserialises `text`. An error is one line, and gives its line and column.
pub(crate) fn parse_toml<T: DeserializeOwned>(text: &str) -> Result<T, String> {
    check_toml_depth(text)?;
    toml::from_str(text).map_err(|error| match error.span() {
        Some(span) => at(text, span.start, error.message()),
        None => error.message().to_owned(),
    })
}

pub(crate) fn check_toml_depth(text: &str) -> Result<(), String> {
    // `open` holds, for each open bracket, the token that closes it and the depth inside it.
    let mut open = Vec::new();
    let mut depth = 0;
    for token in Source::new(text).lex() {
        match (token.kind(), open.last().copied()) {
            (Dot, _) => depth += 1,
            (kind @ (LeftSquareBracket | LeftCurlyBracket), _) => {
                depth += 1;
                let close =
                    if kind == LeftCurlyBracket { RightCurlyBracket } else { RightSquareBracket };
                open.push((close, depth));
            }
            (Comma, Some((_, inside))) => depth = inside,
            (Newline, None) => depth = 0,
            (kind, Some((close, _))) if kind == close => {
                open.pop();
                depth = open.last().map_or(0, |&(_, inside)| inside);
            }
            _ => {}
        }
        if depth > DEEPEST {
            let cause = format!("this is nested past the limit of {DEEPEST} levels");
            return Err(at(text, token.span().start(), &cause));
        }
    }
    Ok(())
}

fn at(text: &str, byte: usize, cause: &str) -> String {
    let before = &text[..text.floor_char_boundary(byte)];
    let line = before.matches('\n').count() + 1;
    let column = before.chars().rev().take_while(|&c| c != '\n').count() + 1;
    format!("line {line}, column {column}: {cause}")
}
