//! Sobol's direction vectors, from the numbers of S. Joe and F. Y. Kuo ("Constructing Sobol sequences
//! with better two-dimensional projections", 2008), by their sixth criterion.

use std::sync::LazyLock;

pub const DIMENSIONS: usize = 20_000;

/// Bits from the lowest. Each dimension after the first has its primitive polynomial in 19, and then as
/// many initial numbers as its degree. Number `k`, from 0, is odd, and has the `k` bits above that one.
static NUMBERS: &[u8] = include_bytes!("joe_kuo.bits");

pub static WIDE: LazyLock<Vec<[u64; 64]>> = LazyLock::new(|| first(DIMENSIONS));
pub static NARROW: LazyLock<Vec<[u32; 32]>> = LazyLock::new(|| {
    let top = |wide: &[u64; 64]| std::array::from_fn(|bit| (wide[bit] >> 32) as u32);
    first(DIMENSIONS).iter().map(top).collect()
});

/// The vectors of that many dimensions.
pub fn first(dimensions: usize) -> Vec<[u64; 64]> {
    let bits_of = |byte: &u8| std::array::from_fn::<_, 8, _>(|bit| u64::from(byte >> bit & 1));
    let mut bits = NUMBERS.iter().flat_map(bits_of);
    let mut take =
        |count: usize| -> u64 { (0..count).zip(&mut bits).map(|(at, bit)| bit << at).sum() };
    let mut all = vec![std::array::from_fn(|k| 1 << (63 - k)); dimensions];
    for vectors in all.iter_mut().skip(1) {
        let polynomial = take(19);
        let degree = polynomial.ilog2() as usize;
        for k in 0..64 {
            vectors[k] = match k.checked_sub(degree) {
                None => (take(k) << 1 | 1) << (63 - k),
                Some(oldest) => (0..degree)
                    .filter(|term| polynomial >> term & 1 == 1)
                    .fold(vectors[oldest] >> degree, |sum, term| {
                        sum ^ vectors[oldest + term]
                    }),
            };
        }
    }
    all
}
