//! Reads a dictionary as libFuzzer and AFL++ do: lines such as `name="text\x00"`, or a folder of tokens.

use std::fs;
use std::path::Path;

use anyhow::{Context as _, Result};

use crate::store::files_in;

pub(crate) fn read(path: &Path) -> Result<Vec<Vec<u8>>> {
    let tokens = match path.is_dir() {
        true => files_in(path),
        false => fs::read(path)
            .map_err(Into::into)
            .and_then(|text| parse(&text)),
    };
    tokens.with_context(|| format!("cannot read the dictionary {}", path.display()))
}

fn parse(text: &[u8]) -> Result<Vec<Vec<u8>>> {
    let text = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text);
    let lines = (1..).zip(text.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii));
    let entries = lines.filter(|(_, line)| !line.is_empty() && !line.starts_with(b"#"));
    let token = |(number, line)| {
        token(line).with_context(|| {
            format!(
                r#"line {number} is not "TEXT" or NAME="TEXT", with the escapes \\, \" and \xNN"#
            )
        })
    };
    entries.map(token).collect()
}

fn token(line: &[u8]) -> Option<Vec<u8>> {
    let mut rest = line[memchr::memchr(b'"', line)? + 1..].strip_suffix(b"\"")?;
    let mut token = Vec::new();
    while !rest.is_empty() {
        let (byte, size) = match *rest {
            [b'\\', byte @ (b'\\' | b'"'), ..] => (byte, 2),
            [b'\\', b'x', high, low, ..] => {
                let digit = |digit| char::from(digit).to_digit(16);
                ((16 * digit(high)? + digit(low)?) as u8, 4)
            }
            [b'\\', ..] | [] => return None,
            [byte, ..] => (byte, 1),
        };
        token.push(byte);
        rest = &rest[size..];
    }
    Some(token)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_forms_of_both_tools_are_read_and_a_bad_line_is_named() {
        let text = "\u{feff}# words\r\n\r\nkey@1 = \"a\\\"b\"\r\n  \"\\xF7\\\\\"\n\"é\"";
        let expected: [&[u8]; 3] = [b"a\"b", b"\xf7\\", "é".as_bytes()];
        assert_eq!(parse(text.as_bytes()).unwrap(), expected);
        for line in ["plain", "\"", "\"open", r#""\n""#, r#""\x4""#, r#""\x+4""#] {
            let error = parse(format!("\n{line}").as_bytes()).unwrap_err();
            assert!(error.to_string().starts_with("line 2 "), "{line}");
        }
    }
}
