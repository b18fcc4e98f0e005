//! Loads and stores. None touches the address of an inactive lane, unless the image owns it.

use super::Emitter;
use super::text::{constant, mangled};
use super::values::Part;
use crate::Simd;
use crate::ir::{Access, Input, Op, Type, Value};
use crate::opcodes::Intrinsic;
use crate::shape::UNIFORM;

/// Up to this many elements apart, wide loads and a shuffle beat a gather.
const MAX_STEP: i64 = 4;
/// How far ahead to prefetch, in one long row and in the short rows of neighbouring blocks.
const AHEAD_IN_A_LINE: u64 = 2048;
const AHEAD_IN_A_TILE: u64 = 128;
/// The bytes of a cache line, and how many lines one access may ask for.
const LINE: u64 = 64;
const MAX_LINES: u64 = 2;

impl Emitter<'_> {
    /// Keeps clang from merging or moving a volatile or atomic access.
    pub(super) fn watching<T>(&mut self, access: Access, body: impl FnOnce(&mut Self) -> T) -> T {
        let fence = |this: &mut Self| {
            if access.watched {
                put!(this, "fence syncscope(\"singlethread\") seq_cst");
            }
        };
        fence(self);
        let result = body(self);
        fence(self);
        result
    }

    /// How many elements of the type `ty` lie between the addresses of neighbouring lanes.
    fn elements_apart(&self, address: Value, ty: Type) -> Option<i64> {
        let (stride, size) = (self.shapes.of(address).stride()?, ty.bytes() as i64);
        (stride % size == 0).then_some(stride / size)
    }

    /// Whether each lane's address, active or not, is in its own copy of a local variable.
    fn is_own(&self, address: Value) -> bool {
        let root = self.function.root(address);
        matches!(self.function[root].op, Op::Input(Input::Local(_)))
            && self.shapes.of(address) == self.shapes.of(root)
    }

    /// Whether a whole run at this address is memory that no other core touches.
    fn is_private(&self, address: Value) -> bool {
        let root = &self.function[self.function.root(address)].op;
        matches!(root, Op::Input(Input::Shared(_))) || self.is_own(address)
    }

    /// AVX2 has no masked moves of bytes and halves.
    fn can_mask(&self, ty: Type) -> bool {
        ty.bits() >= 32 || self.simd == Simd::Avx512
    }

    /// Whether addresses are `step` elements apart, with all lanes active if the move needs that.
    fn is_regular(&mut self, address: Value, ty: Type, step: i64) -> String {
        let guard = self.part(address, Part::Guard);
        if step == 0 || (step <= 1 && self.can_mask(ty)) {
            return guard;
        }
        let full = self.is_full();
        self.both(&guard, &full)
    }

    pub(super) fn load(&mut self, ty: Type, address: Value) -> String {
        let scalar = |this: &mut Self| {
            let base = this.base(address);
            value!(this, "load {ty}, ptr {base}, align 1")
        };
        if self.shapes.of(address) == UNIFORM {
            return scalar(self);
        }
        let Some(step @ -1..=MAX_STEP) = self.elements_apart(address, ty) else {
            return (self.load_segments(ty, address))
                .unwrap_or_else(|| self.gather(ty, address, true));
        };
        let is_regular = self.is_regular(address, ty, step);
        if step > 0 {
            self.prefetch(address, false);
        }
        let regular = |this: &mut Self| match step {
            0 => {
                let scalar = scalar(this);
                this.splat(ty, &scalar)
            }
            -1 | 1 => this.load_run(ty, address, step < 0),
            _ => this.load_spaced(ty, address, step as u32),
        };
        self.mostly(&is_regular, &self.vector_of(ty), regular, |this| {
            this.gather(ty, address, false)
        })
    }

    /// Where gang after gang walks through global memory, asks for what a later one will need. The
    /// processor's own prefetcher stops at the end of each page. A prefetch never faults.
    fn prefetch(&mut self, address: Value, to_write: bool) {
        let root = &self.function[self.function.root(address)].op;
        let is_wanted = self.is_streaming && (self.has_rows || !to_write);
        if is_wanted && matches!(root, Op::Input(Input::Argument(..))) {
            let bytes = if self.has_rows {
                AHEAD_IN_A_TILE
            } else {
                AHEAD_IN_A_LINE
            };
            let base = self.base(address);
            let stride = self.shapes.of(address).stride().unwrap_or(0).unsigned_abs();
            let span = (stride * u64::from(self.gang.lanes)).clamp(1, MAX_LINES * LINE);
            for line in 0..span.div_ceil(LINE) {
                let ahead = self.text.offset(&base, bytes + line * LINE);
                self.prefetch_line(&ahead, to_write);
            }
        }
    }

    pub(super) fn prefetch_line(&mut self, address: &str, to_write: bool) -> String {
        let intent = if to_write { "1" } else { "0" };
        let arguments = [
            ("ptr", address),
            ("i32", intent),
            ("i32", "3"),
            ("i32", "1"),
        ];
        self.text.call("void", "llvm.prefetch.p0", &arguments)
    }

    /// The lowest address of a run of elements, and the active lanes' flags in the order of memory.
    fn run(&mut self, ty: Type, address: Value, backwards: bool) -> (String, String) {
        let (mut start, flags) = (self.base(address), self.vector_of("i1"));
        if backwards {
            start = value!(
                self,
                "getelementptr {ty}, ptr {start}, i64 -{}",
                self.gang.lanes - 1
            );
        }
        let active = value!(self, "bitcast {} {} to {flags}", self.mask_type, self.mask);
        (start, self.reversed_if(backwards, &flags, active))
    }

    fn reversed_if(&mut self, backwards: bool, ty: &str, vector: String) -> String {
        if backwards {
            self.text
                .shuffle(ty, &vector, "poison", (0..self.gang.lanes).rev())
        } else {
            vector
        }
    }

    /// Moves a whole vector when all lanes are active, unless a masked move is as cheap.
    fn whole_or_masked(
        &mut self,
        element: Type,
        result: &str,
        whole: impl FnOnce(&mut Self) -> String,
        masked: impl FnOnce(&mut Self) -> String,
    ) -> String {
        if self.simd == Simd::Avx512 {
            return masked(self);
        }
        let is_full = if self.can_mask(element) {
            self.is_full()
        } else {
            "true".to_owned()
        };
        self.mostly(&is_full, result, whole, masked)
    }

    fn load_run(&mut self, element: Type, address: Value, backwards: bool) -> String {
        let (ty, flags) = (self.vector_of(element), self.vector_of("i1"));
        let (start, active) = self.run(element, address, backwards);
        let whole = |this: &mut Self| value!(this, "load {ty}, ptr {start}, align 1");
        let masked = |this: &mut Self| {
            let arguments = [
                ("ptr", &*start),
                ("i32", "1"),
                (&flags, &active),
                (&ty, "zeroinitializer"),
            ];
            this.text.call(
                &ty,
                &format!("llvm.masked.load.{}.p0", mangled(&ty)),
                &arguments,
            )
        };
        let loaded = if self.is_private(address) {
            whole(self)
        } else {
            self.whole_or_masked(element, &ty, whole, masked)
        };
        self.reversed_if(backwards, &ty, loaded)
    }

    /// With all lanes active, what lies between their elements is safe to read too. One load starts
    /// at the first lane's element, and another ends at the last lane's.
    fn load_spaced(&mut self, element: Type, address: Value, step: u32) -> String {
        let (lanes, first) = (self.gang.lanes, self.base(address));
        let ty = format!("<{} x {element}>", step * lanes / 2);
        let second = value!(
            self,
            "getelementptr {element}, ptr {first}, i64 {}",
            step * lanes / 2 - (step - 1)
        );
        let [low, high] =
            [first, second].map(|start| value!(self, "load {ty}, ptr {start}, align 1"));
        let picks =
            (0..lanes).map(|lane| lane * step + if lane < lanes / 2 { 0 } else { step - 1 });
        self.text.shuffle(&ty, &low, &high, picks)
    }

    pub(super) fn gather(&mut self, element: Type, address: Value, is_usual: bool) -> String {
        let (ty, pointers, flags) = (
            self.vector_of(element),
            self.vector_of("ptr"),
            self.vector_of("i1"),
        );
        let together = |this: &mut Self, mask: &str| {
            let (addresses, active) = (this.lanes(address), this.wide_flags(mask));
            let name = format!("llvm.masked.gather.{}.{}", mangled(&ty), mangled(&pointers));
            let arguments = [
                (&*pointers, &*addresses),
                ("i32", "1"),
                (&flags, &active),
                (&ty, "zeroinitializer"),
            ];
            this.text.call(&ty, &name, &arguments)
        };
        let in_turn = |this: &mut Self| {
            this.each_lane(&[address], element, |this, lane| {
                value!(this, "load {element}, ptr {}, align 1", lane[0])
            })
        };
        self.scattered(element.bits() >= 32, is_usual, &ty, together, in_turn)
    }

    /// Where the processor has no instruction for scattered addresses, clang unrolls the lanes. That
    /// is quick with no mask, but long, so it is only done where it is the usual path.
    fn scattered(
        &mut self,
        has_instruction: bool,
        is_usual: bool,
        result: &str,
        together: impl FnOnce(&mut Self, &str) -> String,
        in_turn: impl FnOnce(&mut Self) -> String,
    ) -> String {
        if has_instruction {
            together(self, &self.mask.clone())
        } else if is_usual {
            let is_full = self.is_full();
            self.mostly(&is_full, result, |this| together(this, "-1"), in_turn)
        } else {
            in_turn(self)
        }
    }

    pub(super) fn store(&mut self, address: Value, value: Value) {
        let ty = self.function[value].ty;
        let most = if self.can_mask(ty) { MAX_STEP } else { 1 };
        let step = self
            .elements_apart(address, ty)
            .filter(|step| (-1..=most).contains(step));
        let Some(step) = step else {
            return self.store_apart(address, value);
        };
        let is_regular = self.is_regular(address, ty, step);
        if step > 0 {
            self.prefetch(address, true);
        }
        let regular = |this: &mut Self| match step {
            0 => this.store_last(address, value),
            -1 | 1 => this.store_run(address, value, step < 0),
            _ => this.store_spaced(address, value, step as u32),
        };
        self.mostly(&is_regular, "void", regular, |this| {
            this.scatter(address, value, false)
        });
    }

    /// Addresses that step evenly need no vector of them.
    fn store_apart(&mut self, address: Value, value: Value) {
        let Some(stride) = self.shapes.of(address).stride() else {
            if self.store_segments(address, value).is_none() {
                self.scatter(address, value, true);
            }
            return;
        };
        let (guard, full) = (self.part(address, Part::Guard), self.is_full());
        let is_regular = self.both(&guard, &full);
        let regular = |this: &mut Self| {
            let element = this.function[value].ty;
            let (first, stored) = (this.base(address), this.lanes(value));
            for lane in 0..i64::from(this.gang.lanes) {
                let scalar = value!(
                    this,
                    "extractelement {} {stored}, i64 {lane}",
                    this.vector_of(element)
                );
                let address = this.text.offset(&first, lane * stride);
                put!(this, "store {element} {scalar}, ptr {address}, align 1");
            }
            String::new()
        };
        self.mostly(&is_regular, "void", regular, |this| {
            this.scatter(address, value, false)
        });
    }

    /// Of several threads that write to one address, the last wins, as in a plain loop.
    fn store_last(&mut self, address: Value, value: Value) -> String {
        let (base, (ty, mut stored)) = (self.base(address), self.narrowest(value));
        if self.shapes.of(value) != UNIFORM {
            let above = self.count_bits(Intrinsic::Ctlz, &self.mask.clone());
            let last = value!(self, "sub i32 {}, {above}", self.gang.lanes - 1);
            stored = value!(self, "extractelement {ty} {stored}, i32 {last}");
        }
        put!(
            self,
            "store {} {stored}, ptr {base}, align 1",
            self.function[value].ty
        );
        String::new()
    }

    fn store_run(&mut self, address: Value, value: Value, backwards: bool) -> String {
        let element = self.function[value].ty;
        let (ty, flags, stored) = (
            self.vector_of(element),
            self.vector_of("i1"),
            self.lanes(value),
        );
        let stored = self.reversed_if(backwards, &ty, stored);
        let (start, active) = self.run(element, address, backwards);
        let whole = |this: &mut Self| {
            put!(this, "store {ty} {stored}, ptr {start}, align 1");
            String::new()
        };
        let masked = |this: &mut Self| {
            if !this.is_private(address) {
                return this.masked_store(&start, (&ty, &stored), (&flags, &active));
            }
            // The next load would have to wait for a masked store.
            let old = value!(this, "load {ty}, ptr {start}, align 1");
            let new = value!(this, "select {flags} {active}, {ty} {stored}, {ty} {old}");
            put!(this, "store {ty} {new}, ptr {start}, align 1");
            String::new()
        };
        if self.is_own(address) && !self.has_company {
            return whole(self);
        }
        self.whole_or_masked(element, "void", whole, masked)
    }

    /// Spreads the lanes out, and masks what lies between them.
    fn store_spaced(&mut self, address: Value, value: Value, step: u32) -> String {
        let (element, lanes) = (self.function[value].ty, self.gang.lanes);
        let (start, stored, count) = (
            self.base(address),
            self.lanes(value),
            (step * lanes).next_power_of_two(),
        );
        let picks = (0..count).map(|place| (place / step).min(lanes - 1));
        let spread = self
            .text
            .shuffle(&self.vector_of(element), &stored, "poison", picks);
        let written = constant(
            "i1",
            (0..count).map(|place| place % step == 0 && place / step < lanes),
        );
        let (ty, flags) = (format!("<{count} x {element}>"), format!("<{count} x i1>"));
        self.masked_store(&start, (&ty, &spread), (&flags, &written))
    }

    /// The vector and its mask each come with their type.
    fn masked_store(&mut self, start: &str, vector: (&str, &str), mask: (&str, &str)) -> String {
        let name = format!("llvm.masked.store.{}.p0", mangled(vector.0));
        self.text
            .call("void", &name, &[vector, ("ptr", start), ("i32", "1"), mask])
    }

    pub(super) fn scatter(&mut self, address: Value, value: Value, is_usual: bool) -> String {
        let element = self.function[value].ty;
        let (ty, pointers, flags) = (
            self.vector_of(element),
            self.vector_of("ptr"),
            self.vector_of("i1"),
        );
        let together = |this: &mut Self, mask: &str| {
            let (stored, addresses) = (this.lanes(value), this.lanes(address));
            let active = value!(this, "bitcast {} {mask} to {flags}", this.mask_type);
            let name = format!(
                "llvm.masked.scatter.{}.{}",
                mangled(&ty),
                mangled(&pointers)
            );
            let arguments = [
                (&*ty, &*stored),
                (&pointers, &addresses),
                ("i32", "1"),
                (&flags, &active),
            ];
            this.text.call("void", &name, &arguments)
        };
        let in_turn = |this: &mut Self| {
            this.each_lane(&[address, value], Type::Void, |this, lane| {
                put!(
                    this,
                    "store {element} {}, ptr {}, align 1",
                    lane[1],
                    lane[0]
                );
                String::new()
            })
        };
        let has_instruction = self.simd == Simd::Avx512 && element.bits() >= 32;
        self.scattered(has_instruction, is_usual, "void", together, in_turn)
    }
}
