//! The math functions, for floats and doubles, at arguments between 0 and 1.
//!
//! Those that Rust lacks are worked out from their definitions.

use super::numbers::{Row, Value, row};
use std::f64::consts::{FRAC_2_SQRT_PI, PI, SQRT_2};

/// Simpson's rule.
fn integral(f: impl Fn(f64) -> f64, from: f64, to: f64) -> f64 {
    const STEPS: u32 = 200;
    let width = (to - from) / f64::from(STEPS);
    let starts = (0..STEPS).map(|step| from + f64::from(step) * width);
    let sum: f64 = starts
        .map(|t| f(t) + 4.0 * f(t + width / 2.0) + f(t + width))
        .sum();
    sum * width / 6.0
}

fn erf(x: f64) -> f64 {
    FRAC_2_SQRT_PI * integral(|t| (-t * t).exp(), 0.0, x)
}

/// Newton's method.
fn erfinv(y: f64) -> f64 {
    (0..9).fold(0.0, |x, _| {
        x - (erf(x) - y) * (x * x).exp() / FRAC_2_SQRT_PI
    })
}

/// Stirling's series, once the argument has been raised by 30.
fn lgamma(x: f64) -> f64 {
    let n = x + 30.0;
    let raised = (n - 0.5) * n.ln() - n + (2.0 * PI).ln() / 2.0 + 1.0 / (12.0 * n)
        - 1.0 / (360.0 * n.powi(3));
    raised - (0..30).map(|k| (x + f64::from(k)).ln()).sum::<f64>()
}

fn bessel_j(order: f64, x: f64) -> f64 {
    integral(|t| (order * t - x * t.sin()).cos(), 0.0, PI) / PI
}

fn bessel_i(order: f64, x: f64) -> f64 {
    integral(|t| (x * t.cos()).exp() * (order * t).cos(), 0.0, PI) / PI
}

/// A call in terms of `x`, `y` and `z`, and its value.
type Function = (&'static str, fn(f64, f64, f64) -> f64);

const FUNCTIONS: &[Function] = &[
    ("sin(9 * x)", |x, _, _| (9.0 * x).sin()),
    ("cos(9 * x)", |x, _, _| (9.0 * x).cos()),
    ("tan(x)", |x, _, _| x.tan()),
    ("asin(x)", |x, _, _| x.asin()),
    ("acos(x)", |x, _, _| x.acos()),
    ("atan(x)", |x, _, _| x.atan()),
    ("atan2(x, -y)", |x, y, _| x.atan2(-y)),
    ("sinh(x)", |x, _, _| x.sinh()),
    ("cosh(x)", |x, _, _| x.cosh()),
    ("tanh(x)", |x, _, _| x.tanh()),
    ("asinh(x)", |x, _, _| x.asinh()),
    ("acosh(2 + x)", |x, _, _| (2.0 + x).acosh()),
    ("atanh(x)", |x, _, _| x.atanh()),
    ("exp(8 * x)", |x, _, _| (8.0 * x).exp()),
    ("exp2(x)", |x, _, _| x.exp2()),
    ("exp10(x)", |x, _, _| 10f64.powf(x)),
    ("expm1(x)", |x, _, _| x.exp_m1()),
    ("log(x)", |x, _, _| x.ln()),
    ("log2(x)", |x, _, _| x.log2()),
    ("log10(x)", |x, _, _| x.log10()),
    ("log1p(x)", |x, _, _| x.ln_1p()),
    ("logb(x)", |x, _, _| x.log2().floor()),
    ("pow(x, y)", |x, y, _| x.powf(y)),
    ("cbrt(x)", |x, _, _| x.cbrt()),
    ("rcbrt(x)", |x, _, _| x.cbrt().recip()),
    ("rsqrt(x)", |x, _, _| x.sqrt().recip()),
    ("hypot(x, y)", |x, y, _| x.hypot(y)),
    ("rhypot(x, y)", |x, y, _| x.hypot(y).recip()),
    ("norm3d(x, y, z)", |x, y, z| (x * x + y * y + z * z).sqrt()),
    ("rnorm4d(x, y, z, x)", |x, y, z| {
        (2.0 * x * x + y * y + z * z).powf(-0.5)
    }),
    ("fdim(x, y)", |x, y, _| (x - y).max(0.0)),
    ("remainder(x, y)", |x, y, _| {
        x - y * (x / y).round_ties_even()
    }),
    ("sinpi(-4 * x)", |x, _, _| (-4.0 * PI * x).sin()),
    ("cospi(4 * x)", |x, _, _| (4.0 * PI * x).cos()),
    ("erf(x)", |x, _, _| erf(x)),
    ("erfc(x)", |x, _, _| 1.0 - erf(x)),
    ("erfcx(x)", |x, _, _| (1.0 - erf(x)) * (x * x).exp()),
    ("erfinv(-x)", |x, _, _| erfinv(-x)),
    ("erfcinv(2 * x)", |x, _, _| erfinv(1.0 - 2.0 * x)),
    ("normcdf(x)", |x, _, _| (1.0 + erf(x / SQRT_2)) / 2.0),
    ("normcdfinv(x)", |x, _, _| SQRT_2 * erfinv(2.0 * x - 1.0)),
    ("lgamma(4 * x)", |x, _, _| lgamma(4.0 * x)),
    ("tgamma(4 * x)", |x, _, _| lgamma(4.0 * x).exp()),
    ("j0(4 * x)", |x, _, _| bessel_j(0.0, 4.0 * x)),
    ("j1(4 * x)", |x, _, _| bessel_j(1.0, 4.0 * x)),
    ("cyl_bessel_i0(64 * x)", |x, _, _| bessel_i(0.0, 64.0 * x)),
    ("cyl_bessel_i1(-64 * x)", |x, _, _| bessel_i(1.0, -64.0 * x)),
];

const FAST: &[Function] = &[
    ("__sinf(x)", |x, _, _| x.sin()),
    ("__cosf(x)", |x, _, _| x.cos()),
    ("__expf(x)", |x, _, _| x.exp()),
    ("__logf(x)", |x, _, _| x.ln()),
    ("__powf(x, y)", |x, y, _| x.powf(y)),
    ("__fdividef(x, y)", |x, y, _| x / y),
    ("pow(x, 3)", |x, _, _| x.powi(3)),
    ("std::exp(x)", |x, _, _| x.exp()),
    (
        "[=] { float s, c; sincosf(x, &s, &c); return s - c; }()",
        |x, _, _| x.sin() - x.cos(),
    ),
];

pub fn rows() -> Vec<Row> {
    let near = |text: String, function: fn(f64, f64, f64) -> f64, error: f64| {
        row(text, move |input| {
            let [x, y, z] = input.map(f64::from_bits);
            Value::Near(function(x, y, z), error)
        })
    };
    let mut rows = Vec::new();
    for &(call, function) in FUNCTIONS {
        let (name, arguments) = call.split_at(call.find('(').unwrap_or_default());
        rows.push(near(format!("{name}f{arguments}"), function, 2e-6));
        rows.push(near(
            format!("{name}{}", arguments.to_uppercase()),
            function,
            1e-9,
        ));
    }
    rows.extend(
        FAST.iter()
            .map(|&(call, function)| near(call.into(), function, 1e-5)),
    );
    rows
}
