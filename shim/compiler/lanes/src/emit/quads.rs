//! Moves 16 bytes for each lane. See [`crate::quads`].

use super::Emitter;
use super::values::Part;
use crate::ir::{Op, Type, Value};
use crate::opcodes::Cast;
use crate::quads::{QUAD, Quad};

/// Quads within this many bytes share the work of finding each lane's address.
const WINDOW: i64 = 128;

impl Emitter<'_> {
    pub(super) fn quad(&mut self, quad: &Quad) {
        let element = Type::Int(QUAD as u32 * 8 / quad.members.len() as u32);
        match self.function[quad.leader].op {
            Op::Store(_) => self.store_quad(quad, element),
            _ => self.load_quad(quad, element),
        }
    }

    /// Vector `j` gets the pieces of lanes `j`, `j + count` and so on, and all are then transposed.
    fn load_quad(&mut self, quad: &Quad, element: Type) {
        let (count, ty) = (quad.members.len(), self.vector_of(element));
        let result = format!("[{count} x {ty}]");
        let all = self.at_each_lane(quad, &result, |this, addresses| {
            (0..count).fold("poison".to_owned(), |all, j| {
                let load = |at| value!(this, "load <{count} x {element}>, ptr {at}, align 1");
                let pieces = addresses[j..].iter().step_by(count).map(load).collect();
                let vector = this.concatenate(element, count as u32, pieces);
                value!(this, "insertvalue {result} {all}, {ty} {vector}, {j}")
            })
        });
        let vectors = (0..count).map(|j| value!(self, "extractvalue {result} {all}, {j}"));
        let vectors = vectors.collect();
        for (&load, vector) in quad.members.iter().zip(self.transpose(&ty, vectors)) {
            let lanes = self.reinterpret(&vector, element, self.function[load].ty);
            self.define(load, Part::Lanes, lanes);
        }
    }

    fn store_quad(&mut self, quad: &Quad, element: Type) {
        let (count, ty) = (quad.members.len(), self.vector_of(element));
        let stored = |&store: &Value| {
            let stored = self.function[store].operands[1];
            let lanes = self.lanes(stored);
            self.reinterpret(&lanes, self.function[stored].ty, element)
        };
        let vectors = quad.members.iter().map(stored).collect();
        let vectors = self.transpose(&ty, vectors);
        self.at_each_lane(quad, "void", |this, addresses| {
            for (j, vector) in vectors.iter().enumerate() {
                for (lane, address) in addresses.iter().enumerate().skip(j).step_by(count) {
                    let picks = (lane - j..lane - j + count).map(|pick| pick as u32);
                    let piece = this.text.shuffle(&ty, vector, "poison", picks);
                    put!(
                        this,
                        "store <{count} x {element}> {piece}, ptr {address}, align 1"
                    );
                }
            }
            String::new()
        });
    }

    /// `moves` gets each lane's address, and gives a value of the type `result`.
    fn at_each_lane(
        &mut self,
        quad: &Quad,
        result: &str,
        moves: impl Fn(&mut Self, Vec<String>) -> String,
    ) -> String {
        let (base, displacement) = quad.start;
        let anywhere = |this: &mut Self| {
            let addresses = this.addresses_or_spare(base, displacement);
            moves(this, addresses)
        };
        let Some(stride) = self.shapes.of(base).stride() else {
            return anywhere(self);
        };
        let (guard, full) = (self.part(base, Part::Guard), self.is_full());
        let is_regular = self.both(&guard, &full);
        let regular = |this: &mut Self| {
            let first = this.base(base);
            let steps = (0..this.gang.lanes.into()).map(|lane: i64| displacement + lane * stride);
            let addresses = steps.map(|bytes| this.text.offset(&first, bytes)).collect();
            moves(this, addresses)
        };
        self.mostly(&is_regular, result, regular, anywhere)
    }

    /// Each lane's address, which for an inactive lane lies in a spare variable.
    fn addresses_or_spare(&mut self, base: Value, displacement: i64) -> Vec<String> {
        let (ty, bases) = (self.vector_of("ptr"), self.lanes(base));
        let within = displacement.rem_euclid(WINDOW);
        let own = value!(
            self,
            "getelementptr i8, {ty} {bases}, i64 {}",
            displacement - within
        );
        let spare = self
            .text
            .variable("spare", &format!("[{} x i8]", WINDOW as u64 + QUAD));
        let (spare, active) = (self.splat("ptr", &spare), self.active_flags());
        let all = value!(self, "select {active}, {ty} {own}, {ty} {spare}");
        let lanes = 0..self.gang.lanes;
        let address = |lane| {
            let window = value!(self, "extractelement {ty} {all}, i32 {lane}");
            self.text.offset(&window, within)
        };
        lanes.map(address).collect()
    }

    fn reinterpret(&mut self, vector: &str, from: Type, to: Type) -> String {
        let cast = match (from, to) {
            (Type::Pointer, _) => Cast::PtrToInt,
            (_, Type::Pointer) => Cast::IntToPtr,
            _ => Cast::BitCast,
        };
        let [from, to] = [from, to].map(|element| self.vector_of(element));
        value!(self, "{cast} {from} {vector} to {to}")
    }

    pub(super) fn concatenate(
        &mut self,
        element: Type,
        mut length: u32,
        mut pieces: Vec<String>,
    ) -> String {
        while pieces.len() > 1 {
            let ty = format!("<{length} x {element}>");
            length *= 2;
            let pairs = pieces.chunks(2);
            pieces =
                (pairs.map(|two| self.text.shuffle(&ty, &two[0], &two[1], 0..length))).collect();
        }
        pieces.concat()
    }

    /// Transposes each square that the vectors' pieces make, as x86's unpacking instructions can.
    fn transpose(&mut self, ty: &str, mut vectors: Vec<String>) -> Vec<String> {
        let (count, lanes) = (vectors.len() as u32, self.gang.lanes);
        for _ in 0..count.ilog2() {
            let (low, high) = vectors.split_at(vectors.len() / 2);
            let zips = (low.iter().zip(high)).flat_map(|pair| [(pair, 0), (pair, count / 2)]);
            let zipped = zips.map(|((a, b), half)| {
                let pick = |at: u32| at - at % count + half + at % count / 2 + at % 2 * lanes;
                self.text.shuffle(ty, a, b, (0..lanes).map(pick))
            });
            vectors = zipped.collect();
        }
        vectors
    }
}
