//! Compiles the self-test for the CPU, so that running it needs no compiler.

use gpushim_bundle::{Bundle, Source};
use std::env;
use std::error::Error;
use std::path::Path;

const KERNELS: &str = "kernels/selftest.cu";

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed={KERNELS}");
    println!("cargo::rerun-if-env-changed=CXX");
    let source = Source::new("selftest.cu", std::fs::read_to_string(KERNELS)?);
    let target = format!("cpu:{}", env::var("CARGO_CFG_TARGET_ARCH")?).parse()?;
    let mut bundle = Bundle::default();
    match gpushim_compile::compile(&source, &target) {
        Ok(compiled) => bundle.images.push(compiled.image),
        // The rest of the command is of use without it.
        Err(error) => {
            println!("cargo::warning=`gpushim selftest` will need a C++ compiler when it runs:");
            error
                .to_string()
                .lines()
                .for_each(|line| println!("cargo::warning={line}"));
        }
    }
    bundle.source = Some(source);
    let file = Path::new(&env::var("OUT_DIR")?).join("selftest.gpushim");
    Ok(std::fs::write(file, bundle.to_bytes())?)
}
