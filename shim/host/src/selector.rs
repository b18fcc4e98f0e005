//! The text that names a device.

use crate::{DeviceInfo, Error, Result};

#[derive(Debug, PartialEq)]
pub(crate) enum Selector {
    /// The best GPU, or else the CPU.
    Auto,
    /// The best GPU.
    Gpu,
    /// A back end's device of that number, or its best.
    Backend(String, Option<u32>),
    Uuid(u128),
    /// Domain, bus, device and function.
    Pci([u32; 4]),
}

impl Selector {
    pub fn parse(typed: &str) -> Result<Self> {
        let text = typed.trim().to_lowercase();
        let (name, number) = text
            .split_once(':')
            .map_or((&*text, None), |(n, o)| (n, Some(o)));
        let is_name = !name.is_empty() && name.chars().all(crate::table::is_name_char);
        let named = || match (name, number.map(|number| number.trim().parse())) {
            ("auto" | "gpu", Some(_)) | (_, Some(Err(_))) => None,
            ("auto", None) => Some(Self::Auto),
            ("gpu", None) => Some(Self::Gpu),
            (_, ordinal) => {
                is_name.then(|| Self::Backend(name.into(), ordinal.and_then(Result::ok)))
            }
        };
        let selector = uuid(&text)
            .map(Self::Uuid)
            .or(pci_address(&text).map(Self::Pci));
        selector.or_else(named).ok_or_else(|| {
            Error::invalid(format!(
                "{typed:?} names no device; use auto, gpu, a back end (cuda, hip, cpu), \
                 a back end and a number (cuda:1), a UUID or a PCI address (0000:06:00.0)"
            ))
        })
    }

    /// Whether it admits a device of a back end that it admits.
    pub fn admits(&self, device: &DeviceInfo) -> bool {
        match self {
            Self::Auto | Self::Gpu => device.gpu,
            Self::Backend(_, ordinal) => ordinal.is_none_or(|ordinal| ordinal == device.ordinal),
            Self::Uuid(wanted) => device.uuid.as_deref().and_then(uuid) == Some(*wanted),
            Self::Pci(wanted) => {
                device.pci_address.as_deref().and_then(pci_address) == Some(*wanted)
            }
        }
    }
}

/// Reads 32 hex digits, with or without hyphens and the `GPU-` that vendors' tools print.
fn uuid(text: &str) -> Option<u128> {
    let text = text.strip_prefix("gpu-").unwrap_or(text);
    let digits = text.replace('-', "");
    match digits.len() {
        32 => u128::from_str_radix(&digits, 16).ok(),
        // AMD's tools print 16 digits, and HIP gives those very characters as the UUID's bytes.
        16 if u64::from_str_radix(&digits, 16).is_ok() => {
            Some(u128::from_be_bytes(digits.as_bytes().try_into().ok()?))
        }
        _ => None,
    }
}

/// Reads `[domain:]bus:device.function`, with a domain of any width.
fn pci_address(text: &str) -> Option<[u32; 4]> {
    let (slot, function) = text.split_once('.')?;
    let fields = slot
        .split(':')
        .chain([function])
        .map(|field| u32::from_str_radix(field, 16).ok());
    match fields.collect::<Option<Vec<_>>>()?[..] {
        [domain, bus, device, function] => Some([domain, bus, device, function]),
        [bus, device, function] => Some([0, bus, device, function]),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::Selector::{self, *};

    #[test]
    fn reads_selectors_as_people_and_tools_write_them() {
        let uuid = 0x0123_4567_89ab_cdef_0123_4567_89ab_cdef;
        for (text, selector) in [
            (" Auto\r\n", Auto),
            ("GPU", Gpu),
            ("CUDA", Backend("cuda".into(), None)),
            ("Hip:1", Backend("hip".into(), Some(1))),
            ("GPU-01234567-89AB-cdef-0123-456789abcdef", Uuid(uuid)),
            ("0123456789abcdef0123456789abcdef", Uuid(uuid)),
            (
                "GPU-0123456789abcdef",
                Uuid(u128::from_be_bytes(*b"0123456789abcdef")),
            ),
            ("00000000:3B:00.0", Pci([0, 0x3b, 0, 0])),
            ("3b:00.1", Pci([0, 0x3b, 0, 1])),
        ] {
            assert_eq!(Selector::parse(text).unwrap(), selector, "{text}");
        }
    }

    #[test]
    fn refuses_what_names_no_device() {
        for text in [
            "", ":0", "cuda:", "cuda:-1", "cuda:0:1", "gpu:0", "cuda 0", "cuda,hip",
        ] {
            let error = Selector::parse(text).unwrap_err();
            assert!(error.to_string().contains("names no device"), "{text}");
        }
    }
}
