//! Seeded random kernels. They have no races and nothing undefined, so any device must give the same
//! bits for them.

use crate::Launch;

/// What each kernel starts with. A thread's own output is reached in several patterns of addresses.
const OPENING: &str = "
  const unsigned threads = blockDim.x * blockDim.y * blockDim.z;
  const unsigned total = threads * gridDim.x * gridDim.y;
  const unsigned g = (blockIdx.y * gridDim.x + blockIdx.x) * threads + t;
  const unsigned lane = t % 32, warp = t / 32, present = min(threads - warp * 32, 32u);
  const unsigned members = present == 32 ? ~0u : (1u << present) - 1;
  unsigned* common = out + total * 32;
  unsigned a = in[g % 4096], b = g, c = threadIdx.x + n, d = n, local[8] = {1, 2, 3, 4, 5, 6, 7, 8};
  out[total * 4 + g] = g + 1;
";
const CLOSING: &str = "  out[g] = a; out[total + g] = b; out[total * 2 + g] = c; out[total * 3 + g] = d + local[n % 8];\n";
const PRELUDE: &str = "typedef unsigned long long u64;
typedef long long i64;
__device__ inline float real(unsigned x) { return float(int(x % 2001) - 1000) / 8; }
template <class T> __device__ unsigned if_within(const unsigned* in, T i, T low, T high) { return i >= low && i < high ? in[i] : 7; }
";

#[rustfmt::skip]
const BLOCKS: [[u32; 3]; 15] = [
    [1, 1, 1], [7, 1, 1], [32, 1, 1], [33, 1, 1], [100, 1, 1], [256, 1, 1], [500, 1, 1],
    [16, 16, 1], [5, 7, 1], [19, 3, 2], [64, 2, 1], [1, 40, 1], [3, 5, 7], [32, 2, 3], [8, 8, 1],
];

/// Expressions. `E` stands for any expression, `I` for an index, `C` for a condition, `V` for a
/// variable, `K` for a constant and `S` for a small one.
#[rustfmt::skip]
const EXPRESSIONS: &[&str] = &[
    "(E + E)", "(E - E)", "(E * E)", "(E ^ E)", "(E & E)", "(E | E)", "(E << E % 32)", "(E >> E % 32)",
    "unsigned(int(E) >> S)", "(E / (E | 1))", "(E % (E % 1000 + 1))", "(E / (n + 1))",
    "unsigned(int(E | 1) / (int(E % 64) * 2 - 63))", "unsigned(int(E | 1) % int(E | 1))",
    "unsigned(int(E | 1) / -int(n + 1))", "unsigned((u64(E) * E + K) / (u64(E) + 1))",
    "unsigned(i64(int(E)) % (i64(E % 5000) + 1))", "min(E, E)", "unsigned(max(int(E), int(E)))",
    "(C ? E : E)", "unsigned(C)", "unsigned(__popc(E))", "unsigned(__clz(E))", "__umulhi(E, E)",
    "unsigned((signed char)E)", "unsigned(int(__fadd_rn(__fmul_rn(real(E), real(E)), real(E))))",
    "__float_as_uint(sqrtf(fabsf(real(E))))", "unsigned(int(floor(double(real(E)) / 3)))",
    "local[E % 8]", "local[n % 8]", "I", "in[E % 4096]",
    "in[I % 4096]", "in[I % 4093]", "in[I % (n + 1)]", "in[min(I, 4095u)]", "in[max(min(int(I), 4095), 0)]",
    "in[(i64(int(I)) >> 20) + 2048]", "in[u64(I) >> 20]", "in[(u64(I) + K) % 4093]",
    "in[(i64(int(I)) + 3000000000) % 4001]", "if_within(in, I, 0u, 4096u)",
    "if_within(in + 2048, int(I), -2000, 2000)",
    "unsigned(((const unsigned char*)in)[I % 16384])", "unsigned(((const short*)in)[I % 8192])",
    "unsigned(((const u64*)in)[I % 2048] >> 7)", "((const uint4*)in)[I % 1024].z",
    "unsigned(((const uchar3*)in)[I % 4096].y)", "out[total * 4 + g]",
];

/// Expressions that step evenly from thread to thread most of the time.
#[rustfmt::skip]
const INDICES: &[&str] = &[
    "(I + K)", "(I + n)", "(I - S)", "(K - I)", "(n - I)", "(I * 2)", "(I * 3)", "(I + I)", "(I << 2)",
    "(I >> 1)", "(I >> 6)", "(I / (n + 1))", "(I % (n + 1))", "(I / 100 * n + I)", "(I & 63)", "(I & ~63u)",
    "unsigned(int(I) / 50)", "unsigned(int(I) % 70)", "min(I, n)", "max(n, I)", "unsigned(max(int(I), 0))",
    "(C ? I : I)", "(I < n ? I : K)", "~I",
];
const CONSTANTS: [u32; 12] = [
    0,
    1,
    2,
    5,
    31,
    32,
    64,
    1000,
    0x7fff_ffe9,
    0x8000_0007,
    0xffff_ffe5,
    0x9e37_79b9,
];
#[rustfmt::skip]
const CONDITIONS: &[&str] = &[
    "(E % 2 == 0)", "(E % 8 != 0)", "(E < E)", "(int(E) > int(E))", "(I < K)", "(I < n)", "(n % 3 == 1)",
    "(n > K)", "(threadIdx.x < 32)", "(threadIdx.x > 15)", "(real(E) <= real(E))", "(C && C)", "(C || C)",
];

/// Statements that a thread may run on its own.
#[rustfmt::skip]
const ALONE: &[&str] = &[
    "V = E;", "V += E;", "V ^= E;", "V = V * 33 + E;", "V = I;", "local[E % 8] = E;", "local[n % 8] += E;",
    "out[total * 4 + g] += E;", "out[total * 6 - 1 - g] ^= E;", "out[total * 8 + g * 3 + 1] += E;",
    "out[total * 12 + g * 4 + E % 4] = E;", "((unsigned char*)(out + total * 16))[g] += E;",
    "((unsigned short*)(out + total * 18))[total - 1 - g] = E;", "((u64*)(out + total * 20))[g] += u64(E) << 9;",
    "((uint2*)(out + total * 24))[g] = make_uint2(E, E);", "atomicAdd(common + E % 16, E);",
    "atomicAdd(common + 16, E);", "atomicMax(common + 17 + I % 4, E);", "atomicXor(common + 21, E);",
    "atomicMin((int*)common + 22, int(E));", "atomicAdd((float*)common + 23, float(E % 2));",
    "atomicAdd(out + total * 4 + g, E);", "atomicAdd(out + total * 4 + g, E); V += ((unsigned char*)(out + total * 4 + g))[n % 4];",
    "V += atomicExch(out + total * 26 + g, E);", "V += atomicCAS(out + total * 27 + g, E % 2, E);",
    "{ unsigned sum = 0; int from = I % 3000; for (int k = 0; k < n; k++) sum += in[from + k] ^ k; V += sum; }",
    "{ float sum = real(E); int from = I % 3000; for (int k = 0; k < n; k++) sum += __uint_as_float(in[from + k] >> 8 | 0x3f000000); \
       V += __float_as_uint(sum); }",
];
/// Fills a hash table of the thread's own. Lanes refuse it, so few kernels get it.
const PROBES: &str = "for (unsigned k = 0; k < 3; k++) { unsigned key = E | 1, at = E % 4; \
    while (atomicCAS(out + total * 28 + g * 4 + at, 0, key) != 0) at = (at + 1) % 4; V += at; }\n";
/// Statements for a whole warp. A lane that is absent gives nothing definite.
#[rustfmt::skip]
const WARP_WIDE: &[&str] = &[
    "V += __shfl_sync(members, E, E % present);", "V ^= __shfl_sync(members, E, n % present);",
    "V += __shfl_up_sync(members, E, S);", "V += __shfl_up_sync(members, E, n % 8, 8);",
    "{ unsigned by = S, got = __shfl_down_sync(members, E, by); if (lane + by < present) V += got; }",
    "{ unsigned by = n % 32; u64 got = __shfl_xor_sync(members, u64(E) << 20, by); if ((lane ^ by) < present) V += got >> 9; }",
    "V ^= __ballot_sync(members, C);", "V += __any_sync(members, C) + 2 * __all_sync(members, C);",
    "{ bool joins = C; unsigned mask = __ballot_sync(members, joins); if (joins) V += __shfl_sync(mask, a, __ffs(mask) - 1); }",
    "{ unsigned x = E; __syncwarp(members); own[t] = x; __syncwarp(members); V += own[warp * 32 + (lane + 1) % present]; }",
];
/// Statements for a whole block.
#[rustfmt::skip]
const BLOCK_WIDE: &[&str] = &[
    "slots[t] = E; __syncthreads(); V += slots[(t + S) % threads]; __syncthreads();",
    "slots[t] = E; __syncthreads(); V ^= slots[threads - 1 - t] + slots[n % threads]; __syncthreads();",
    "if (C) slots[t] += E; __syncthreads(); if (C) V = slots[I % threads]; __syncthreads();",
    "atomicAdd(slots + E % threads, E); __syncthreads(); V += slots[t]; __syncthreads();",
    "atomicMax(slots, E); __syncthreads(); V += slots[0]; __syncthreads();",
    "V += __syncthreads_count(C);", "if (__syncthreads_or(C)) V++;", "__syncthreads();",
];

/// SplitMix64.
pub struct Dice(u64);

impl Dice {
    /// The same seed gives the same rolls.
    pub fn new(seed: u64) -> Self {
        Self(seed)
    }

    /// The next 64 random bits.
    pub fn roll(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ mixed >> 31
    }

    fn below(&mut self, limit: usize) -> usize {
        (self.roll() % limit as u64) as usize
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }
}

/// A random kernel, and how to launch it.
pub struct RandomKernel {
    /// Holds its seed.
    pub name: String,
    /// Its definition. [`source`] adds what it needs.
    pub code: String,
    /// With different block shapes and arguments.
    pub launches: Vec<Launch>,
}

/// One source with all of `kernels`.
pub fn source(kernels: &[RandomKernel]) -> String {
    kernels
        .iter()
        .fold(PRELUDE.to_owned(), |source, kernel| source + &kernel.code)
}

/// Which threads are sure to be at a place in the code together.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Together {
    Thread,
    Warp,
    Block,
}

struct Writer {
    dice: Dice,
    uses_warps: bool,
    uses_barriers: bool,
    /// The loops around the place being written, and whether a thread may leave the innermost.
    loops: usize,
    may_break: bool,
}

impl RandomKernel {
    /// The same seed gives the same kernel.
    pub fn new(seed: u64) -> Self {
        let mut dice = Dice::new(seed);
        let (uses_warps, uses_barriers, is_flat) =
            (dice.below(3) == 0, dice.below(2) == 0, dice.below(2) == 0);
        let blocks: Vec<_> = BLOCKS
            .into_iter()
            .filter(|block| !is_flat || block[1] == 1)
            .collect();
        let mut launch = |_| Launch {
            grid: dice.pick(&[[1, 1, 1], [3, 1, 1], [2, 2, 1]]),
            block: dice.pick(&blocks),
            n: dice.pick(&[1, 4, 22, 37, 64, 99, 1000]),
        };
        let mut launches: Vec<_> = (0..5).map(&mut launch).collect();

        let name = format!("random_{seed}");
        let mut code = format!(
            "extern \"C\" __global__ void {name}(const unsigned* in, unsigned* out, unsigned n) {{\n"
        );
        let row = if is_flat {
            "0"
        } else {
            "(threadIdx.z * blockDim.y + threadIdx.y)"
        };
        code += &format!("  const unsigned t = {row} * blockDim.x + threadIdx.x;{OPENING}");
        code += "  __shared__ unsigned own[512];\n  extern __shared__ unsigned slots[];\n";
        if uses_barriers {
            code += "  slots[t] = a; __syncthreads();\n";
        }
        let mut writer = Writer {
            dice,
            uses_warps,
            uses_barriers,
            loops: 0,
            may_break: false,
        };
        for _ in 0..4 {
            code += &writer.statement(Together::Block, 3);
        }
        if writer.dice.below(16) == 0 {
            code += &writer.fill(PROBES, 2);
        }
        // Neighbouring threads then differ in `y`, and lanes may follow them.
        if !uses_warps && writer.dice.below(2) == 0 {
            for variable in ["threadIdx", "blockDim"] {
                let [x, y] = ["x", "y"].map(|axis| format!("{variable}.{axis}"));
                code = code.replace(&x, "@").replace(&y, &x).replace('@', &y);
            }
            launches.iter_mut().for_each(|l| l.block.swap(0, 1));
        }
        Self {
            name,
            code: code + CLOSING + "}\n",
            launches,
        }
    }
}

impl Writer {
    /// Replaces each letter of a template that stands on its own.
    fn fill(&mut self, template: &str, depth: usize) -> String {
        let is_word = |c: char| c.is_alphanumeric() || c == '_';
        let pieces = template.split_inclusive(|c| !is_word(c)).map(|piece| {
            let word = piece.trim_end_matches(|c| !is_word(c));
            self.expand(word, depth) + &piece[word.len()..]
        });
        pieces.collect()
    }

    fn expand(&mut self, word: &str, depth: usize) -> String {
        let is_leaf = depth == 0 || self.dice.below(4) == 0;
        let template = match word {
            "E" if is_leaf => self.dice.pick(&["V", "V", "V", "I", "K", "n"]),
            "E" => self.dice.pick(EXPRESSIONS),
            "I" if is_leaf && self.loops > 0 && self.dice.below(3) == 0 => {
                return format!("i{}", self.dice.below(self.loops));
            }
            "I" if is_leaf => self
                .dice
                .pick(&["g", "g", "t", "threadIdx.x", "lane", "b", "c"]),
            "I" => self.dice.pick(INDICES),
            "C" if depth == 0 => self.dice.pick(&CONDITIONS[..8]),
            "C" => self.dice.pick(CONDITIONS),
            "V" => self.dice.pick(&["a", "a", "b", "c", "d"]),
            "K" => return format!("{}u", self.dice.pick(&CONSTANTS)),
            "S" => return format!("{}u", self.dice.below(20)),
            _ => return word.to_owned(),
        };
        // An index gets one level more, because strides are what is hardest to get right.
        let is_load = template.contains("in[") || template.contains("in)");
        self.fill(
            template,
            if is_load {
                depth
            } else {
                depth.saturating_sub(1)
            },
        )
    }

    fn body(&mut self, together: Together, depth: usize) -> String {
        let count = 1 + self.dice.below(2);
        let statements: String = (0..count)
            .map(|_| self.statement(together, depth - 1))
            .collect();
        format!("{{\n{statements}}}\n")
    }

    fn statement(&mut self, together: Together, depth: usize) -> String {
        let template = match self.dice.below(if depth == 0 { 5 } else { 10 }) {
            0 | 1 if self.uses_barriers && together == Together::Block => {
                self.dice.pick(BLOCK_WIDE)
            }
            1..=3 if self.uses_warps && together >= Together::Warp => self.dice.pick(WARP_WIDE),
            0 if self.may_break => self.dice.pick(&[
                "if (C) break;",
                "if (C) continue;",
                "if (C) { V += E; break; }",
            ]),
            4 if !self.uses_warps && self.dice.below(4) == 0 => "if (E % 16 == 1) return;",
            5 | 6 => return self.branch(together, depth),
            7 | 8 => return self.repeat(together, depth),
            9 => {
                let selector = self.fill("switch (E % 5) {\n", 1);
                let [first, second, other] = [(); 3].map(|()| self.statement(Together::Thread, 0));
                return format!(
                    "{selector}case 0: {first}case 3: {second}break;\ndefault: {other}}}\n"
                );
            }
            _ => self.dice.pick(ALONE),
        };
        self.fill(template, 2) + "\n"
    }

    /// Chooses which threads are to agree on a branch or loop, among those that are together.
    fn narrowed(&mut self, together: Together) -> Together {
        let wanted = self.dice.pick(&[
            Together::Thread,
            Together::Thread,
            Together::Warp,
            Together::Block,
            Together::Block,
        ]);
        if wanted < together { wanted } else { together }
    }

    fn branch(&mut self, together: Together, depth: usize) -> String {
        let inner = self.narrowed(together);
        let condition = match inner {
            Together::Thread => "C",
            Together::Warp => self
                .dice
                .pick(&["warp == 0", "(warp + n) % 2 == 0", "t < 64"]),
            Together::Block => self
                .dice
                .pick(&["n % 2 == 0", "blockIdx.x != 1", "in[n] % 4 != 0"]),
        };
        let mut text = format!(
            "if ({}) {}",
            self.fill(condition, 2),
            self.body(inner, depth)
        );
        if self.dice.below(2) == 0 {
            text += &format!("else {}", self.body(inner, depth));
        }
        text
    }

    fn repeat(&mut self, together: Together, depth: usize) -> String {
        let inner = self.narrowed(together);
        let (start, span, step) = match inner {
            Together::Thread => self.dice.pick(&[
                ("0", "E % 5", "1"),
                ("0", "n % 4", "1"),
                ("g", "I % 150", "37"),
                ("I", "99", "n + 20"),
            ]),
            Together::Warp => ("0", "warp % 3", "1"),
            Together::Block => self
                .dice
                .pick(&[("0", "n % 4", "1"), ("0", "blockIdx.x + 1", "1")]),
        };
        let i = format!("i{}", self.loops);
        let (start, span) = (self.fill(start, 1), self.fill(span, 1));
        let head = format!(
            "for (unsigned {i} = {start}, first = {i}, span = {span}; {i} - first < span; {i} += {step})"
        );
        let could_break = std::mem::replace(&mut self.may_break, inner == Together::Thread);
        self.loops += 1;
        let (body, mix) = (self.body(inner, depth), self.fill("V = V * 5 + I;", 0));
        self.loops -= 1;
        self.may_break = could_break;
        format!("{head} {{\n{mix}\n{body}}}\n")
    }
}
