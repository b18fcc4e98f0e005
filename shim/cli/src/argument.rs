//! A kernel's arguments, as the command line spells them.

use crate::element::Element;
use crate::npy::{MOST_DIMENSIONS, byte_count};
use clap::builder::{OsStringValueParser, TypedValueParser};
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

const FORMS: &str =
    "write a scalar like i32:5, or a buffer like in:a.npy, inout:a.npy or out:c.npy:f32:1024";

#[derive(Clone, Debug, PartialEq)]
pub enum Argument {
    Scalar(Element, Vec<u8>),
    In(PathBuf),
    InOut(PathBuf),
    Out {
        path: PathBuf,
        element: Element,
        shape: Vec<usize>,
    },
}

impl Argument {
    /// A parser that leaves paths as they are, whatever their encoding.
    pub fn parser() -> impl TypedValueParser<Value = Self> {
        OsStringValueParser::new().try_map(|text: OsString| Self::parse(text.as_bytes()))
    }

    fn parse(text: &[u8]) -> Result<Self, String> {
        let is_colon = |byte: &u8| *byte == b':';
        let word = |bytes| String::from_utf8_lossy(bytes).to_ascii_lowercase();
        let path = |bytes: &[u8]| match bytes {
            [] => Err(format!("the file name is missing; {FORMS}")),
            _ => Ok(PathBuf::from(OsStr::from_bytes(bytes))),
        };
        let (kind, rest) = text.split_at(text.iter().position(is_colon).ok_or(FORMS)?);
        let rest = &rest[1..];
        match word(kind).as_str() {
            "in" => Ok(Self::In(path(rest)?)),
            "inout" => Ok(Self::InOut(path(rest)?)),
            // The path may hold colons of its own.
            "out" => match rest.rsplitn(3, is_colon).collect::<Vec<_>>()[..] {
                [shape, element, file] => {
                    let (element, shape) = (word(element).parse()?, parse_shape(&word(shape))?);
                    byte_count(element, &shape).ok_or("that is impossibly many elements")?;
                    Ok(Self::Out {
                        path: path(file)?,
                        element,
                        shape,
                    })
                }
                _ => Err("an output needs a type and a length, as in out:c.npy:f32:1024".into()),
            },
            name => {
                let element: Element = name.parse().map_err(|why| format!("{why}; {FORMS}"))?;
                Ok(Self::Scalar(element, element.encode(&word(rest))?))
            }
        }
    }
}

/// Reads `1024` or `512x512`.
fn parse_shape(text: &str) -> Result<Vec<usize>, String> {
    let shape: Result<Vec<_>, _> = text
        .split('x')
        .map(|extent| extent.trim().parse())
        .collect();
    shape
        .ok()
        .filter(|shape| shape.len() <= MOST_DIMENSIONS)
        .ok_or_else(|| {
            format!("{text:?} is not a length; write it like 1024, or like 512x512 for a shape")
        })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_keep_their_colons_and_case() {
        assert_eq!(
            Argument::parse(b"IN:C:/My Data.npy"),
            Ok(Argument::In("C:/My Data.npy".into()))
        );
        let out = Argument::Out {
            path: "12:30.npy".into(),
            element: "f32".parse().unwrap(),
            shape: vec![4, 100],
        };
        assert_eq!(Argument::parse(b"out:12:30.npy:F32:4X100"), Ok(out));
    }

    #[test]
    fn a_wrong_form_is_answered_with_the_right_one() {
        for (text, words) in [
            ("5", "i32:5"),
            ("int:5", "not a type"),
            ("in:", "file name is missing"),
            ("out:c.npy", "type and a length"),
            ("out:c.npy:f32:-1", "not a length"),
            ("out:c.npy:f32:1,000", "not a length"),
            ("out:c.npy:u64:2305843009213693953", "impossibly many"),
        ] {
            assert!(
                Argument::parse(text.as_bytes())
                    .unwrap_err()
                    .contains(words),
                "{text}"
            );
        }
    }
}
