//! The loops around a gang: over a call's blocks, over the rounds between barriers, over the gangs.
//!
//! ```text
//! for each block:
//!     do:  for each gang: start it, or resume it after its barrier, and run to the next
//!     while any gang stopped at a barrier
//! ```
//!
//! Between rounds a gang lives in its *context*: where to resume, its mask, and the values it needs.

use super::Emitter;
use super::values::{Part, variable};
use crate::ir::{BlockId, I32, Input, Op, Value};
use crate::opcodes::MinMax;
use crate::runtime::{self, call};
use crate::{MAX_ALIGNMENT, WARP};
use std::collections::{BTreeMap, BTreeSet};

/// All contexts of a block must fit in this much of the stack.
const MAX_CONTEXT_BYTES: u64 = 512 << 10;
/// Lies on each side of static shared memory, so that inactive lanes may read beyond an array.
const SHARED_MARGIN: u64 = 256;
/// Rows of fewer threads leave so many lanes idle that a plain loop is faster.
const MIN_ROW: u32 = 4;
/// What a context says of a gang whose threads have all returned. Others hold a barrier number.
const ENDED: i32 = -1;
/// Stands in the text where the variables of a gang are reset, until all of them are known.
const RESET: &str = "  ; reset\n";

impl Emitter<'_> {
    /// The whole function, between its braces. `next` takes the calls that it declines.
    pub(super) fn function_body(&mut self, even_if_slower: bool, next: Option<&str>) -> String {
        self.read_call();
        self.decline_unsuitable(even_if_slower, next);
        self.allocate();
        self.open_pending();
        self.loops();
        self.places();
        self.report_failure();

        let (mut variables, mut reset) = (String::from("entry:\n"), String::new());
        for (name, ty) in &self.text.variables {
            variables += &format!("  %{name} = alloca {ty}, align 64\n");
            // Nothing is carried from one gang to the next, and clang should know.
            if name.starts_with("own.") {
                reset += &format!("  store {ty} undef, ptr %{name}\n");
            } else if name.starts_with("waiting.") {
                reset += &format!("  store {ty} 0, ptr %{name}\n");
            }
        }
        variables + &self.text.code.replacen(RESET, &reset, 1)
    }

    /// The scalar that stands for an input.
    pub(super) fn input(&mut self, input: &Input) -> String {
        match input {
            Input::ThreadIndex(axis) => format!("%thread.{axis}"),
            Input::BlockIndex(axis) => format!("%block.{axis}"),
            Input::BlockSize(axis) => format!("%threads.{axis}"),
            Input::GridSize(axis) => format!("%blocks.{axis}"),
            Input::Lane => "0".to_owned(),
            Input::ArgumentAddress(index) => format!("%argument.{index}"),
            Input::Argument(index, offset) => format!("%argument.{index}.{offset}"),
            Input::Shared(offset) => self.text.offset("%shared", SHARED_MARGIN + offset),
            Input::DynamicShared => "%dynamic.shared".to_owned(),
            Input::Local(local) => self.text.offset("%locals", self.locals_bytes(*local)),
            Input::Global(name) => name.clone(),
        }
    }

    fn static_shared_bytes(&self) -> u64 {
        self.function.shared_bytes.next_multiple_of(MAX_ALIGNMENT) + 2 * SHARED_MARGIN
    }

    /// The room that a gang needs for the first `count` local variables.
    fn locals_bytes(&self, count: usize) -> u64 {
        let sizes = self.function.locals[..count]
            .iter()
            .map(|local| local.bytes);
        sizes
            .map(|bytes| (bytes * u64::from(self.gang.lanes)).next_multiple_of(MAX_ALIGNMENT))
            .sum()
    }

    /// One coordinate of each lane's thread.
    pub(super) fn thread_indices(&mut self, axis: usize) -> String {
        if !self.gang.packed {
            let stride = (axis == self.gang.axis).into();
            return self.spread(I32, &format!("%thread.{axis}"), stride);
        }
        // Numbers below 2048 are divided exactly in floats, when nudged by a half.
        let (integers, floats) = (self.vector_of(I32), self.vector_of("float"));
        let mut number = self.spread(I32, "%thread.0", 1);
        for divided in 0..=axis.min(1) {
            let (half, inverse) = (
                self.splat("float", "0.5"),
                self.splat("float", &format!("%inverse.{divided}")),
            );
            let real = value!(self, "sitofp {integers} {number} to {floats}");
            let nudged = value!(self, "fadd {floats} {real}, {half}");
            let ratio = value!(self, "fmul {floats} {nudged}, {inverse}");
            let quotient = value!(self, "fptosi {floats} {ratio} to {integers}");
            if divided == axis {
                let size = self.splat(I32, &format!("%threads.{axis}"));
                let product = value!(self, "mul {integers} {quotient}, {size}");
                return value!(self, "sub {integers} {number}, {product}");
            }
            number = quotient;
        }
        number
    }

    fn field(&mut self, name: &str, ty: impl std::fmt::Display, base: &str, offset: u64) {
        let address = self.text.offset(base, offset);
        put!(
            self,
            "%{name} = load {ty}, ptr {address}, align 1, !invariant.load !1"
        );
    }

    fn read_call(&mut self) {
        for axis in 0..3 {
            self.field(
                &format!("blocks.{axis}"),
                I32,
                "%call",
                call::GRID + 4 * axis,
            );
            self.field(
                &format!("threads.{axis}"),
                I32,
                "%call",
                call::BLOCK + 4 * axis,
            );
            let size = value!(self, "uitofp i32 %threads.{axis} to float");
            put!(self, "%inverse.{axis} = fdiv float 1.0, {size}");
        }
        self.field("arguments", "ptr", "%call", call::ARGUMENTS);
        self.field("first.block", "i64", "%call", call::FIRST_BLOCK);
        self.field("block.count", "i64", "%call", call::BLOCK_COUNT);
        let mut fetched = BTreeSet::new();
        for node in &self.function.nodes {
            if let Op::Input(Input::ArgumentAddress(index) | Input::Argument(index, _)) = node.op
                && fetched.insert(index)
            {
                self.field(
                    &format!("argument.{index}"),
                    "ptr",
                    "%arguments",
                    8 * index as u64,
                );
            }
            if let Op::Input(Input::Argument(index, offset)) = node.op {
                self.field(
                    &format!("argument.{index}.{offset}"),
                    node.ty,
                    &format!("%argument.{index}"),
                    offset,
                );
            }
        }

        // Packed gangs see the block as one long row.
        let [along, across, _] = self.gang.axes();
        put!(
            self,
            "%across = udiv i32 %threads.{across}, {}",
            self.gang.rows
        );
        put!(self, "%block.rows = mul i32 %across, %threads.2");
        let (length, rows) = if self.gang.packed {
            ("%block.rows", "1")
        } else {
            ("1", "%block.rows")
        };
        put!(self, "%row = mul i32 %threads.{along}, {length}");
        let padded = value!(self, "add i32 %row, {}", self.gang.lanes - 1);
        let in_row = value!(self, "udiv i32 {padded}, {}", self.gang.lanes);
        put!(self, "%gangs = mul i32 {in_row}, {rows}");
    }

    fn decline_unsuitable(&mut self, even_if_slower: bool, next: Option<&str>) {
        let most = MAX_CONTEXT_BYTES / self.context().1;
        let mut suits = value!(self, "icmp ule i32 %gangs, {most}");
        let one_row = value!(self, "icmp eq i32 %block.rows, 1");
        if self.gang.is_warp && !self.gang.packed {
            let spare = value!(self, "urem i32 %row, {WARP}");
            let whole_warps = value!(self, "icmp eq i32 {spare}, 0");
            let rows_are_warps = if self.gang.is_choosy {
                let most_blocks = value!(self, "udiv i32 {}, %row", i32::MAX);
                let is_short = value!(self, "icmp ule i32 %blocks.0, {most_blocks}");
                self.both(&whole_warps, &is_short)
            } else {
                value!(self, "or i1 {whole_warps}, {one_row}")
            };
            suits = self.both(&suits, &rows_are_warps);
        } else if self.gang.is_for_short_rows {
            let fits = value!(self, "icmp ule i32 %row, {}", self.gang.lanes);
            suits = self.both(&suits, &fits);
        } else if self.gang.axis == 1
            || !(self.gang.is_warp
                || self.gang.is_scalar()
                || even_if_slower
                || self.function.has_barrier())
        {
            let is_wide = value!(self, "icmp uge i32 %row, {MIN_ROW}");
            suits = self.both(&suits, &is_wide);
        }
        let spare_rows = value!(self, "urem i32 %threads.1, {}", self.gang.rows);
        let rows_divide = value!(self, "icmp eq i32 {spare_rows}, 0");
        suits = self.both(&suits, &rows_divide);
        self.text.branch(&suits, "accept", "decline");
        self.text.start("decline");
        let result = next.map_or("1".to_owned(), |next| {
            value!(self, "call i32 @{next}(ptr %call)")
        });
        put!(self, "ret i32 {result}");
        self.text.start("accept");
    }

    /// Scratch memory holds static shared memory, and then local variables.
    fn allocate(&mut self) {
        let mut shared = self.static_shared_bytes();
        let mut nodes = self.function.nodes.iter();
        let is_apart = nodes.any(|node| matches!(node.op, Op::Input(Input::DynamicShared)));
        if is_apart {
            self.allocate_thread_local(std::mem::take(&mut shared));
        }
        let alive = if self.function.has_barrier() {
            "%gangs"
        } else {
            "1"
        };
        let alive = value!(self, "zext i32 {alive} to i64");
        let locals = value!(
            self,
            "mul i64 {alive}, {}",
            self.locals_bytes(self.function.locals.len())
        );
        let bytes = value!(self, "add i64 {shared}, {locals}");
        let name = runtime::SCRATCH;
        self.text.declarations.insert(
            name.into(),
            format!("declare hidden noalias align 64 ptr @{name}(i64)"),
        );
        let scratch = value!(self, "call ptr @{name}(i64 {bytes})");
        if !is_apart {
            put!(self, "%shared = getelementptr i8, ptr {scratch}, i64 0");
        }
        put!(
            self,
            "%all.locals = getelementptr i8, ptr {scratch}, i64 {shared}"
        );
        put!(
            self,
            "%contexts = alloca [{} x i8], i64 {alive}, align 64",
            self.context().1
        );
    }

    /// A 32-bit shared address becomes a pointer by its distance from dynamic shared memory. So
    /// static shared memory must lie near that, in the image's thread-local block. Kernels of about
    /// one size have the same room there.
    fn allocate_thread_local(&mut self, static_bytes: u64) {
        let name = runtime::DYNAMIC_SHARED;
        let declaration = format!("declare hidden noalias align 64 ptr @{name}()");
        self.text.declarations.insert(name.into(), declaration);
        put!(self, "%dynamic.shared = call ptr @{name}()");

        let bytes = static_bytes.next_power_of_two();
        let room = format!("gpushim_static_shared_{bytes}");
        let definition = format!(
            "${room} = comdat any\n@{room} = linkonce_odr hidden thread_local global \
             [{bytes} x i8] zeroinitializer, comdat, align {MAX_ALIGNMENT}"
        );
        self.text.declarations.insert(room.clone(), definition);
        let address = format!("@{room}");
        let start = (self.text).call("ptr", "llvm.threadlocal.address.p0", &[("ptr", &address)]);
        put!(self, "%shared = getelementptr i8, ptr {start}, i64 0");
    }

    fn loops(&mut self) {
        let mut number = "%first.block".to_owned();
        for axis in 0..3 {
            let size = value!(self, "zext i32 %blocks.{axis} to i64");
            let index = value!(self, "urem i64 {number}, {size}");
            let index = value!(self, "trunc i64 {index} to i32");
            self.text.set(&format!("at.block.{axis}"), "i32", &index);
            number = value!(self, "udiv i64 {number}, {size}");
        }
        self.text.set("blocks.left", "i64", "%block.count");
        self.text.enter("blocks");
        let left = self.text.get("blocks.left", "i64");
        let is_done = value!(self, "icmp eq i64 {left}, 0");
        self.text.branch(&is_done, "done", "block");
        self.text.start("done");
        self.close_pending();
        put!(self, "ret i32 0");

        self.text.start("block");
        for axis in 0..3 {
            put!(self, "%block.{axis} = load i32, ptr %at.block.{axis}");
        }
        self.text.set("is.first.round", "i1", "true");
        self.text.set("votes", "i32", "0");
        self.text.enter("round");
        let votes = self.text.get("votes", "i32");
        self.text.set("tally", "i32", &votes);
        self.text.set("any.stopped", "i1", "false");
        for counter in ["votes", "at.gang", "at.row.0", "at.row.1"] {
            self.text.set(counter, "i32", "0");
        }
        self.text.enter("row.of.gangs");
        self.text.set("at.thread", "i32", "0");
        self.text.enter("gang");
        self.start_or_resume();

        self.text.start("ended");
        if self.function.has_barrier() {
            put!(self, "store i32 {ENDED}, ptr %context");
        }
        self.text.enter("next.gang");
        let gang = self.text.update("at.gang", "i32", "add", "1");
        let lanes = self.gang.lanes.to_string();
        let thread = self.text.update("at.thread", "i32", "add", &lanes);
        let has_more = value!(self, "icmp ult i32 {thread}, %row");
        let is_last = value!(self, "icmp eq i32 {gang}, %gangs");
        if self.function.has_barrier() {
            // With a loop for each row, clang would compute the addresses of all rounds in each.
            let thread = value!(self, "select i1 {has_more}, i32 {thread}, i32 0");
            self.text.set("at.thread", "i32", &thread);
            let rows = value!(self, "select i1 {has_more}, i32 0, i32 1");
            self.count("at.row", rows, &["%across"]);
            self.text.branch(&is_last, "next.round", "gang");
        } else {
            self.text.branch(&has_more, "gang", "next.row");
            self.text.start("next.row");
            self.count("at.row", "1".into(), &["%across"]);
            self.text.branch(&is_last, "next.round", "row.of.gangs");
        }
        self.text.start("next.round");
        self.text.set("is.first.round", "i1", "false");
        let any_stopped = self.text.get("any.stopped", "i1");
        self.text.branch(&any_stopped, "round", "next.block");
        self.text.start("next.block");
        self.count("at.block", "1".into(), &["%blocks.0", "%blocks.1"]);
        self.text.update("blocks.left", "i64", "sub", "1");
        self.text.jump("blocks");
    }

    /// Adds 0 or 1 to a counter of several coordinates. All but the last have a limit, and carry to the next.
    fn count(&mut self, counter: &str, mut carry: String, limits: &[&str]) {
        for (axis, limit) in limits.iter().enumerate() {
            let name = format!("{counter}.{axis}");
            let index = self.text.update(&name, "i32", "add", &carry);
            let wraps = value!(self, "icmp uge i32 {index}, {limit}");
            let index = value!(self, "select i1 {wraps}, i32 0, i32 {index}");
            self.text.set(&name, "i32", &index);
            carry = value!(self, "zext i1 {wraps} to i32");
        }
        let last = format!("{counter}.{}", limits.len());
        self.text.update(&last, "i32", "add", &carry);
    }

    fn start_or_resume(&mut self) {
        self.text.code += RESET;
        let counters = [
            ("at.thread", 1024 - self.gang.lanes),
            ("at.row.0", 1023),
            ("at.row.1", 1023),
        ];
        for (axis, (counter, range)) in self.gang.axes().into_iter().zip(counters) {
            // The `and` changes nothing, but tells clang the range.
            let index = self.text.get(counter, "i32");
            put!(self, "%thread.{axis} = and i32 {index}, {range}");
        }
        let gang = if self.function.has_barrier() {
            self.text.get("at.gang", "i32")
        } else {
            "0".to_owned()
        };
        let gang = value!(self, "zext i32 {gang} to i64");
        let locals_bytes = self.locals_bytes(self.function.locals.len());
        put!(
            self,
            "%locals = getelementptr [{locals_bytes} x i8], ptr %all.locals, i64 {gang}"
        );
        put!(
            self,
            "%context = getelementptr [{} x i8], ptr %contexts, i64 {gang}",
            self.context().1
        );
        put!(
            self,
            "%context.mask = getelementptr i8, ptr %context, i64 4"
        );
        let is_first = if self.function.has_barrier() {
            self.text.get("is.first.round", "i1")
        } else {
            "true".to_owned()
        };
        self.text.branch(&is_first, "start", "resume");

        self.text.start("start");
        let left = value!(self, "sub i32 %row, %thread.{}", self.gang.axis);
        let count = self.min_max(MinMax::UMin, "i32", &left, &self.gang.lanes.to_string());
        let count = value!(self, "zext i32 {count} to i64");
        let beyond = value!(self, "shl i64 -1, {count}");
        let within = value!(self, "xor i64 {beyond}, -1");
        let mask = value!(self, "trunc i64 {within} to {}", self.mask_type);
        self.run_with(0, if self.gang.is_scalar() { "true" } else { &mask });

        self.text.start("resume");
        let barriers = 0..self.liveness.barriers.len();
        let cases: String = barriers
            .clone()
            .map(|n| format!(" i32 {n}, label %resume.{n}"))
            .collect();
        let state = value!(self, "load i32, ptr %context");
        put!(self, "switch i32 {state}, label %next.gang [{cases} ]");
        for number in barriers {
            self.text.start(&format!("resume.{number}"));
            for (name, ty, address) in self.slots(&self.liveness.barriers[number].restored.clone())
            {
                let restored = value!(self, "load {ty}, ptr {address}, align 1");
                self.text.set(&name, &ty, &restored);
            }
            let mask = value!(self, "load {}, ptr %context.mask", self.mask_type);
            self.run_with(self.liveness.barriers[number].next, &mask);
        }
    }

    /// Stops the gang at the barrier that ends `block`.
    pub(super) fn suspend(&mut self, block: BlockId) {
        let mut barriers = self.liveness.barriers.iter().enumerate();
        let Some((number, barrier)) = barriers.find(|(_, barrier)| barrier.block == block) else {
            unreachable!("every barrier is listed");
        };
        for (name, ty, address) in self.slots(&barrier.saved.clone()) {
            let saved = self.text.get(&name, &ty);
            put!(self, "store {ty} {saved}, ptr {address}, align 1");
        }
        put!(self, "store i32 {number}, ptr %context");
        put!(
            self,
            "store {} {}, ptr %context.mask",
            self.mask_type,
            self.mask
        );
        self.text.set("any.stopped", "i1", "true");
        self.text.jump("next.gang");
    }

    /// The offset of each part that is kept in a context, and a context's size.
    fn context(&self) -> (BTreeMap<(Value, Part), u64>, u64) {
        let values = self
            .liveness
            .barriers
            .iter()
            .flat_map(|barrier| &barrier.restored);
        let parts =
            values.flat_map(|&value| self.parts(value).into_iter().map(move |part| (value, part)));
        let by_size: BTreeSet<_> = parts
            .map(|(value, part)| {
                let count = if part == Part::Lanes {
                    self.gang.lanes
                } else {
                    1
                };
                (
                    self.function[value].ty.bytes().next_power_of_two() * u64::from(count),
                    value,
                    part,
                )
            })
            .collect();
        let (mut offsets, mut end) = (BTreeMap::new(), 8u64);
        for (bytes, value, part) in by_size {
            let offset = end.next_multiple_of(bytes.min(MAX_ALIGNMENT));
            offsets.insert((value, part), offset);
            end = offset + bytes;
        }
        (offsets, end.next_multiple_of(MAX_ALIGNMENT))
    }

    /// For each part of `values`: its variable, its type and its address in the context.
    fn slots(&mut self, values: &[Value]) -> Vec<(String, String, String)> {
        let mut offsets = self.context().0;
        offsets.retain(|(value, _), _| values.binary_search(value).is_ok());
        let slot = |((value, part), offset)| {
            (
                variable(value, part),
                self.type_of(value, part),
                self.text.offset("%context", offset),
            )
        };
        offsets.into_iter().map(slot).collect()
    }

    /// The block that [`Self::fail`] goes to.
    fn report_failure(&mut self) {
        self.text.start("fail");
        let lane = self.text.get("own.fault.lane", "i32");
        let [block, thread] =
            ["fault.block", "fault.thread"].map(|name| self.text.variable(name, "[3 x i32]"));
        for axis in 0..3 {
            let indices = self.thread_indices(axis);
            let index = value!(
                self,
                "extractelement {} {indices}, i32 {lane}",
                self.vector_of(I32)
            );
            for (array, index) in [(&block, format!("%block.{axis}")), (&thread, index)] {
                let address = self.text.offset(array, 4 * axis);
                put!(self, "store i32 {index}, ptr {address}");
            }
        }
        let types = ["i32", "ptr", "ptr", "i32"];
        let details =
            [0, 1, 2, 3].map(|index| self.text.get(&format!("own.fault.{index}"), types[index]));
        let mut arguments: Vec<_> = types
            .into_iter()
            .zip(details.iter().map(String::as_str))
            .collect();
        arguments.extend([("ptr", &*block), ("ptr", &*thread)]);
        self.text.call("void", runtime::FAIL, &arguments);
        put!(self, "unreachable");
    }
}
