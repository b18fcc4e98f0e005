//! Instructions that only compute: on a base, on a vector, and the guards that go with them.

use super::Emitter;
use super::text::mangled;
use super::values::Part;
use crate::ir::{I32, Op, Type, Value};
use crate::opcodes::{Binary, Cast, Intrinsic, MinMax, is_division, is_signed};
use crate::shape::{Guard, UNIFORM};

impl Emitter<'_> {
    pub(super) fn arithmetic(&mut self, value: Value) {
        for part in self.parts(value) {
            let name = match (part, self.shapes.linear(value)) {
                (Part::Guard, Some((stride, guard))) => self.guard(value, stride, guard),
                (Part::Base, Some((_, Guard::Chosen(operand)))) => {
                    self.base(self.function[value].operands[operand])
                }
                _ => self.compute(value, part),
            };
            self.define(value, part, name);
        }
    }

    /// Does an instruction on its operands' bases, or on their vectors.
    pub(super) fn compute(&mut self, value: Value, part: Part) -> String {
        let node = &self.function[value];
        let ty = self.type_of(value, part);
        match (&node.op, part) {
            (Op::Offset(_), Part::Lanes) => return self.addresses(value),
            (Op::Keep(_), _) => return self.part(node.operands[0], part),
            (&Op::Binary(op), Part::Lanes) if is_division(op) => {
                return self.divide_lanes(op, node.operands[0], node.operands[1]);
            }
            _ => {}
        }
        let mut operands = Vec::new();
        for (index, &operand) in node.operands.iter().enumerate() {
            let may_be_scalar = matches!(
                (&node.op, index),
                (Op::Select, 0) | (Op::Intrinsic(Intrinsic::IsFpClass), 1)
            );
            operands.push(match part {
                Part::Lanes if may_be_scalar => self.narrowest(operand),
                _ => (self.type_of(operand, part), self.part(operand, part)),
            });
        }
        let typed: Vec<_> = operands
            .iter()
            .map(|(ty, name)| format!("{ty} {name}"))
            .collect();
        match node.op {
            Op::Binary(op) => self.binary(op, &ty, &operands[0].1, &operands[1].1),
            Op::MinMax(op) => self.min_max(op, &ty, &operands[0].1, &operands[1].1),
            Op::Negate => value!(self, "fneg {}", typed[0]),
            Op::FCmp(test) if operands[0].0.ends_with("half>") => {
                let floats = operands[0].0.replace("half", "float");
                let [a, b] = [0, 1].map(|side| self.widen_halves(&typed[side], &floats));
                value!(self, "fcmp {test} {floats} {a}, {b}")
            }
            Op::Cast(Cast::FpExt) if operands[0].0.ends_with("half>") => {
                self.widen_halves(&typed[0], &ty)
            }
            Op::ICmp(test) => value!(self, "icmp {test} {}, {}", typed[0], operands[1].1),
            Op::FCmp(test) => value!(self, "fcmp {test} {}, {}", typed[0], operands[1].1),
            Op::Cast(op) => value!(self, "{op} {} to {ty}", typed[0]),
            Op::Select => value!(self, "select {}", typed.join(", ")),
            Op::Offset(scale) => self.step(&typed[0], "i64", &operands[1].1, scale),
            Op::Intrinsic(op) => {
                let mut arguments: Vec<_> =
                    operands.iter().map(|(t, name)| (&**t, &**name)).collect();
                if op.has_poison_flag() {
                    arguments.push(("i1", "false"));
                }
                let mut overloads = mangled(arguments[0].0);
                if matches!(op, Intrinsic::FpToSiSat | Intrinsic::FpToUiSat) {
                    overloads = format!("{}.{overloads}", mangled(&ty));
                }
                self.text
                    .call(&ty, &format!("llvm.{op}.{overloads}"), &arguments)
            }
            _ => unreachable!("{:?} does more than compute", node.op),
        }
    }

    /// x86 compares halves one at a time. The fence keeps clang from narrowing a comparison again.
    fn widen_halves(&mut self, halves: &str, ty: &str) -> String {
        let wide = value!(self, "fpext {halves} to {ty}");
        let fence = format!("llvm.arithmetic.fence.{}", mangled(ty));
        self.text.call(ty, &fence, &[(ty, &wide)])
    }

    /// A binary operation on vectors or scalars. A division must be on scalars, and cannot trap.
    pub(super) fn binary(&mut self, op: Binary, ty: &str, a: &str, b: &str) -> String {
        if is_division(op) {
            return self.divide(op, ty, "i1", a, b, ["1", "-1"]);
        }
        value!(self, "{op} {ty} {a}, {b}")
    }

    pub(super) fn min_max(&mut self, op: MinMax, ty: &str, a: &str, b: &str) -> String {
        let name = format!("llvm.{op}.{}", mangled(ty));
        self.text.call(ty, &name, &[(ty, a), (ty, b)])
    }

    /// Divides by 1 where the processor would trap: for 0, and for -1 if signed.
    fn divide(
        &mut self,
        op: Binary,
        ty: &str,
        flag: &str,
        a: &str,
        b: &str,
        units: [&str; 2],
    ) -> String {
        let [one, minus_one] = units;
        let b = value!(self, "freeze {ty} {b}");
        let is_zero = value!(self, "icmp eq {ty} {b}, zeroinitializer");
        let divisor = value!(self, "select {flag} {is_zero}, {ty} {one}, {ty} {b}");
        if !is_signed(op) {
            return value!(self, "{op} {ty} {a}, {divisor}");
        }
        let negates = value!(self, "icmp eq {ty} {b}, {minus_one}");
        let divisor = value!(self, "select {flag} {negates}, {ty} {one}, {ty} {divisor}");
        let negated = value!(self, "sub {ty} zeroinitializer, {a}");
        let dividend = value!(self, "select {flag} {negates}, {ty} {negated}, {ty} {a}");
        value!(self, "{op} {ty} {dividend}, {divisor}")
    }

    /// x86-64 has no vector division of integers, but doubles divide 32-bit ones exactly.
    fn divide_lanes(&mut self, op: Binary, dividend: Value, divisor: Value) -> String {
        let element = self.function[dividend].ty;
        let ty = self.vector_of(element);
        let (a, b) = (self.lanes(dividend), self.lanes(divisor));
        if self
            .function
            .integer(divisor)
            .is_some_and(|divisor| divisor > 0)
        {
            return value!(self, "{op} {ty} {a}, {b}");
        }
        let units = ["1", "-1"].map(|unit| self.splat(element, unit));
        let is_uniform = self.shapes.of(divisor) == UNIFORM;
        let active = self.active_flags();
        let b = if is_uniform {
            b
        } else {
            value!(self, "select {active}, {ty} {b}, {ty} {}", units[0])
        };
        if element.bits() <= 32 {
            return self.divide_as_doubles(op, element, &a, &b, is_uniform);
        }

        // Wide integers mostly hold small numbers.
        let (either, limit) = (
            value!(self, "or {ty} {a}, {b}"),
            self.splat(element, "2147483647"),
        );
        let is_large = value!(self, "icmp ugt {ty} {either}, {limit}");
        let large = self.active_among(&is_large);
        let all_small = value!(self, "icmp eq {} {large}, 0", self.mask_type);
        let small = |this: &mut Self| {
            let narrow = this.vector_of(I32);
            let [a, b] = [&a, &b].map(|wide| value!(this, "trunc {ty} {wide} to {narrow}"));
            let signed = match op {
                Binary::UDiv | Binary::SDiv => Binary::SDiv,
                _ => Binary::SRem,
            };
            let result = this.divide_as_doubles(signed, I32, &a, &b, is_uniform);
            value!(this, "zext {narrow} {result} to {ty}")
        };
        let flags = self.vector_of("i1");
        let units = [&*units[0], &*units[1]];
        self.mostly(&all_small, &ty, small, |this| {
            this.divide(op, &ty, &flags, &a, &b, units)
        })
    }

    fn divide_as_doubles(
        &mut self,
        op: Binary,
        element: Type,
        a: &str,
        b: &str,
        by_uniform: bool,
    ) -> String {
        let (sign, ty, doubles) = (
            if is_signed(op) { 's' } else { 'u' },
            self.vector_of(element),
            self.vector_of("double"),
        );
        let [x, y] =
            [a, b].map(|integers| value!(self, "{sign}itofp {ty} {integers} to {doubles}"));
        let ratio = if by_uniform {
            // Half a unit away from zero is far more than the reciprocal's rounding error.
            let y = value!(self, "extractelement {doubles} {y}, i32 0");
            let reciprocal = value!(self, "fdiv double 1.0, {y}");
            let (reciprocal, half) = (
                self.splat("double", &reciprocal),
                self.splat("double", "0.5"),
            );
            let copysign = format!("llvm.copysign.{}", mangled(&doubles));
            let half = self
                .text
                .call(&doubles, &copysign, &[(&doubles, &half), (&doubles, &x)]);
            let nudged = value!(self, "fadd {doubles} {x}, {half}");
            value!(self, "fmul {doubles} {nudged}, {reciprocal}")
        } else {
            value!(self, "fdiv {doubles} {x}, {y}")
        };
        let quotient = value!(self, "fpto{sign}i {doubles} {ratio} to {ty}");
        let quotient = value!(self, "freeze {ty} {quotient}");
        if matches!(op, Binary::UDiv | Binary::SDiv) {
            return quotient;
        }
        let product = value!(self, "mul {ty} {quotient}, {b}");
        value!(self, "sub {ty} {a}, {product}")
    }

    /// Adds all that is uniform to the pointer first. That leaves a gather one base and one index.
    fn addresses(&mut self, address: Value) -> String {
        let (address, steps) = self.steps(address);
        let (mut ty, mut pointer) = self.narrowest(address);
        for (index, scale) in steps {
            let (index_type, index) = self.narrowest(index);
            pointer = self.step(&format!("{ty} {pointer}"), &index_type, &index, scale);
            if index_type != "i64" {
                ty = self.vector_of("ptr");
            }
        }
        pointer
    }

    /// The pointer that an address is made from here, and each index and scale that is added to it.
    pub(super) fn steps(&self, mut address: Value) -> (Value, Vec<(Value, i64)>) {
        let mut steps = Vec::new();
        while let (Op::Offset(scale), true) = (
            &self.function[address].op,
            self.shapes.is_recomputed(address),
        ) {
            steps.push((self.function[address].operands[1], *scale));
            address = self.function[address].operands[0];
        }
        steps.sort_by_key(|&(index, _)| self.shapes.of(index) != UNIFORM);
        (address, steps)
    }

    pub(super) fn step(
        &mut self,
        typed_pointer: &str,
        ty: &str,
        index: &str,
        scale: i64,
    ) -> String {
        value!(
            self,
            "getelementptr [{scale} x i8], {typed_pointer}, {ty} {index}"
        )
    }

    /// A linear value in the last lane, and whether it gets there without wrapping.
    pub(super) fn last_lane(&mut self, value: Value, signed: bool) -> (String, String) {
        let (ty, first) = (self.function[value].ty, self.base(value));
        let Some(step) = self.shapes.of(value).stride().filter(|&step| step != 0) else {
            return (first, "true".to_owned());
        };
        let span = step * i64::from(self.gang.lanes - 1);
        let last = value!(self, "add {ty} {first}, {span}");
        let sign = if signed { 's' } else { 'u' };
        let order = if step > 0 { "lt" } else { "gt" };
        let in_order = value!(self, "icmp {sign}{order} {ty} {first}, {last}");
        (last, in_order)
    }

    fn guard(&mut self, value: Value, stride: i64, guard: Guard) -> String {
        let node = &self.function[value];
        let operands = match guard {
            Guard::Chosen(index) => &node.operands[index..=index],
            _ => &node.operands[..],
        };
        let mut holds = "true".to_owned();
        for &operand in operands {
            let inherited = self.part(operand, Part::Guard);
            holds = self.both(&holds, &inherited);
        }
        let signed = match guard {
            Guard::Nothing => return holds,
            Guard::Chosen(index) => {
                let taken = self.lanes_where(node.operands[0]);
                let expected = if index == 1 { &self.mask } else { "0" };
                let agree = value!(self, "icmp eq {} {taken}, {expected}", self.mask_type);
                return self.both(&holds, &agree);
            }
            Guard::NoWrap { signed } | Guard::Ends { signed } => signed,
        };

        let mut lasts = Vec::new();
        for &operand in operands {
            let (last, in_order) = self.last_lane(operand, signed);
            holds = self.both(&holds, &in_order);
            lasts.push(last);
        }
        if let Guard::Ends { .. } = guard {
            let (ty, first) = (node.ty.to_string(), self.base(value));
            let last = match node.op {
                Op::Binary(op) => self.binary(op, &ty, &lasts[0], &lasts[1]),
                Op::MinMax(op) => self.min_max(op, &ty, &lasts[0], &lasts[1]),
                _ => unreachable!("{:?} has no ends to compare", node.op),
            };
            let span = value!(self, "sub {ty} {last}, {first}");
            let expected = stride * i64::from(self.gang.lanes - 1);
            let even = value!(self, "icmp eq {ty} {span}, {expected}");
            holds = self.both(&holds, &even);
        }
        holds
    }
}
