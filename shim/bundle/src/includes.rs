//! Follows `#include` with no compiler, so that a source can travel with its headers.
//!
//! Every branch of an `#if` is followed, since another chip may take another one.

use crate::source::{line_at, read_text, unreadable};
use crate::{Error, Source};
use std::ops::Range;
use std::path::{Path, PathBuf};

impl Source {
    /// The same source with every header that it includes from disk held in memory, and no path
    /// of this machine. Headers that are not in its folders are left to the compiler.
    ///
    /// It fails on `#include MACRO` and `#include_next`, which only a compiler can follow.
    pub fn self_contained(&self) -> Result<Source, Error> {
        Ok(self.gather()?.0)
    }

    /// Every file on disk that the source may include, by the path at which it is found.
    ///
    /// It fails where [`self_contained`](Self::self_contained) does.
    pub fn included_files(&self) -> Result<Vec<PathBuf>, Error> {
        Ok(self
            .gather()?
            .1
            .into_iter()
            .map(|file| file.found)
            .collect())
    }

    fn gather(&self) -> Result<(Source, Vec<File>), Error> {
        let mut gatherer = Gatherer {
            source: self,
            files: Vec::new(),
        };
        let mut whole = self.clone();
        whole.include_dirs.clear();
        whole.name = file_name(Path::new(&self.name));
        whole.text = gatherer.rewrite(&self.name, &self.text, None)?;
        for (name, text) in &mut whole.headers {
            *text = gatherer.rewrite(name, text, None)?;
        }
        let mut next = 0;
        while let Some(File { path, found }) = gatherer.files.get(next).cloned() {
            let text = read_text(&found)?;
            let text = gatherer.rewrite(&found.to_string_lossy(), &text, found.parent())?;
            whole.headers.push((carried_name(next, &path), text));
            next += 1;
        }
        Ok((whole, gatherer.files))
    }
}

#[derive(Clone)]
struct File {
    /// With links resolved, so that two ways to one file give one header.
    path: PathBuf,
    /// With links kept: its own includes start beside this.
    found: PathBuf,
}

struct Gatherer<'a> {
    source: &'a Source,
    files: Vec<File>,
}

impl Gatherer<'_> {
    /// Points each include of a file on disk at that file's carried name, and queues the file.
    fn rewrite(&mut self, name: &str, text: &str, folder: Option<&Path>) -> Result<String, Error> {
        let operands = operands(text).map_err(|offset| {
            Error::InvalidSource(format!(
                "{name}:{}: an #include that a macro computes cannot be carried in a bundle, nor \
                 can #include_next; name the file, or leave the source out of the bundle",
                line_at(text.as_bytes(), offset)
            ))
        })?;
        let (mut rewritten, mut done) = (String::new(), 0);
        for operand in operands {
            let folder = folder.filter(|_| text[operand.clone()].starts_with('"'));
            let Some(found) = self.find(&text[operand.start + 1..operand.end - 1], folder) else {
                continue;
            };
            rewritten += &text[done..operand.start];
            rewritten += &format!("\"{}\"", self.queue(&found)?);
            done = operand.end;
        }
        Ok(rewritten + &text[done..])
    }

    fn find(&self, name: &str, folder: Option<&Path>) -> Option<PathBuf> {
        let beside = folder.map(|folder| folder.join(name));
        let in_memory = self.source.headers.iter().any(|(held, _)| held == name);
        let searched = (self.source.include_dirs.iter().map(|dir| dir.join(name)))
            .chain(Path::new(name).is_absolute().then(|| name.into()))
            .filter(|_| !in_memory);
        beside
            .into_iter()
            .chain(searched)
            .find(|path| path.is_file())
    }

    fn queue(&mut self, found: &Path) -> Result<String, Error> {
        let path = found.canonicalize().map_err(unreadable(found))?;
        let known = self.files.iter().position(|file| file.path == path);
        let name = carried_name(known.unwrap_or(self.files.len()), &path);
        if known.is_none() {
            let found = found.into();
            self.files.push(File { path, found });
        }
        Ok(name)
    }
}

/// The numbered folder keeps apart files of one name, and hides none of the compiler's headers.
fn carried_name(index: usize, path: &Path) -> String {
    format!("included-{}/{}", index + 1, file_name(path))
}

fn file_name(path: &Path) -> String {
    let name = path.file_name().unwrap_or_default();
    name.to_string_lossy().into()
}

/// Where `#include` and `__has_include` name a file, with the quotes or angle brackets. The error
/// is the offset of an `#include` that names none.
fn operands(text: &str) -> Result<Vec<Range<usize>>, usize> {
    let code = without_comments(text);
    let offset_of = |part: &str| part.as_ptr().addr() - code.as_ptr().addr();
    let operand = |rest: &str| {
        let rest = rest.trim_start_matches([' ', '\t', '(']);
        let close = match rest.chars().next()? {
            '"' => '"',
            '<' => '>',
            _ => return None,
        };
        Some(offset_of(rest)..offset_of(rest) + rest[1..].find(close)? + 2)
    };
    let mut found = Vec::new();
    for line in code.lines() {
        let Some(directive) = line.trim_start().strip_prefix('#') else {
            continue;
        };
        match directive.trim_start().strip_prefix("include") {
            Some(rest) => found.push(operand(rest).ok_or(offset_of(line))?),
            None => found.extend(directive.split("__has_include").skip(1).filter_map(operand)),
        }
    }
    Ok(found)
}

/// Blanks comments, and keeps every offset and line.
pub(crate) fn without_comments(text: &str) -> String {
    let mut code = String::with_capacity(text.len());
    let mut rest = text;
    while let Some(start) = rest.find(['/', '"', '\'']) {
        code += &rest[..start];
        rest = &rest[start..];
        let comment = match rest.get(..2) {
            Some("//") => Some(rest.find('\n').unwrap_or(rest.len())),
            Some("/*") => Some(rest[2..].find("*/").map_or(rest.len(), |end| end + 4)),
            _ => None,
        };
        let (part, after) = rest.split_at(comment.unwrap_or_else(|| literal_length(rest)));
        match comment {
            Some(_) => code.extend(part.bytes().map(|b| if b == b'\n' { '\n' } else { ' ' })),
            None => code += part,
        }
        rest = after;
    }
    code + rest
}

/// The length of the string or character that `text` starts with; 1 if it starts with neither.
fn literal_length(text: &str) -> usize {
    let bytes = text.as_bytes();
    let mut end = 1;
    while let Some(&byte) = bytes.get(end).filter(|&&b| b != b'\n' && bytes[0] != b'/') {
        if byte == bytes[0] {
            return end + 1;
        }
        end += if byte == b'\\' { 2 } else { 1 };
    }
    1
}
