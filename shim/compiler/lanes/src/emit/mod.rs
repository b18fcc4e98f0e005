//! Pass 13: writes explicit vector code, as LLVM IR.
//!
//! A block of the kernel only runs when at least one lane is active. So what is uniform can be done
//! once, unconditionally, and what varies is done under the mask.

#[macro_use]
mod text;

mod agreement;
mod arithmetic;
mod atomics;
mod control;
mod driver;
mod lanes;
mod lines;
mod memory;
mod pending;
mod quads;
mod segments;
mod values;
mod warp;

use crate::barriers::{self, Liveness};
use crate::combine::{self, Combining};
use crate::flow::Flow;
use crate::ir::{Function, Op, Value};
use crate::quads::Quad;
use crate::schedule::Schedule;
use crate::shape::{self, Shapes};
use crate::{Gang, Module, Plan, Result, Simd, tune};
use std::collections::{BTreeMap, HashMap, HashSet};
use text::Text;
use values::Part;

/// Marks a branch whose first target is by far the likelier.
const LIKELY: &str = "!prof !0";
/// Marks the jump back in a loop that clang is neither to vectorise nor to unroll.
const PLAIN_LOOP: &str = "!llvm.loop !4";

struct Emitter<'a> {
    function: &'a Function,
    flow: &'a Flow,
    shapes: Shapes<'a>,
    /// The shapes that gangs with these fewer lanes would have.
    narrower: Vec<(u32, Shapes<'a>)>,
    schedule: Schedule,
    liveness: Liveness,
    used: HashSet<Value>,
    combining: Option<Combining>,
    gang: Gang,
    quads: HashMap<Value, Quad>,
    simd: Simd,
    text: Text,
    /// The integer type with a bit for each lane.
    mask_type: String,
    /// The active lanes of the block being written. Never zero.
    mask: String,
    /// Whether later gangs, or later turns, are likely to walk on where that block's lanes do.
    is_streaming: bool,
    /// Whether other lanes may have work left while that block runs.
    has_company: bool,
    has_rows: bool,
    /// The names of what has been computed or fetched in that block.
    at_hand: HashMap<(Value, Part), String>,
}

pub fn module<'p>(
    source: &Module<'_>,
    simd: Simd,
    entries: impl IntoIterator<Item = (String, &'p Plan)>,
) -> Result<String> {
    let mut declarations = BTreeMap::new();
    let (mut functions, mut places) = (String::new(), lines::Lines::default());
    for (name, plan) in entries {
        let globals = plan.globals.iter();
        declarations.extend(globals.map(|(name, line)| (name.clone(), format!("{name} = {line}"))));
        // An entry that declines a block shape passes the call to the next.
        let mut next = None;
        let kernels = tune::for_gangs(&plan.function, &plan.gangs, simd)?;
        for (index, (gang, function, flow)) in kernels.into_iter().enumerate().rev() {
            let mut emitter = Emitter::new(&function, &flow, gang, simd);
            let body = emitter.function_body(plan.even_if_slower, next.as_deref());
            let (linkage, name) = match index {
                0 => ("hidden", name.clone()),
                _ => ("internal", format!("{name}.{index}")),
            };
            let placed = (source.parsed).and_then(|parsed| places.apply(parsed, &name, &body));
            let (note, body) = placed.unwrap_or((String::new(), body));
            functions +=
                &format!("define {linkage} i32 @{name}(ptr %call) #0 {note} {{\n{body}}}\n\n");
            declarations.append(&mut emitter.text.declarations);
            next = Some(name);
        }
    }

    let mut lines: Vec<String> = source.target.iter().map(|&line| line.to_owned()).collect();
    let types = BTreeMap::from_iter(&source.types);
    lines.extend(
        types
            .iter()
            .map(|(name, definition)| format!("{name} = type {definition}")),
    );
    lines.extend(declarations.into_values());
    let (processor, width) = match simd {
        Simd::Avx2 => ("x86-64-v3", 256),
        Simd::Avx512 => ("x86-64-v4", 512),
    };
    // Tuning for a processor with fast gathers keeps clang from taking them apart. The first
    // processors with AVX2 do not list `prefetchw`, and pass over it.
    lines.push(format!(
        "{functions}attributes #0 = {{ noinline nounwind \"target-cpu\"=\"{processor}\" \
         \"target-features\"=\"+prfchw\" \"tune-cpu\"=\"skylake\" \
         \"prefer-vector-width\"=\"{width}\" \
         \"min-legal-vector-width\"=\"{width}\" }}\n\
         !0 = !{{!\"branch_weights\", i32 64, i32 1}}\n!1 = !{{}}\n\
         !2 = !{{!\"llvm.loop.vectorize.width\", i32 1}}\n!3 = !{{!\"llvm.loop.unroll.disable\"}}\n\
         !4 = distinct !{{!4, !2, !3}}\n"
    ));
    Ok(lines.join("\n") + &places.finish())
}

impl<'a> Emitter<'a> {
    fn new(function: &'a Function, flow: &'a Flow, gang: Gang, simd: Simd) -> Self {
        let (shapes, schedule) = shape::analyse(function, flow, gang);
        let used = function.uses().into_iter().map(|(_, v)| v).collect();
        let fewer = segments::LENGTHS
            .into_iter()
            .filter(|&lanes| lanes < gang.lanes);
        let narrower = |lanes| {
            (
                lanes,
                shape::analyse(function, flow, Gang { lanes, ..gang }).0,
            )
        };
        Self {
            narrower: fewer.map(narrower).collect(),
            liveness: barriers::split(function, flow, &shapes),
            // Scalar code is the rival that wins where addresses seldom repeat.
            combining: combine::find(function, &used).filter(|_| !gang.is_scalar()),
            quads: crate::quads::find(function, &shapes),
            used,
            function,
            flow,
            shapes,
            schedule,
            gang,
            simd,
            text: Text::default(),
            mask_type: format!("i{}", gang.lanes),
            mask: String::new(),
            is_streaming: false,
            has_company: false,
            has_rows: function.has_rows(),
            at_hand: HashMap::new(),
        }
    }

    fn instruction(&mut self, value: Value) {
        let node = &self.function[value];
        let operands = &node.operands[..];
        if let Some(location) = node.location {
            put!(self, "{}{location}", lines::MARK);
        }
        self.check_pending(value);
        if let Some(quad) = self.quads.get(&value).filter(|_| self.combining.is_none()) {
            if quad.leader == value {
                self.quad(&quad.clone());
            }
            return;
        }
        let result = match &node.op {
            Op::Phi(_) => return self.phi(value),
            Op::Keep(_) => return self.keep(value),
            Op::Load(access) => self.watching(*access, |this| this.load(node.ty, operands[0])),
            Op::Store(access) => {
                return self.watching(*access, |this| this.store(operands[0], operands[1]));
            }
            Op::Atomic(op) => self.atomic(value, *op),
            Op::CompareExchange => self.compare_exchange(value),
            Op::Fence => return put!(self, "fence seq_cst"),
            Op::Call(callee) => self.library_call(value, callee),
            Op::Fail => return self.fail(operands),
            Op::Shuffle => self.shuffle(operands[1], operands[2]),
            Op::Ballot => self.ballot(operands[0], operands[1]),
            // The lanes are in lockstep already.
            Op::WarpSync => return,
            Op::ActiveMask => self.mask.clone(),
            Op::All => self.all(operands[0]),
            Op::Vote => return self.vote(operands[0]),
            Op::Tally => self.text.get("tally", "i32"),
            _ => return self.arithmetic(value),
        };
        if let [part] = self.parts(value)[..]
            && self.used.contains(&value)
        {
            self.define(value, part, result);
        }
    }
}
