//! Masks, run-time choices, and work that lanes do one at a time.

use super::text::constant;
use super::{Emitter, LIKELY};
use crate::Simd;
use crate::ir::{Callee, Type, Value};
use crate::opcodes::Intrinsic;
use crate::shape::UNIFORM;

/// Room for a vector of 32 lanes of 8 bytes.
const SPILL: &str = "<32 x i64>";

impl Emitter<'_> {
    /// A mask as a vector of `i1`, with its type in front.
    pub(super) fn flags(&mut self, mask: &str) -> String {
        let flags = self.vector_of("i1");
        format!(
            "{flags} {}",
            value!(self, "bitcast {} {mask} to {flags}", self.mask_type)
        )
    }

    /// The same with no type, as AVX2's gathers want it. clang would move the bits one at a time.
    pub(super) fn wide_flags(&mut self, mask: &str) -> String {
        let (ty, bits) = (self.vector_of("i32"), self.mask_type.clone());
        if self.simd == Simd::Avx512 {
            return value!(self, "bitcast {bits} {mask} to {}", self.vector_of("i1"));
        }
        let word = match self.gang.lanes {
            32 => mask.to_owned(),
            _ => value!(self, "zext {bits} {mask} to i32"),
        };
        let shifts = constant("i32", (0..self.gang.lanes).map(|lane| 31 - lane));
        let words = self.splat("i32", &word);
        let signs = value!(self, "shl {ty} {words}, {shifts}");
        value!(self, "icmp slt {ty} {signs}, zeroinitializer")
    }

    pub(super) fn active_flags(&mut self) -> String {
        self.flags(&self.mask.clone())
    }

    /// The mask of the active lanes in which `condition` holds.
    pub(super) fn lanes_where(&mut self, condition: Value) -> String {
        let flags = self.lanes(condition);
        self.active_among(&flags)
    }

    /// The mask of the active lanes whose flag is set.
    pub(super) fn active_among(&mut self, flags: &str) -> String {
        // Poison in an inactive lane must not spread to the whole mask.
        let ty = self.vector_of("i1");
        let flags = value!(self, "freeze {ty} {flags}");
        let bits = value!(self, "bitcast {ty} {flags} to {}", self.mask_type);
        value!(self, "and {} {bits}, {}", self.mask_type, self.mask)
    }

    /// Whether `condition` holds in every active lane.
    pub(super) fn all(&mut self, condition: Value) -> String {
        if self.shapes.of(condition) == UNIFORM {
            return self.base(condition);
        }
        let holding = self.lanes_where(condition);
        value!(self, "icmp eq {} {holding}, {}", self.mask_type, self.mask)
    }

    pub(super) fn is_full(&mut self) -> String {
        value!(self, "icmp eq {} {}, -1", self.mask_type, self.mask)
    }

    /// `a && b`, where `b` may be poison unless `a` holds.
    pub(super) fn both(&mut self, a: &str, b: &str) -> String {
        match (a, b) {
            ("true", only) | (only, "true") => only.to_owned(),
            _ => value!(self, "select i1 {a}, i1 {b}, i1 false"),
        }
    }

    /// Applies `cttz`, `ctlz` or `ctpop` to a mask.
    pub(super) fn count_bits(&mut self, op: Intrinsic, mask: &str) -> String {
        let ty = self.mask_type.clone();
        let arguments = [(&*ty, mask), ("i1", "true")];
        let count = if op.has_poison_flag() { 2 } else { 1 };
        let bits = self
            .text
            .call(&ty, &format!("llvm.{op}.{ty}"), &arguments[..count]);
        if ty == "i32" {
            bits
        } else {
            value!(self, "zext {ty} {bits} to i32")
        }
    }

    /// Writes an `if` that mostly holds. Both arms give a value of the type `ty`, which may be `void`.
    pub(super) fn mostly(
        &mut self,
        condition: &str,
        ty: &str,
        usual: impl FnOnce(&mut Self) -> String,
        rare: impl FnOnce(&mut Self) -> String,
    ) -> String {
        if condition == "true" {
            return usual(self);
        }
        let [first, second, after] = ["usual", "rare", "after"].map(|stem| self.text.fresh(stem));
        put!(
            self,
            "br i1 {condition}, label %{first}, label %{second}, {LIKELY}"
        );
        let first = self.arm(&first, &after, usual);
        let second = self.arm(&second, &after, rare);
        self.text.start(&after);
        if ty == "void" {
            String::new()
        } else {
            value!(self, "phi {ty} {first}, {second}")
        }
    }

    /// Writes an `if` with only the rare arm.
    pub(super) fn unless(&mut self, condition: &str, rare: impl FnOnce(&mut Self)) {
        let rare = |this: &mut Self| {
            rare(this);
            String::new()
        };
        self.mostly(condition, "void", |_| String::new(), rare);
    }

    fn arm(&mut self, label: &str, after: &str, body: impl FnOnce(&mut Self) -> String) -> String {
        let at_hand = self.at_hand.clone();
        self.text.start(label);
        let result = body(self);
        self.text.jump(after);
        self.at_hand = at_hand;
        format!("[ {result}, %{} ]", self.text.label)
    }

    /// Writes a loop over the active lanes, lowest first. `body` gets one lane's `operands` and gives
    /// a scalar of the type `result`, and the loop gives the vector of those.
    pub(super) fn each_lane(
        &mut self,
        operands: &[Value],
        result: Type,
        body: impl FnOnce(&mut Self, &[String]) -> String,
    ) -> String {
        if self.gang.is_scalar() {
            let scalars: Vec<_> = operands.iter().map(|&operand| self.base(operand)).collect();
            return body(self, &scalars);
        }
        let mut sources = Vec::new();
        for (index, &operand) in operands.iter().enumerate() {
            let (ty, name) = self.narrowest(operand);
            if self.shapes.of(operand) == UNIFORM {
                sources.push(name);
            } else {
                sources.push(self.text.variable(&format!("spill.{index}"), SPILL));
                put!(self, "store {ty} {name}, ptr {}, align 64", sources[index]);
            }
        }
        let results = self.text.variable("spill.results", SPILL);
        let (bits, mask) = (self.mask_type.clone(), self.mask.clone());
        let [again, after] = ["lane", "after"].map(|stem| self.text.fresh(stem));
        self.text.set("own.left", &bits, &mask);
        self.text.enter(&again);

        let left = self.text.get("own.left", &bits);
        let lane = self.count_bits(Intrinsic::Cttz, &left);
        for (source, &operand) in sources.iter_mut().zip(operands) {
            if self.shapes.of(operand) != UNIFORM {
                let ty = self.function[operand].ty;
                let address = value!(self, "getelementptr {ty}, ptr {source}, i32 {lane}");
                *source = value!(self, "load {ty}, ptr {address}");
            }
        }
        let scalar = body(self, &sources);
        if result != Type::Void {
            let address = value!(self, "getelementptr {result}, ptr {results}, i32 {lane}");
            put!(self, "store {result} {scalar}, ptr {address}");
        }
        let below = value!(self, "sub {bits} {left}, 1");
        let left = self.text.update("own.left", &bits, "and", &below);
        let is_done = value!(self, "icmp eq {bits} {left}, 0");
        self.text.branch(&is_done, &after, &again);
        self.text.start(&after);
        match result {
            Type::Void => String::new(),
            _ => value!(
                self,
                "load {}, ptr {results}, align 64",
                self.vector_of(result)
            ),
        }
    }

    /// The type of an instruction's result, or `void` if nothing uses it.
    pub(super) fn wanted(&self, value: Value) -> Type {
        if self.used.contains(&value) {
            self.function[value].ty
        } else {
            Type::Void
        }
    }

    pub(super) fn library_call(&mut self, value: Value, callee: &Callee) -> String {
        let node = &self.function[value];
        let types: Vec<_> = node
            .operands
            .iter()
            .map(|&o| self.function[o].ty.to_string())
            .collect();
        let call = |this: &mut Self, scalars: &[String]| {
            let arguments: Vec<_> = types
                .iter()
                .zip(scalars)
                .map(|(t, s)| (&**t, &**s))
                .collect();
            this.text
                .call(&node.ty.to_string(), &callee.name, &arguments)
        };
        if self.shapes.of(value) == UNIFORM {
            let scalars: Vec<_> = node
                .operands
                .iter()
                .map(|&operand| self.base(operand))
                .collect();
            return call(self, &scalars);
        }
        self.each_lane(&node.operands, self.wanted(value), call)
    }

    /// Leaves the operands of a failure for the block that reports it, and goes there if it happens.
    pub(super) fn fail(&mut self, operands: &[Value]) {
        let failing = self.lanes_where(operands[0]);
        let [report, after] = ["report", "after"].map(|stem| self.text.fresh(stem));
        let is_fine = value!(self, "icmp eq {} {failing}, 0", self.mask_type);
        put!(
            self,
            "br i1 {is_fine}, label %{after}, label %{report}, {LIKELY}"
        );
        self.arm(&report, "fail", |this| {
            let lane = this.count_bits(Intrinsic::Cttz, &failing);
            this.text.set("own.fault.lane", "i32", &lane);
            for (index, &operand) in operands[1..].iter().enumerate() {
                let (ty, lanes) = (this.function[operand].ty, this.lanes(operand));
                let scalar = value!(
                    this,
                    "extractelement {} {lanes}, i32 {lane}",
                    this.vector_of(ty)
                );
                this.text
                    .set(&format!("own.fault.{index}"), &ty.to_string(), &scalar);
            }
            String::new()
        });
        self.text.start(&after);
    }
}
