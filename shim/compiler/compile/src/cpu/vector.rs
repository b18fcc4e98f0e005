//! Vector code: AVX2 and AVX-512 entries for the kernels that can run as SIMD lanes.
//!
//! `gpushim-lanes` rewrites each kernel, and clang finishes the result. Portable code stays in the
//! image for every kernel. So whatever goes wrong here only costs speed, and the image says why.

use super::processor::Processor;
use super::{Build, entry_symbol, in_parallel};
use crate::Error;
use gpushim_bundle::Source;
use gpushim_lanes::{Kernel, Module, Plan, Plans, Simd, Wanted};
use gpushim_locate::Machine;
use gpushim_lower::Program;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Duration;

const SETTING: &str = "GPUSHIM_CPU_COMPILER";

/// Lanes leave clang nothing to gain by these, and the code is long enough. Sinking would merge
/// a usual path with its rare twin, and the search for dead stores is slow and finds none.
const KEEP_LOOPS: &str = "-O2 -fno-vectorize -fno-slp-vectorize -fno-unroll-loops \
    -mllvm -simplifycfg-sink-common=false -mllvm -dse-memoryssa-scanlimit=0";
/// Vectorises a thread's sums of floats too, in their own order, and loops of only 8 turns. A short
/// loop is a tenth slower where it lies across two cache lines.
const WITHIN_A_THREAD: &str =
    "-O2 -falign-loops=32 -mllvm -force-ordered-reductions -mllvm -force-vector-interleave=1";
/// Kernels of about this many instructions go to one clang process together.
const BATCH_SIZE: usize = 1500;
/// Vector code has sent LLVM into endless loops. These seconds, and one more for so many bytes of
/// IR, are about a hundred times what it needs.
const PATIENCE: u64 = 60;
const BYTES_A_SECOND: u64 = 10_000;

/// One of the entries that a kernel can get.
struct Variant {
    name: &'static str,
    /// None for scalar code, which needs AVX2.
    lanes: Option<Simd>,
}

const VARIANTS: [Variant; 3] = [
    Variant {
        name: "avx2",
        lanes: Some(Simd::Avx2),
    },
    Variant {
        name: "avx512",
        lanes: Some(Simd::Avx512),
    },
    Variant {
        name: "scalar",
        lanes: None,
    },
];

impl Variant {
    fn plan<'p>(&self, plans: &'p Plans, only: Option<Simd>) -> Option<&'p Plan> {
        match self.lanes {
            Some(simd) if only.is_some_and(|only| only != simd) => None,
            Some(_) => plans.lanes.as_ref().ok(),
            None => plans.scalar.as_ref(),
        }
    }
}

/// The one instruction set whose lanes this machine will run, unless a setting may choose another.
pub fn own_simd(machine: &Machine) -> Option<Simd> {
    #[cfg(target_arch = "x86_64")]
    let is_wide = is_x86_feature_detected!("avx512vl") && is_x86_feature_detected!("avx512bw");
    #[cfg(not(target_arch = "x86_64"))]
    let is_wide = false;
    let simd = if is_wide { Simd::Avx512 } else { Simd::Avx2 };
    machine
        .variable("GPUSHIM_CPU_SIMD")
        .is_none()
        .then_some(simd)
}

/// Whether to try lanes.
#[derive(Hash)]
pub enum Choice {
    Vector(Wanted),
    /// With the reason.
    Portable(String),
}

/// What the vector compiler made.
pub struct Vector {
    pub objects: Vec<String>,
    /// For each kernel, its entries or why it has none.
    pub kernels: Vec<Result<Entries, String>>,
}

pub struct Entries {
    /// The symbols of AVX2 lanes, of AVX-512 lanes, and of scalar code. The image times the last
    /// against the lanes, and uses the faster.
    pub symbols: [Option<String>; 3],
    pub description: String,
}

impl Choice {
    pub fn new(machine: &Machine, processor: Processor, source: &Source) -> Result<Self, Error> {
        if source.debug {
            return Ok(Self::Portable("it is a debug build".into()));
        }
        let setting = machine.variable(SETTING).unwrap_or_default();
        let name = setting.to_string_lossy().trim().to_lowercase();
        let wanted = match name.as_str() {
            "" | "auto" => Wanted::Fastest,
            "vector" => Wanted::Lanes,
            "scalar" => Wanted::Scalar,
            "portable" => return Ok(Self::Portable(format!("{SETTING} is `portable`"))),
            _ => {
                let known = "it can be `auto`, `vector`, `scalar` or `portable`";
                return Err(Error::Unsupported(format!(
                    "{SETTING} is {setting:?}; {known}"
                )));
            }
        };
        let obstacle = if processor != Processor::X86_64 {
            "the vector compiler only makes code for x86_64"
        } else if !cfg!(feature = "vector") {
            "this program was built without gpushim's `vector` feature"
        } else {
            return Ok(Self::Vector(wanted));
        };
        match wanted {
            Wanted::Fastest => Ok(Self::Portable(obstacle.into())),
            _ => Err(Error::Unsupported(format!(
                "{SETTING} is `{name}`, but {obstacle}"
            ))),
        }
    }

    /// For each kernel, its plans or why it has none.
    pub fn plan(&self, program: &Program, module: &Module) -> Vec<Result<Plans, String>> {
        let plan = |kernel: &gpushim_lower::Kernel| {
            let wanted = match self {
                Self::Vector(wanted) => *wanted,
                Self::Portable(reason) => return Err(reason.clone()),
            };
            let function = &kernel.function;
            match unless_panic(|| module.plan(&Kernel { function, wanted }))? {
                Err(refusal)
                | Ok(Plans {
                    lanes: Err(refusal),
                    scalar: None,
                }) => {
                    if wanted == Wanted::Lanes {
                        let symbol = &kernel.symbol;
                        tracing::warn!(
                            "{SETTING} is `vector`, but {symbol} stays portable: {refusal}"
                        );
                    }
                    Err(refusal.to_string())
                }
                Ok(plans) => Ok(plans),
            }
        };
        program.kernels.iter().map(plan).collect()
    }
}

pub fn compile(
    build: &Build,
    program: &Program,
    module: &Module,
    plans: &[Result<Plans, String>],
    only: Option<Simd>,
) -> Vector {
    let entry = |number, variant: &Variant| entry_symbol(program, number, variant.name);
    let planned = Vec::from_iter(
        plans
            .iter()
            .enumerate()
            .filter_map(|(n, p)| Some((n, p.as_ref().ok()?))),
    );
    let batches = batches(&planned);
    let jobs: Vec<_> = (batches.iter())
        .flat_map(|&batch| VARIANTS.iter().map(move |variant| (batch, variant)))
        .collect();
    let objects =
        in_parallel(&jobs, |&(batch, variant)| {
            let entries = (batch.iter()).filter_map(|(number, plans)| {
                Some((entry(*number, variant), variant.plan(plans, only)?))
            });
            entries.clone().next()?;
            let name = format!("gpushim_{}_{}", variant.name, batch.first()?.0);
            let ir = unless_panic(|| module.emit(variant.lanes.unwrap_or(Simd::Avx2), entries))
                .and_then(|ir| ir.map_err(|refusal| refusal.to_string()));
            Some(ir.and_then(|ir| {
                to_object(build, &name, variant, &ir).map_err(|error| failure(&error))
            }))
        });

    let version = build.unit.clang.version();
    let entries = |(number, plans): (usize, &Result<Plans, String>)| {
        let plans = plans.as_ref().map_err(String::clone)?;
        Ok(Entries {
            symbols: (VARIANTS.each_ref())
                .map(|variant| variant.plan(plans, only).map(|_| entry(number, variant))),
            description: describe(plans, &version),
        })
    };
    let mut vector = Vector {
        objects: Vec::new(),
        kernels: plans.iter().enumerate().map(entries).collect(),
    };
    for (batch, made) in batches.iter().zip(objects.chunks(VARIANTS.len())) {
        match made
            .iter()
            .flatten()
            .cloned()
            .collect::<Result<Vec<_>, _>>()
        {
            Ok(objects) => vector.objects.extend(objects),
            Err(why) => batch
                .iter()
                .for_each(|(number, _)| vector.kernels[*number] = Err(why.clone())),
        }
    }
    vector
}

fn to_object(build: &Build, name: &str, variant: &Variant, ir: &str) -> Result<String, Error> {
    let (input, output) = (format!("{name}.ll"), format!("{name}.o"));
    build.unit.stage.write(&input, ir)?;
    let mut command = build.command(variant.lanes.map_or(WITHIN_A_THREAD, |_| KEEP_LOOPS));
    command.args(["-x", "ir", "-c", &input, "-o", &output]);
    let limit = Duration::from_secs(PATIENCE + ir.len() as u64 / BYTES_A_SECOND);
    build
        .unit
        .clang
        .run_within(&mut command, &build.unit.stage, limit)?;
    Ok(output)
}

/// A newer clang may write what no pass foresaw.
fn unless_panic<T>(work: impl FnOnce() -> T) -> Result<T, String> {
    catch_unwind(AssertUnwindSafe(work))
        .map_err(|_| "the vector compiler failed: a pass panicked".into())
}

fn describe(plans: &Plans, version: &str) -> String {
    let lanes = match &plans.lanes {
        Ok(lanes) => lanes,
        Err(refusal) => {
            return format!("scalar code, by clang {version}; no lanes, because {refusal}");
        }
    };
    let mut text = format!("{} lanes, by clang {version}", lanes.lanes());
    if lanes.prefers_columns() {
        text += "; along threadIdx.y";
    }
    if lanes.rows() > 1 {
        text += &format!("; {} rows at once", lanes.rows());
    }
    if lanes.needs_whole_warps() {
        text += "; portable unless blockDim.x is a multiple of 32";
    }
    if plans.scalar.is_some() {
        text += "; scalar code takes over where it proves faster";
    }
    text
}

/// Logs all of an error that the portable compiler did not have, and sums it up in a line.
fn failure(error: &Error) -> String {
    let text = error.to_string();
    tracing::debug!("the vector compiler failed: {text}");
    let first = text
        .lines()
        .find(|line| line.contains("error"))
        .or(text.lines().last());
    format!("the vector compiler failed: {}", first.unwrap_or_default())
}

/// Starting clang costs as much as a small kernel, so those go together. The cuts do not depend on
/// the machine, and so neither does the image.
fn batches<'a, 'p>(mut plans: &'a [(usize, &'p Plans)]) -> Vec<&'a [(usize, &'p Plans)]> {
    let mut batches = Vec::new();
    while !plans.is_empty() {
        let mut size = 0;
        let last = plans.iter().position(|(_, plans)| {
            let plan = plans.lanes.as_ref().ok().or(plans.scalar.as_ref());
            size += plan.map_or(0, Plan::size);
            size >= BATCH_SIZE
        });
        let (batch, rest) = plans.split_at(last.map_or(plans.len(), |last| last + 1));
        batches.push(batch);
        plans = rest;
    }
    batches
}
