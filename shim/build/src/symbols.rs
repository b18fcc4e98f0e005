//! Writes a typed Rust constant for each kernel of a bundle.

use gpushim_bundle::{Bundle, Contents, Kernel, Target};

/// A Rust file, and why any kernel is missing from it.
#[derive(Default)]
pub struct Symbols {
    pub code: String,
    pub warnings: Vec<String>,
}

pub fn generate(bundle: &Bundle) -> Symbols {
    let all = distinct_kernels(bundle);
    let mut symbols = Symbols::default();
    let mut taken = Vec::new();
    for kernel in &all.kernels {
        let overloaded = all.kernels.iter().filter(|k| k.name == kernel.name).count() > 1;
        // Not the mangled symbol, which differs between vendors.
        let name = match kernel.aliases.first() {
            _ if overloaded && kernel.symbol != kernel.name => kernel.signature(),
            Some(alias) => alias.clone(),
            None => kernel.name.clone(),
        };
        let tuple = match argument_tuple(bundle, kernel, &name) {
            Ok(tuple) => tuple,
            Err(why) => {
                symbols
                    .warnings
                    .push(format!("`{name}` gets no typed symbol: {why}"));
                continue;
            }
        };
        let mut constant = constant_name(&name);
        while taken.contains(&constant) {
            constant.push('_');
        }
        symbols.code += &format!(
            "#[doc = {doc:?}]\n#[allow(dead_code, clippy::type_complexity)]\n\
             pub const {constant}: ::gpushim::KernelSymbol<{tuple}> =\n    \
             ::gpushim::KernelSymbol::new({name:?});\n",
            doc = format!("The kernel `{}`.", kernel.signature()),
        );
        taken.push(constant);
    }
    symbols
}

/// Each kernel once, in an order that does not depend on which targets could be built.
fn distinct_kernels(bundle: &Bundle) -> Contents {
    let mut images: Vec<_> = bundle.images.iter().collect();
    images.sort_by_key(|image| !matches!(image.target, Target::Cpu(_)));
    let mut all = Contents::default();
    for image in images {
        let new = (image.contents.kernels.iter()).filter(|kernel| {
            all.kernel(&kernel.symbol).is_err() && all.kernel(&kernel.signature()).is_err()
        });
        let new: Vec<_> = new.cloned().collect();
        all.kernels.extend(new);
    }
    all.kernels.sort_by_cached_key(Kernel::signature);
    all
}

fn argument_tuple(bundle: &Bundle, kernel: &Kernel, name: &str) -> Result<String, &'static str> {
    let sizes = |kernel: &Kernel| {
        Some(Vec::from_iter(
            kernel.parameters.as_ref()?.iter().map(|p| p.size),
        ))
    };
    let mut twins = (bundle.images.iter()).filter_map(|image| image.contents.kernel(name).ok());
    if twins.any(|twin| sizes(twin) != sizes(kernel)) {
        return Err("its parameters differ between targets");
    }
    let types = (kernel.parameters.as_ref()).and_then(|all| {
        all.iter()
            .map(|p| p.type_name.as_deref().map(rust_type))
            .collect()
    });
    let types: Vec<_> = types.ok_or("no compiler told its types; add the target `cpu`")?;
    let comma = if types.len() == 1 { "," } else { "" };
    Ok(format!("({}{comma})", types.join(", ")))
}

fn rust_type(portable: &str) -> String {
    match portable.split_once(' ') {
        Some((pointer @ ("*const" | "*mut"), pointee)) => {
            format!("{pointer} {}", rust_type(pointee))
        }
        _ => match portable {
            "i8" | "i16" | "i32" | "i64" | "u8" | "u16" | "u32" | "u64" | "f32" | "f64"
            | "bool" => portable.into(),
            "f16" | "bf16" => format!("::gpushim::{portable}"),
            _ => "::gpushim::Opaque".into(),
        },
    }
}

/// `ns::blurRows<float, -4>` gives `NS_BLUR_ROWS_FLOAT_NEG_4`.
fn constant_name(name: &str) -> String {
    let mut spaced = String::new();
    let (mut previous, mut in_cast) = (' ', false);
    for c in name.chars() {
        // A demangled `tile<16u>` reads `tile<(unsigned int)16>`.
        in_cast |= c == '(' && matches!(previous, '<' | ' ');
        match c {
            _ if in_cast => in_cast = c != ')',
            '-' => spaced += " neg ",
            '*' => spaced += " ptr ",
            _ if c.is_ascii_uppercase() && previous.is_ascii_lowercase() => spaced.extend([' ', c]),
            _ => spaced.push(if c.is_ascii_alphanumeric() { c } else { ' ' }),
        }
        previous = c;
    }
    let words = Vec::from_iter(spaced.split_whitespace())
        .join("_")
        .to_ascii_uppercase();
    if words.starts_with(|c: char| c.is_ascii_alphabetic()) {
        words
    } else {
        format!("KERNEL_{words}")
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use gpushim_bundle::Image;

    /// Symbols for a bundle with one image for each list of mangled names and parameter sizes.
    fn generated(images: &[&[(&str, &[usize])]]) -> Symbols {
        let images = images.iter().map(|kernels| {
            let mut contents = Contents::default();
            for (symbol, sizes) in *kernels {
                contents
                    .kernels
                    .push(Kernel::new(*symbol).with_sizes(sizes.iter().copied()));
            }
            Image::from_parts("sm_90".parse().unwrap(), b"", contents)
        });
        generate(&Bundle::new(images.collect()))
    }

    fn constants(symbols: &Symbols) -> Vec<String> {
        let lines = symbols
            .code
            .lines()
            .filter_map(|line| line.strip_prefix("pub const "));
        lines
            .map(|line| line.replace("::gpushim::", "").replace(" =", ""))
            .collect()
    }

    #[test]
    fn constants_are_named_as_rust_names_them() {
        for (name, constant) in [
            ("saxpy", "SAXPY"),
            ("ns::blurRows<float, -4>", "NS_BLUR_ROWS_FLOAT_NEG_4"),
            ("tile<(unsigned int)16, (short)2>", "TILE_16_2"),
            ("scale(float const*, int)", "SCALE_FLOAT_CONST_PTR_INT"),
            ("_3d", "KERNEL_3D"),
        ] {
            assert_eq!(constant_name(name), constant);
        }
    }

    #[test]
    fn overloads_and_names_that_differ_in_case_stay_apart() {
        let symbols = generated(&[&[
            ("_Z1fPf", &[8]),
            ("_Z1fi", &[4]),
            ("_Z1gv", &[]),
            ("_Z1Gv", &[]),
        ]]);
        let expected = [
            "G: KernelSymbol<()>",
            "F_FLOAT_PTR: KernelSymbol<(*mut f32,)>",
            "F_INT: KernelSymbol<(i32,)>",
            "G_: KernelSymbol<()>",
        ];
        assert_eq!(constants(&symbols), expected);
    }

    #[test]
    fn a_kernel_that_vendors_mangle_differently_is_one_constant() {
        let symbols = generated(&[
            &[("_Z1fP6float4", &[8])],
            &[("_Z1fP15HIP_vector_typeIfLj4EE", &[8])],
        ]);
        assert_eq!(constants(&symbols), ["F: KernelSymbol<(*mut Opaque,)>"]);
    }

    #[test]
    fn types_are_never_guessed() {
        let symbols = generated(&[&[("c", &[4]), ("_Z1f1S", &[4])], &[("_Z1f1S", &[8])]]);
        assert_eq!(symbols.code, "");
        assert!(symbols.warnings[0].starts_with("`c` gets no typed symbol"));
        assert!(symbols.warnings[1].ends_with("differ between targets"));
    }
}
