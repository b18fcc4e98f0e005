//! A cache entry's bytes: the magic, a checksum, a line of JSON, the code, and the IR of any
//! kernels that have none yet.
//!
//! The checksum is BLAKE3 of all that follows it, keyed with the entry's key, so that a file under the
//! wrong name fails it too.

use crate::{Compiled, Deferred};
use gpushim_bundle::{Contents, Image, Target};
use serde::{Deserialize, Serialize};
use std::path::PathBuf;

/// Its last byte is the format's version.
const MAGIC: &[u8] = b"GPUSHIM-CACHE\0\0\x01";

#[derive(Serialize, Deserialize)]
struct Description {
    target: Target,
    contents: Contents,
    log: String,
    #[serde(default)]
    included: Vec<PathBuf>,
    #[serde(default)]
    inputs: String,
    /// With the bytes of the code, after which the IR starts.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    deferred: Option<(Deferred, usize)>,
}

pub fn encode(key: &blake3::Hash, compiled: &Compiled) -> serde_json::Result<Vec<u8>> {
    let (code, deferred) = (&*compiled.image.code, compiled.deferred.as_ref());
    let mut body = serde_json::to_vec(&Description {
        target: compiled.image.target.clone(),
        contents: compiled.image.contents.clone(),
        log: compiled.log.clone(),
        included: compiled.included.clone(),
        inputs: compiled.inputs.clone(),
        deferred: deferred.map(|deferred| (deferred.clone(), code.len())),
    })?;
    body.push(b'\n');
    body.extend(code);
    body.extend(deferred.map_or("", |deferred| &deferred.ir).as_bytes());
    let checksum = blake3::keyed_hash(key.as_bytes(), &body);
    Ok([MAGIC, checksum.as_bytes(), &body].concat())
}

/// `None` if the entry is damaged, or of another version.
pub fn decode(key: &blake3::Hash, bytes: &[u8]) -> Option<Compiled> {
    let (checksum, body) = bytes.strip_prefix(MAGIC)?.split_first_chunk()?;
    if blake3::keyed_hash(key.as_bytes(), body) != *checksum {
        return None;
    }
    let (line, rest) = body.split_at(body.iter().position(|&byte| byte == b'\n')? + 1);
    let found: Description = serde_json::from_slice(line).ok()?;
    let (deferred, code_bytes) = found.deferred.unzip();
    let (code, ir) = rest.split_at_checked(code_bytes.unwrap_or(rest.len()))?;
    let ir = str::from_utf8(ir).ok()?.into();
    let image = Image::from_parts(found.target, code.to_vec(), found.contents);
    Some(Compiled {
        inputs: found.inputs,
        deferred: deferred.map(|deferred| Deferred { ir, ..deferred }),
        ..Compiled::new(image, found.included, found.log)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_entry_of_version_1_opens() {
        let sample = include_bytes!("../../tests/samples/version-1.kernel");
        let compiled = decode(&blake3::hash(b"sample"), sample).unwrap();
        assert_eq!(compiled.image.target.to_string(), "compute_75");
        assert_eq!(compiled.image.contents.kernels[0].name, "scale");
        assert!(compiled.image.code.starts_with(b".version"));
        assert_eq!(compiled.log, "a warning");
    }
}
