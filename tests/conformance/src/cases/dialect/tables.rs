//! The intrinsics whose results are exact. Names are those of `dialect_numbers.cu`.

use super::numbers::{Input, Row, Value, row};
use half::{bf16, f16};

/// Rows whose values are written in terms of what `$read` makes of the input.
macro_rules! rows {
    ($names:pat = $read:expr; $($text:literal => $value:expr,)*) => {
        vec![$(row($text, |input| {
            #[allow(unused_variables, reason = "most rows need only some")]
            let $names = $read(input);
            $value
        })),*]
    };
}

fn join(low: u32, high: u32) -> u64 {
    u64::from(high) << 32 | u64::from(low)
}

fn dot(a: u32, b: u32, c: u32, widen: fn(u8) -> i32) -> u32 {
    let pairs = a.to_le_bytes().into_iter().zip(b.to_le_bytes());
    c.wrapping_add_signed(pairs.map(|(a, b)| widen(a) * widen(b)).sum())
}

pub fn integers() -> Vec<Row> {
    let mut rows = rows! { [a, b, c] = |input: Input| input.map(|word| word as u32);
        "__popc(a)" => a.count_ones(),
        "__clz(a)" => a.leading_zeros(),
        "__ffs(a)" => (a.trailing_zeros() + 1) % 33,
        "__brev(a)" => a.reverse_bits(),
        "__byte_perm(a, b, c & 0x7777)" => u32::from_le_bytes(
            [0, 4, 8, 12].map(|shift| join(a, b).to_le_bytes()[(c >> shift & 7) as usize])),
        "__funnelshift_l(a, b, c)" => (join(a, b) << (c % 32) >> 32) as u32,
        "__funnelshift_r(a, b, c)" => (join(a, b) >> (c % 32)) as u32,
        "__funnelshift_lc(a, b, c % 40)" => (join(a, b) << (c % 40).min(32) >> 32) as u32,
        "__funnelshift_rc(a, b, c % 40)" => (join(a, b) >> (c % 40).min(32)) as u32,
        "__umul24(a, b)" => (a % (1 << 24)).wrapping_mul(b % (1 << 24)),
        "__mul24(a, b)" => ((a << 8) as i32 / 256).wrapping_mul((b << 8) as i32 / 256),
        "__umulhi(a, b)" => (u64::from(a) * u64::from(b)) >> 32,
        "__mulhi(a, b)" => (i64::from(a as i32) * i64::from(b as i32)) >> 32,
        "__uhadd(a, b)" => a.midpoint(b),
        "__urhadd(a, b)" => (u64::from(a) + u64::from(b)).div_ceil(2),
        "__usad(a, b, c)" => a.abs_diff(b).wrapping_add(c),
        "__sad(a, b, c)" => (a as i32).abs_diff(b as i32).wrapping_add(c),
        "__dp4a(a, b, c)" => dot(a, b, c, i32::from),
        "__dp4a(int(a), int(b), int(c))" => dot(a, b, c, |byte| (byte as i8).into()) as i32,
        "min(a, b)" => a.min(b),
        "max(int(a), int(b))" => (a as i32).max(b as i32),
        "umax(a, b)" => a.max(b),
        "abs(int(a) / 2)" => (a as i32 / 2).abs(),
        "__float_as_uint(__int_as_float(a & 0xbfffffff))" => a & 0xbfff_ffff,
        "__double2hiint(__hiloint2double(a & 0xbfffffff, b))" => (a & 0xbfff_ffff) as i32,
        "__double2loint(__hiloint2double(0, b))" => b as i32,
    };
    rows.extend(rows! { [a, b, _] = |input: Input| input;
        "__popcll(A)" => a.count_ones(),
        "__clzll(A)" => a.leading_zeros(),
        "__ffsll((long long)A)" => (a.trailing_zeros() + 1) % 65,
        "__brevll(A)" => a.reverse_bits(),
        "__umul64hi(A, B)" => ((u128::from(a) * u128::from(b)) >> 64) as u64,
        "__mul64hi(A, B)" => ((i128::from(a as i64) * i128::from(b as i64)) >> 64) as i64,
        "llmin(A, B)" => (a as i64).min(b as i64),
        "__ldg(&inputs[i].b)" => b,
    });
    for mode in Mode::ALL {
        let mut convert = |name: &str, exact: fn(u64) -> i128| {
            rows.push(row(
                format!("__{name}2float_{}(A)", mode.0),
                move |[a, ..]| {
                    let nearest = exact(a) as f32;
                    mode.round(nearest, (exact(a) - nearest as i128) as f64)
                },
            ));
        };
        convert("int", |a| (a as i32).into());
        convert("uint", |a| (a as u32).into());
        convert("ll", |a| (a as i64).into());
        convert("ull", i128::from);
    }
    rows
}

/// A way of rounding, by its suffix.
#[derive(Clone, Copy)]
struct Mode(&'static str);

impl Mode {
    const ALL: [Self; 4] = [Self("rn"), Self("rz"), Self("rd"), Self("ru")];

    /// Whether to step down or up from `nearest`, which falls short of the truth by `rest`.
    fn step(self, nearest: f64, rest: f64) -> i32 {
        let down = self.0 == "rd" || (self.0 == "rz" && nearest > 0.0);
        let up = self.0 == "ru" || (self.0 == "rz" && nearest < 0.0);
        i32::from(up && rest > 0.0) - i32::from(down && rest < 0.0)
    }

    fn round(self, nearest: f32, rest: f64) -> f32 {
        [nearest.next_down(), nearest, nearest.next_up()]
            [(self.step(nearest.into(), rest) + 1) as usize]
    }

    fn narrow(self, exact: f64) -> f32 {
        self.round(exact as f32, exact - f64::from(exact as f32))
    }

    fn whole(self, x: f64) -> f64 {
        let nearest = x.round_ties_even();
        nearest + f64::from(self.step(nearest, x - nearest))
    }
}

fn floats(input: Input) -> [f32; 3] {
    input.map(|word| f64::from_bits(word) as f32)
}

pub fn reals() -> Vec<Row> {
    let mut rows = rows! { [x, y, z] = floats;
        "x / y" => x / y,
        "fmaf(x, y, z)" => x.mul_add(y, z),
        "sqrtf(x)" => x.sqrt(),
        "fminf(x, y)" => x.min(y),
        "max(x, y)" => x.max(y),
        "fabsf(x)" => x.abs(),
        "copysignf(x, -1.0f)" => -x.abs(),
        "floorf(x)" => x.floor(),
        "ceilf(x)" => x.ceil(),
        "truncf(x)" => x.trunc(),
        "roundf(x)" => x.round(),
        "rintf(x)" => x.round_ties_even(),
        "fmodf(x, y)" => x % y,
        "ldexpf(x, 5)" => x * 32.0,
        "nextafterf(x, INFINITY)" => x.next_up(),
        "__saturatef(x)" => if x.is_nan() { 0.0 } else { x.clamp(0.0, 1.0) },
        "bool(isnan(x))" => x.is_nan(),
        "bool(isinf(x))" => x.is_infinite(),
        "bool(isfinite(x))" => x.is_finite(),
        "sizeof(sqrt(x)) + sizeof(std::abs(x)) + sizeof(pow(x, y))" => 12,
    };
    rows.extend(
        rows! { [x, y, z] = |input: Input| input.map(f64::from_bits);
            "fma(X, Y, Z)" => x.mul_add(y, z),
            "sqrt(X)" => x.sqrt(),
            "fmax(X, Y)" => x.max(y),
            "floor(X)" => x.floor(),
            "fmod(X, Y)" => x % y,
        },
    );
    for mode in Mode::ALL {
        let suffix = mode.0;
        // Doubles hold these results exactly, or so nearly that they round the same way.
        let mut arithmetic = |name: &str, operands: &str, exact: fn(f64, f64) -> f64| {
            rows.push(row(
                format!("__{name}_{suffix}({operands})"),
                move |input| {
                    let [x, y, _] = floats(input).map(f64::from);
                    match x.abs().max(y.abs()) < 1e9 {
                        true => mode.narrow(exact(x, y)).into(),
                        false => Value::Any,
                    }
                },
            ));
        };
        arithmetic("fadd", "x, y", |x, y| x + y);
        arithmetic("fmul", "x, y", |x, y| x * y);
        arithmetic("fdiv", "x, y", |x, y| x / y);
        arithmetic("fsqrt", "x", |x, _| x.sqrt());
        rows.push(row(
            format!("__double2float_{suffix}(X)"),
            move |[a, ..]| mode.narrow(f64::from_bits(a)),
        ));
        let mut convert = |name: &str, cast: fn(f64) -> Value| {
            let convert = move |x: f64| {
                if x.is_nan() {
                    Value::Any
                } else {
                    cast(mode.whole(x))
                }
            };
            rows.push(row(format!("__float2{name}_{suffix}(x)"), move |input| {
                convert(floats(input)[0].into())
            }));
            rows.push(row(
                format!("__double2{name}_{suffix}(X)"),
                move |[a, ..]| convert(f64::from_bits(a)),
            ));
        };
        convert("int", |x| (x as i32).into());
        convert("uint", |x| (x as u32).into());
        convert("ll", |x| (x as i64).into());
        convert("ull", |x| (x as u64).into());
    }
    rows
}

pub fn halves() -> Vec<Row> {
    fn half(x: f32) -> f32 {
        f16::from_f32(x).into()
    }
    fn bfloat(x: f32) -> f32 {
        bf16::from_f32(x).into()
    }
    let mut rows = rows! { [h, k, _] = |input| floats(input).map(half);
        "h" => h,
        "h + k" => half(h + k),
        "__hsub(h, k)" => half(h - k),
        "__hmul(h, k)" => half(h * k),
        "__hneg(h)" => -h,
        "__habs(h)" => h.abs(),
        "hfloor(h)" => h.floor(),
        "h < k" => h < k,
        "__hge(h, k)" => h >= k,
        "__hisnan(h)" => h.is_nan(),
        "__half2int_rz(__hisinf(h) || __hisnan(h) ? __half(0.0f) : h)" => if h.is_finite() { h as i32 } else { 0 },
        "__high2half(__hadd2(__halves2half2(h, k), __half2half2(h)))" => half(k + h),
        "__half22float2(__floats2half2_rn(x, y)).y" => k,
    };
    rows.extend(rows! { [p, q, _] = |input| floats(input).map(bfloat);
        "p" => p,
        "p + q" => bfloat(p + q),
        "__hmul(p, q)" => bfloat(p * q),
        "p > q" => p > q,
        "__low2float(__hadd2(__halves2bfloat162(p, q), __bfloat162bfloat162(q)))" => bfloat(p + q),
    });
    rows.extend(rows! { [x, ..] = floats;
        "__float2half_rz(x)" => match f16::from_f32(x) {
            nearest if f32::from(nearest).abs() > x.abs() => f16::from_bits(nearest.to_bits() - 1).to_f32(),
            nearest => nearest.to_f32(),
        },
        "__float2bfloat16_rz(x)" => f32::from_bits(x.to_bits() & 0xffff_0000),
    });
    rows
}
