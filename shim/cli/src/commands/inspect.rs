//! `gpushim inspect`.

use crate::program::{self, Kind};
use crate::terminal::{Format, HEADING, bytes};
use anyhow::{Context, Result, bail};
use gpushim_bundle::{Bundle, Contents, Kernel};
use serde::Serialize;
use std::fmt;
use std::path::PathBuf;

const EXAMPLES: &str = "\
Examples:
  gpushim inspect blur.gpushim
  gpushim inspect blur.cubin --json";

/// List the targets, kernels and variables in a bundle or a vendor's image
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Inspect {
    /// A bundle; or PTX, a cubin, a fatbin or an AMD code object
    bundle: PathBuf,
    #[command(flatten)]
    pub format: Format,
}

#[derive(Serialize)]
pub struct Report {
    pub images: Vec<Image>,
    /// The name of the source that a bundle carries.
    source: Option<String>,
}

#[derive(Serialize)]
pub struct Image {
    pub target: String,
    bytes: usize,
    #[serde(flatten)]
    contents: Contents,
}

impl Inspect {
    pub fn run(&self) -> Result<Report> {
        let name = self.bundle.display().to_string();
        let Kind::Compiled(file) = program::read_file(&self.bundle)? else {
            bail!(
                "{name} is not a bundle or a kernel image; `gpushim build` makes a bundle from source"
            );
        };
        let report = if Bundle::is_bundle(&file) {
            Bundle::parse(&file).map(|bundle| Report::of(&bundle))
        } else {
            Report::of_image(&file)
        };
        report.context(name)
    }
}

impl Report {
    pub fn of(bundle: &Bundle) -> Self {
        let images = bundle.images.iter().map(|image| Image {
            target: image.target.to_string(),
            bytes: image.code.len(),
            contents: image.contents.clone(),
        });
        Self {
            images: images.collect(),
            source: bundle.source.as_ref().map(|source| source.name.clone()),
        }
    }

    fn of_image(code: &[u8]) -> Result<Self, gpushim_bundle::Error> {
        let found = gpushim_bundle::inspect(code)?;
        let mut targets: Vec<_> = found.targets.iter().map(ToString::to_string).collect();
        if targets.is_empty() {
            targets.push("unknown".into());
        }
        let image = |target| Image {
            target,
            bytes: code.len(),
            contents: found.contents.clone(),
        };
        Ok(Self {
            images: targets.into_iter().map(image).collect(),
            source: None,
        })
    }
}

fn describe(kernel: &Kernel) -> String {
    let mut text = kernel.name.clone();
    if let Some(parameters) = &kernel.parameters {
        let types = parameters
            .iter()
            .map(|p| p.type_name.clone().unwrap_or(format!("{} bytes", p.size)));
        text += &format!("({})", types.collect::<Vec<_>>().join(", "));
    }
    let notes: Vec<_> = kernel
        .compiler
        .iter()
        .chain(&kernel.reason)
        .map(String::as_str)
        .collect();
    if !notes.is_empty() {
        text += &format!("  [{}]", notes.join(": "));
    }
    text
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for image in &self.images {
            writeln!(
                f,
                "{HEADING}{}{HEADING:#}, {}",
                image.target,
                bytes(image.bytes as u64)
            )?;
            for kernel in &image.contents.kernels {
                writeln!(f, "  kernel    {}", describe(kernel))?;
            }
            for global in &image.contents.globals {
                writeln!(
                    f,
                    "  variable  {}, {}",
                    global.name,
                    bytes(global.size as u64)
                )?;
            }
        }
        self.source
            .iter()
            .try_for_each(|name| writeln!(f, "{HEADING}source{HEADING:#}, {name}"))
    }
}
