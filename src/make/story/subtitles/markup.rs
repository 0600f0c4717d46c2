//! Takes the tags, escapes and entities out of a cue, and leaves its words.

use std::collections::HashSet;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Format {
    SubRip,
    WebVtt,
    Ass,
}

/// The names that are tags even in a SubRip cue that never closes them. SubRip shows any other word in angle
/// brackets, as in `Press <Space>`.
const TAGS: [&str; 17] = [
    "b", "i", "u", "s", "br", "font", "em", "strong", "span", "div", "small", "big", "sub", "sup",
    "ruby", "rt", "rp",
];
/// A bracket that is not closed within this many bytes is plain text.
const LONGEST_TAG: usize = 1024;

pub(super) fn plain_text(cue: &str, format: Format) -> String {
    let text = without_overrides(cue, format);
    let text = match format {
        Format::WebVtt => text,
        _ => text.replace("\\N", "\n").replace("\\n", "\n").replace("\\h", "\u{a0}"),
    };
    match format {
        Format::Ass => text,
        // Unescaping as an HTML attribute leaves "rock&notes" alone. As HTML text, "&not" would be replaced.
        _ => htmlize::unescape_attribute(without_tags(&text, format)).into_owned(),
    }
}

/// Splits text that begins with `open` into what the brackets hold and what follows them.
fn bracketed(text: &str, open: char, close: char) -> Option<(&str, &str)> {
    let rest = text.strip_prefix(open)?;
    let end = rest[..rest.floor_char_boundary(LONGEST_TAG)].find([open, close])?;
    Some((&rest[..end], rest[end..].strip_prefix(close)?))
}

/// Takes out codes in braces, such as `{\an8}` and `{y:i}`, which files in any format carry over
/// from the one that they were converted from.
fn without_overrides(mut rest: &str, format: Format) -> String {
    let is_code = |inside: &str| match inside.as_bytes() {
        [b'\\', ..] => true,
        [letter, b':', ..] if b"cfopsy".contains(&letter.to_ascii_lowercase()) => true,
        _ => format == Format::Ass,
    };
    let mut text = String::new();
    let mut is_drawing = false;
    while let Some(letter) = rest.chars().next() {
        if let Some((codes, after)) =
            bracketed(rest, '{', '}').filter(|(inside, _)| is_code(inside))
        {
            // From `\p1` until `\p0`, the text is the outline of a shape.
            let scale =
                codes.rsplit('\\').find_map(|code| code.strip_prefix('p')?.parse::<u8>().ok());
            is_drawing = scale.map_or(is_drawing, |scale| scale > 0);
            rest = after;
        } else {
            text.extend((!is_drawing).then_some(letter));
            rest = &rest[letter.len_utf8()..];
        }
    }
    text
}

/// Takes out HTML-like tags. The reading of ruby text goes in parentheses after its word.
fn without_tags(mut rest: &str, format: Format) -> String {
    let closers = rest.match_indices("</").filter_map(|(at, _)| bracketed(&rest[at..], '<', '>'));
    let closed = HashSet::from_iter(closers.map(|(inside, _)| Tag::of(inside).name));
    let mut text = String::new();
    let mut is_in_reading = false;
    let mut is_in_own_parenthesis = false;
    while let Some(letter) = rest.chars().next() {
        let tag = bracketed(rest, '<', '>').map(|(inside, after)| (Tag::of(inside), after));
        let Some((tag, after)) = tag.filter(|(tag, _)| tag.is_markup(format, &closed)) else {
            text.extend((!is_in_own_parenthesis).then_some(letter));
            rest = &rest[letter.len_utf8()..];
            continue;
        };
        rest = after;
        match &*tag.name {
            "br" | "p" | "div" => text.push('\n'),
            "rp" => is_in_own_parenthesis = !tag.is_closing,
            "rt" | "ruby" => {
                text.extend(is_in_reading.then_some(')'));
                is_in_reading = tag.name == "rt" && !tag.is_closing;
                is_in_own_parenthesis = false;
                text.extend(is_in_reading.then_some('('));
            }
            _ => {}
        }
    }
    text.extend(is_in_reading.then_some(')'));
    text
}

/// What stands between two angle brackets.
struct Tag<'a> {
    inside: &'a str,
    is_closing: bool,
    /// The tag's name, in lower case.
    name: String,
    /// What follows the name, such as attributes, classes or a speaker.
    rest: &'a str,
}

impl<'a> Tag<'a> {
    fn of(inside: &'a str) -> Self {
        let named = inside.trim().trim_start_matches('/').trim_start();
        let rest = named.trim_start_matches(|c: char| c.is_ascii_alphanumeric());
        let name = named[..named.len() - rest.len()].to_ascii_lowercase();
        Self { inside, is_closing: inside.trim_start().starts_with('/'), name, rest }
    }

    /// True if the brackets are markup and not words to show. `closed` has the names of the cue's closing tags.
    fn is_markup(&self, format: Format, closed: &HashSet<String>) -> bool {
        let Self { inside, name, rest, .. } = self;
        let is_time = inside.contains('.') && super::cue::seconds(inside).is_some();
        if !name.starts_with(|c: char| c.is_ascii_alphabetic()) {
            return is_time || inside.starts_with("!--");
        }
        let is_bare = matches!(rest.trim(), "" | "/");
        let is_tight = !inside.starts_with(char::is_whitespace);
        let is_from_webvtt = ["c.", "v.", "v ", "lang "].iter().any(|it| inside.starts_with(it));
        let has_attributes = rest.starts_with(char::is_whitespace) && rest.contains('=');
        self.is_closing
            || (is_bare && TAGS.contains(&&**name))
            || (is_tight && (format == Format::WebVtt || is_from_webvtt || has_attributes))
            || (closed.contains(name) && (is_bare || has_attributes || rest.starts_with('.')))
            || (name == "font" && is_tight)
    }
}
