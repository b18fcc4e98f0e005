//! C++ in kernels, the ways to declare one, variables, `printf` and `assert`.

use crate::{Case, Outcome, Rig, expect_error};
use gpushim::{ByValue, ErrorKind, Grid, Source};
use half::f16;
use std::io::{Read, Seek};
use std::os::fd::{AsFd, AsRawFd};

pub const CASES: &[Case] = crate::cases![
    kernels_however_they_are_declared,
    device_and_constant_variables,
    parameters_of_every_size,
    vector_types_have_one_layout,
    lambdas_recursion_and_indirect_calls,
    printf_reaches_standard_output => alone,
    a_failed_assert_is_an_error => faulting,
];

const TEMPLATES: [&str; 2] = [
    "outer::sized<double, Sign::plus, 3>",
    "outer::sized<narrow, Sign::minus, 5>",
];

pub(super) fn source() -> Source {
    let text = include_str!("../../../kernels/dialect_language.cu");
    (TEMPLATES.into_iter()).fold(Source::new("dialect_language.cu", text), Source::kernel)
}

fn kernels_however_they_are_declared(rig: &Rig) -> Outcome {
    let (stream, module) = (rig.device.stream()?, rig.compile(source())?);
    let mut out = stream.zeros::<i32>(1)?;
    for (name, expected) in [
        ("plain", 1),
        ("unmangled", 2),
        ("outer::inner::nested", 3),
        ("unmangled_and_nested", 4),
        ("made_5", 5),
        ("overloaded(int*)", 6),
        ("overloaded(unsigned*)", 7),
        ("instantiated<8>", 8),
        (TEMPLATES[0], 24),
        (TEMPLATES[1], -10),
    ] {
        // SAFETY: each writes one word.
        unsafe { stream.launch(&module.kernel(name)?, Grid::new(1, 1), (&mut out,)) }?;
        assert_eq!(stream.download(&out)?, [expected], "{name}");
    }
    Ok(())
}

fn device_and_constant_variables(rig: &Rig) -> Outcome {
    let (stream, module) = (rig.device.stream()?, rig.compile(source())?);
    let (kernel, mut out) = (module.kernel("variables")?, stream.zeros::<i32>(2)?);
    let mut weights = module.global::<i32>("weights")?;
    let mut pair = module.global::<f32>("outer::pair")?;
    assert_eq!(stream.download(&weights)?, [1, 2, 3, 4]);
    assert_eq!(stream.download(&pair)?, [0.0; 2]);
    stream.write(&mut pair, &[1.5, 2.5])?;
    // SAFETY: it writes one word.
    unsafe { stream.launch(&kernel, Grid::new(1, 1), (out.slice_mut(..1)?,)) }?;
    assert_eq!(stream.download(&pair)?, [2.5, 1.5]);
    stream.write(&mut weights, &[10, 0, 0, 40])?;
    // SAFETY: as above.
    unsafe { stream.launch(&kernel, Grid::new(1, 1), (out.slice_mut(1..)?,)) }?;
    assert_eq!(stream.download(&out)?, [1105, 2151]);
    assert_eq!(stream.download(&module.global::<u64>("calls")?)?, [12]);
    Ok(())
}

fn parameters_of_every_size(rig: &Rig) -> Outcome {
    let (stream, module) = (rig.device.stream()?, rig.compile(source())?);
    let mut out = stream.zeros::<f64>(10)?;
    let padded = [3, 4.5f64.to_bits(), 0, u64::from(5.5f32.to_bits()) << 32];
    let (half, triple) = (f16::from_f32(7.5).to_bits(), [0.0f32, 0.0, 8.5]);
    let (padded, triple) = (ByValue(padded), ByValue(triple));
    let arguments = (
        1i8,
        2.5f64,
        padded,
        -6i16,
        true,
        half,
        triple,
        -1i64 << 40,
        &mut out,
    );
    // SAFETY: the arguments have the parameters' layouts. All threads write the same ten numbers.
    unsafe { stream.launch(&module.kernel("parameters")?, Grid::new(2, 3), arguments) }?;
    let expected = [
        1.0,
        2.5,
        3.0,
        4.5,
        5.5,
        -6.0,
        1.0,
        7.5,
        8.5,
        -(2f64.powi(40)),
    ];
    assert_eq!(stream.download(&out)?, expected);
    Ok(())
}

fn vector_types_have_one_layout(rig: &Rig) -> Outcome {
    let (stream, module) = (rig.device.stream()?, rig.compile(source())?);
    let mut out = stream.zeros::<i32>(28)?;
    // SAFETY: it writes 28 words.
    unsafe { stream.launch(&module.kernel("vectors")?, Grid::new(1, 1), (&mut out,)) }?;
    let aligned_to_their_size = [2, 4, 4, 8, 8, 16, 8, 16, 16, 16].map(|size| [size; 2]);
    let expected = [
        aligned_to_their_size.as_flattened(),
        &[12, 4, 12, 4, 4, 5, 1, 7],
    ]
    .concat();
    assert_eq!(stream.download(&out)?, expected);
    Ok(())
}

fn lambdas_recursion_and_indirect_calls(rig: &Rig) -> Outcome {
    let (stream, module) = (rig.device.stream()?, rig.compile(source())?);
    let mut out = stream.zeros::<[i32; 4]>(64)?;
    // SAFETY: each thread writes its four words, and there are two functions to choose from.
    unsafe {
        stream.launch(
            &module.kernel("functions")?,
            Grid::new(1, 64),
            (1, &mut out),
        )
    }?;
    let fibonacci = [0, 1, 1, 2, 3, 5, 8, 13];
    let expected = (0..64).map(|t| {
        [
            (2 * t + 1) * t + 1,
            fibonacci[t as usize % 8],
            t ^ 1,
            4 - t % 2,
        ]
    });
    assert_eq!(stream.download(&out)?, expected.collect::<Vec<_>>());
    Ok(())
}

fn printf_reaches_standard_output(rig: &Rig) -> Outcome {
    let (stream, kernel) = (
        rig.device.stream()?,
        rig.compile(source())?.kernel("greet")?,
    );
    let mut file = tempfile::tempfile().expect("a temporary file");
    let saved = std::io::stdout()
        .as_fd()
        .try_clone_to_owned()
        .expect("a free descriptor");
    // SAFETY: the descriptor is open, and this case has the process to itself.
    let redirect = |to: &dyn AsRawFd| unsafe { libc::dup2(to.as_raw_fd(), libc::STDOUT_FILENO) };
    redirect(&file);
    // SAFETY: it touches no memory.
    let launched = unsafe { stream.launch(&kernel, Grid::new(2, 8), (-7,)) };
    let finished = launched.and_then(|()| stream.synchronize());
    redirect(&saved);
    finished?;
    let mut text = String::new();
    (file.rewind().and_then(|()| file.read_to_string(&mut text))).expect("a readable file");
    assert_eq!(text, "thread 3: -7  1.50 text 10000000000%\n".repeat(2));
    Ok(())
}

fn a_failed_assert_is_an_error(rig: &Rig) -> Outcome {
    let (stream, kernel) = (
        rig.device.stream()?,
        rig.compile(source())?.kernel("insist")?,
    );
    let run = |number: i32| {
        // SAFETY: it touches no memory.
        unsafe { stream.launch(&kernel, Grid::new(2, 64), (number,)) }?;
        stream.synchronize()
    };
    run(64)?;
    assert!(expect_error(run(37), ErrorKind::KernelFault)?.is_fatal());
    Ok(())
}
