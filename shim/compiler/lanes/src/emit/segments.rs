//! Accesses whose addresses step evenly within each few lanes, as those of `a[t / 8][t % 8]` do.
//!
//! The shapes of narrower gangs suggest where that is so, and a test when the kernel runs decides.

use super::Emitter;
use super::text::{constant, mangled};
use crate::ir::{I32, I64, Op, Type, Value};
use crate::opcodes::Cast;
use crate::shape::{Shape, UNIFORM};

/// The lanes of a segment, best first.
pub const LENGTHS: [u32; 3] = [16, 8, 4];
/// A segment with a shorter stride than this wraps once at most.
const NEAR: i64 = 1 << 24;

struct Segments {
    length: u32,
    /// The bytes between the lanes of one.
    stride: i64,
    /// The values that the address is made from and that vary, each with its own stride.
    parts: Vec<(Value, i64)>,
    /// The test may fail in every gang, as for `(t + offset) % 8`.
    is_doubtful: bool,
}

impl Emitter<'_> {
    pub(super) fn load_segments(&mut self, element: Type, address: Value) -> Option<String> {
        let size = element.bytes() as i64;
        // No instruction gathers bytes or halves, so those gain at any stride.
        let segments = self.segments(address, |stride| [0, size].contains(&stride) || size < 4)?;
        let (length, ty) = (segments.length, self.vector_of(element));
        let short = format!("<{length} x {element}>");
        let load = |this: &mut Self, start: String| {
            if segments.stride == size {
                return value!(this, "load {short}, ptr {start}, align 1");
            }
            (0..i64::from(length)).fold("poison".to_owned(), |vector, lane| {
                let address = this.text.offset(&start, lane * segments.stride);
                let scalar = value!(this, "load {element}, ptr {address}, align 1");
                value!(
                    this,
                    "insertelement {short} {vector}, {element} {scalar}, i32 {lane}"
                )
            })
        };
        let usual = |this: &mut Self| {
            let starts = this.starts(address, length).into_iter();
            let vectors = starts.map(|start| load(this, start)).collect();
            this.concatenate(element, length, vectors)
        };
        let holds = self.is_segmented(&segments);
        Some(self.mostly(&holds, &ty, usual, |this| {
            this.gather(element, address, segments.is_doubtful)
        }))
    }

    pub(super) fn store_segments(&mut self, address: Value, value: Value) -> Option<String> {
        let element = self.function[value].ty;
        let segments = self.segments(address, |stride| stride == element.bytes() as i64)?;
        let (length, ty) = (segments.length, self.vector_of(element));
        let usual = |this: &mut Self| {
            let stored = this.lanes(value);
            for (start, first) in
                (this.starts(address, length).iter()).zip((0..).step_by(length as usize))
            {
                let part = this
                    .text
                    .shuffle(&ty, &stored, "poison", first..first + length);
                put!(
                    this,
                    "store <{length} x {element}> {part}, ptr {start}, align 1"
                );
            }
            String::new()
        };
        let holds = self.is_segmented(&segments);
        Some(self.mostly(&holds, "void", usual, |this| {
            this.scatter(address, value, segments.is_doubtful)
        }))
    }

    fn segments(&self, address: Value, suits: impl Fn(i64) -> bool) -> Option<Segments> {
        if self.shapes.of(address) != Shape::Varying {
            return None;
        }
        let (pointer, mut steps) = self.steps(address);
        steps.push((pointer, 1));
        steps.retain(|&(value, _)| self.shapes.of(value) != UNIFORM);
        self.narrower.iter().find_map(|(length, shapes)| {
            let (mut stride, mut parts) = (0i64, Vec::new());
            for &(value, scale) in &steps {
                let own = shapes
                    .of(value)
                    .stride()
                    .filter(|own| (0..NEAR).contains(own))?;
                stride = stride.checked_add(own.checked_mul(scale)?)?;
                parts.push((value, own));
            }
            ((0..NEAR).contains(&stride) && suits(stride)).then_some(Segments {
                length: *length,
                is_doubtful: steps
                    .iter()
                    .any(|&(part, _)| shapes.of(self.as_it_was(part)).is_guarded()),
                stride,
                parts,
            })
        })
    }

    /// Whether all lanes are active, and each part steps as foreseen.
    fn is_segmented(&mut self, segments: &Segments) -> String {
        let full = self.is_full();
        segments.parts.iter().fold(full, |others, &(part, stride)| {
            let holds = self.steps_evenly(part, stride, segments.length);
            self.both(&others, &holds)
        })
    }

    /// A value before it was widened from 32 bits, if it was.
    fn as_it_was(&self, value: Value) -> Value {
        match (&self.function[value].op, &self.function[value].operands[..]) {
            (Op::Cast(Cast::SExt | Cast::ZExt), &[narrow]) if self.function[narrow].ty == I32 => {
                narrow
            }
            _ => value,
        }
    }

    fn steps_evenly(&mut self, part: Value, stride: i64, length: u32) -> String {
        let node = &self.function[part];
        // An index is quicker to test as it was.
        let is_widened = self.as_it_was(part) != part;
        let (element, cast) = match node.ty {
            Type::Pointer => (I64, Cast::PtrToInt),
            _ if is_widened => (I32, Cast::Trunc),
            _ => (I64, Cast::BitCast),
        };
        let (ty, given) = (self.vector_of(element), self.lanes(part));
        let all = value!(self, "{cast} {} {given} to {ty}", self.vector_of(node.ty));
        let lanes = 0..self.gang.lanes;
        let heads = lanes.clone().map(|lane| lane - lane % length);
        let firsts = self.text.shuffle(&ty, &all, "poison", heads);
        let steps = lanes.map(|lane| i64::from(lane % length).wrapping_mul(stride));
        let steps = constant(&element.to_string(), steps);
        let foreseen = value!(self, "add {ty} {firsts}, {steps}");
        let mut wrong = value!(self, "xor {ty} {all}, {foreseen}");
        if is_widened {
            let sign = if node.op == Op::Cast(Cast::SExt) {
                's'
            } else {
                'u'
            };
            let wraps = value!(self, "icmp {sign}lt {ty} {all}, {firsts}");
            let wraps = value!(self, "sext {} {wraps} to {ty}", self.vector_of("i1"));
            wrong = value!(self, "or {ty} {wrong}, {wraps}");
        }
        let reduce = format!("llvm.vector.reduce.or.{}", mangled(&ty));
        let any = self
            .text
            .call(&element.to_string(), &reduce, &[(&ty, &wrong)]);
        value!(self, "icmp eq {element} {any}, 0")
    }

    /// The address of each segment's first lane.
    fn starts(&mut self, address: Value, length: u32) -> Vec<String> {
        let ((pointer, steps), lanes) = (self.steps(address), self.gang.lanes);
        let in_lane = |this: &mut Self, value: Value, lane: u32| match this.narrowest(value) {
            (_, scalar) if this.shapes.of(value) == UNIFORM => scalar,
            (ty, vector) => value!(this, "extractelement {ty} {vector}, i32 {lane}"),
        };
        let start = |lane| {
            let first = in_lane(self, pointer, lane);
            steps.iter().fold(first, |pointer, &(index, scale)| {
                let index = in_lane(self, index, lane);
                self.step(&format!("ptr {pointer}"), "i64", &index, scale)
            })
        };
        (0..lanes).step_by(length as usize).map(start).collect()
    }
}
