//! Atomics. They take effect in the order of the lanes.
//!
//! A block runs on one core, so those on shared memory need no lock. Those of a whole gang on one
//! address take one lock between them.

use super::Emitter;
use super::text::mangled;
use crate::ir::{Type, Value};
use crate::opcodes::Atomic;
use crate::shape::{Shape, UNIFORM};

impl Emitter<'_> {
    pub(super) fn atomic(&mut self, atomic: Value, op: Atomic) -> String {
        let node = &self.function[atomic];
        let (address, ty) = (node.operands[0], node.ty);
        if self.shapes.of(address) == UNIFORM && !self.gang.is_scalar() {
            if let Some(neutral) = op.neutral(ty.bits()) {
                return self.reduced_atomic(atomic, op, neutral);
            }
            if !self.function.is_shared(address) && ty != Type::Pointer {
                return self.folded_atomic(atomic, op);
            }
        }
        self.claim_lines(address);
        self.each_lane(&node.operands, self.wanted(atomic), |this, lane| {
            this.modify(atomic, op, &lane[0], &lane[1])
        })
    }

    /// A locked instruction waits for its cache line before the next may start, so this asks for
    /// all the lanes' lines at once.
    fn claim_lines(&mut self, address: Value) {
        let is_locked = !self.function.is_shared(address) && self.combining.is_none();
        if is_locked && self.shapes.of(address) == Shape::Varying {
            self.each_lane(&[address], Type::Void, |this, lane| {
                this.prefetch_line(&lane[0], true)
            });
        }
    }

    /// One thread's atomic. Gives the old value.
    fn modify(&mut self, atomic: Value, op: Atomic, address: &str, operand: &str) -> String {
        let node = &self.function[atomic];
        if self.function.is_shared(node.operands[0]) {
            return self.modify_alone(node.ty, op, address, operand);
        }
        if self.combining.is_some() {
            self.add_pending(op, node.ty, address, operand);
            return String::new();
        }
        self.modify_locked(node.ty, op, address, operand)
    }

    pub(super) fn modify_locked(
        &mut self,
        ty: Type,
        op: Atomic,
        address: &str,
        operand: &str,
    ) -> String {
        value!(self, "atomicrmw {op} ptr {address}, {ty} {operand} seq_cst")
    }

    /// What an atomic leaves where `old` was.
    pub(super) fn apply(&mut self, op: Atomic, ty: Type, old: &str, operand: &str) -> String {
        match op {
            Atomic::Exchange => operand.to_owned(),
            Atomic::Binary(op) => self.binary(op, &ty.to_string(), old, operand),
            Atomic::MinMax(op) => self.min_max(op, &ty.to_string(), old, operand),
        }
    }

    fn modify_alone(&mut self, ty: Type, op: Atomic, address: &str, operand: &str) -> String {
        let old = value!(self, "load {ty}, ptr {address}");
        let new = self.apply(op, ty, &old, operand);
        put!(self, "store {ty} {new}, ptr {address}");
        old
    }

    /// Applies the lanes' operands in turn to a private copy that starts as `first`. Gives what each
    /// lane saw, and the variable that holds the outcome.
    fn replay(&mut self, atomic: Value, op: Atomic, first: &str) -> (String, String) {
        let node = &self.function[atomic];
        let copy = self
            .text
            .variable(&format!("own.copy.{}", node.ty), &node.ty.to_string());
        put!(self, "store {} {first}, ptr {copy}", node.ty);
        let seen = self.each_lane(&node.operands[1..], self.wanted(atomic), |this, lane| {
            this.modify_alone(node.ty, op, &copy, &lane[0])
        });
        (seen, copy)
    }

    fn reduced_atomic(&mut self, atomic: Value, op: Atomic, neutral: i128) -> String {
        let node = &self.function[atomic];
        let (ty, vector) = (node.ty.to_string(), self.vector_of(node.ty));
        let (address, operands) = (self.base(node.operands[0]), self.lanes(node.operands[1]));
        let (active, neutrals) = (self.active_flags(), self.splat(&ty, &neutral.to_string()));
        let operands = value!(
            self,
            "select {active}, {vector} {operands}, {vector} {neutrals}"
        );
        let reduce = match op {
            Atomic::MinMax(op) => format!("llvm.vector.reduce.{op}.{}", mangled(&vector)),
            _ => format!("llvm.vector.reduce.{op}.{}", mangled(&vector)),
        };
        let total = self.text.call(&ty, &reduce, &[(&vector, &operands)]);
        let old = self.modify(atomic, op, &address, &total);
        if self.used.contains(&atomic) {
            self.replay(atomic, op, &old).0
        } else {
            String::new()
        }
    }

    /// Floating-point sums cannot be regrouped, so the whole run is tried until it goes through.
    fn folded_atomic(&mut self, atomic: Value, op: Atomic) -> String {
        let node = &self.function[atomic];
        let (ty, bits) = (node.ty, Type::Int(node.ty.bits()));
        let address = self.base(node.operands[0]);
        let [again, after] = ["retry", "after"].map(|stem| self.text.fresh(stem));
        self.text.enter(&again);
        let old = value!(
            self,
            "load atomic {bits}, ptr {address} monotonic, align {}",
            ty.bytes()
        );
        let first = value!(self, "bitcast {bits} {old} to {ty}");
        let (seen, copy) = self.replay(atomic, op, &first);
        let new = value!(self, "load {bits}, ptr {copy}");
        let outcome = value!(
            self,
            "cmpxchg ptr {address}, {bits} {old}, {bits} {new} seq_cst seq_cst"
        );
        let succeeded = value!(self, "extractvalue {{ {bits}, i1 }} {outcome}, 1");
        self.text.branch(&succeeded, &after, &again);
        self.text.start(&after);
        seen
    }

    pub(super) fn compare_exchange(&mut self, swap: Value) -> String {
        let node = &self.function[swap];
        let (ty, is_shared) = (node.ty, self.function.is_shared(node.operands[0]));
        self.claim_lines(node.operands[0]);
        self.each_lane(&node.operands, self.wanted(swap), |this, lane| {
            let (address, expected, new) = (&lane[0], &lane[1], &lane[2]);
            if !is_shared {
                return this.swap_if_equal(ty, address, expected, new);
            }
            let old = value!(this, "load {ty}, ptr {address}");
            let matches = value!(this, "icmp eq {ty} {old}, {expected}");
            let next = value!(this, "select i1 {matches}, {ty} {new}, {ty} {old}");
            put!(this, "store {ty} {next}, ptr {address}");
            old
        })
    }

    /// A swap that fails is only a read, and needs no lock.
    fn swap_if_equal(&mut self, ty: Type, address: &str, expected: &str, new: &str) -> String {
        let seen = value!(
            self,
            "load atomic {ty}, ptr {address} seq_cst, align {}",
            ty.bytes()
        );
        let matches = value!(self, "icmp eq {ty} {seen}, {expected}");
        let swap = |this: &mut Self| {
            let outcome = value!(
                this,
                "cmpxchg ptr {address}, {ty} {expected}, {ty} {new} seq_cst seq_cst"
            );
            value!(this, "extractvalue {{ {ty}, i1 }} {outcome}, 0")
        };
        self.mostly(&matches, &ty.to_string(), swap, |_| seen)
    }
}
