//! The form that all passes share: one thread's code, in SSA, with scalar values only.

use crate::opcodes::{Atomic, Binary, Cast, FloatTest, IntTest, Intrinsic, MinMax};
use std::ops::{Index, IndexMut};

/// A value's place in [`Function::nodes`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Value(pub usize);

/// A block's place in [`Function::blocks`]. Block 0 is the entry.
pub type BlockId = usize;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Type {
    Void,
    Int(u32),
    Half,
    Float,
    Double,
    Pointer,
}

pub const BOOL: Type = Type::Int(1);
pub const I32: Type = Type::Int(32);
pub const I64: Type = Type::Int(64);

impl Type {
    pub fn bits(self) -> u32 {
        match self {
            Self::Void => 0,
            Self::Int(bits) => bits,
            Self::Half => 16,
            Self::Float => 32,
            Self::Double | Self::Pointer => 64,
        }
    }

    pub fn bytes(self) -> u64 {
        u64::from(self.bits().div_ceil(8))
    }
}

impl std::fmt::Display for Type {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Void => f.write_str("void"),
            Self::Int(bits) => write!(f, "i{bits}"),
            Self::Half => f.write_str("half"),
            Self::Float => f.write_str("float"),
            Self::Double => f.write_str("double"),
            Self::Pointer => f.write_str("ptr"),
        }
    }
}

/// What a kernel is given. Inputs belong to no block, and can be read in any.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Input {
    ThreadIndex(usize),
    BlockIndex(usize),
    BlockSize(usize),
    GridSize(usize),
    Lane,
    /// The address of a parameter's bytes.
    ArgumentAddress(usize),
    /// The scalar at an offset into a parameter's bytes.
    Argument(usize, u64),
    /// The address at an offset into the block's static shared memory.
    Shared(u64),
    DynamicShared,
    /// The address of one of [`Function::locals`].
    Local(usize),
    /// The address of a global variable, with its `@`.
    Global(String),
}

/// How a load or store reaches memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Access {
    /// The address is a multiple of the value's size.
    pub aligned: bool,
    /// Volatile or atomic: other threads may watch it or change it.
    pub watched: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Op {
    /// Sign-extended from the type's width.
    Integer(i128),
    /// Any other constant, as LLVM spells it.
    Literal(String),
    Input(Input),
    /// Integers wrap.
    Binary(Binary),
    MinMax(MinMax),
    Negate,
    ICmp(IntTest),
    FCmp(FloatTest),
    Cast(Cast),
    Select,
    /// A pointer plus a 64-bit index times this scale.
    Offset(i64),
    Intrinsic(Intrinsic),
    /// One operand for each of these predecessors.
    Phi(Vec<BlockId>),
    /// The last value that each lane gave the operand, for use after the loop of this number.
    Keep(usize),
    /// Operand: the address.
    Load(Access),
    /// Operands: the address and the value.
    Store(Access),
    /// `atomicrmw`. Operands: the address and the value.
    Atomic(Atomic),
    /// Operands: the address, the expected value and the new one. Gives the old one.
    CompareExchange,
    Fence,
    Call(Callee),
    /// Ends the launch. Operands: a condition, the fault's code, its text, a file and a line.
    Fail,
    /// Operands: the member mask, a 32-bit value and the lane to read.
    Shuffle,
    /// Operands: the member mask and a condition.
    Ballot,
    /// Operand: the member mask.
    WarpSync,
    ActiveMask,
    /// Whether the operand holds in all lanes that happen to run together.
    All,
    /// Adds the threads for which the operand holds to the tally of the next barrier.
    Vote,
    /// The votes cast before the last barrier.
    Tally,
}

/// A function that the image has, such as `memset` or one of its runtime.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Callee {
    pub name: String,
    /// It touches no memory, so equal arguments give equal results.
    pub pure: bool,
}

impl Op {
    /// Whether the lanes of a warp meet here.
    pub fn is_warp_meeting(&self) -> bool {
        matches!(self, Self::Shuffle | Self::Ballot | Self::WarpSync)
    }

    /// Whether it matters even if nothing uses its result.
    pub fn has_effect(&self) -> bool {
        match self {
            Self::Load(access) => access.watched,
            Self::Call(callee) => !callee.pure,
            Self::Store(_) | Self::Atomic(_) | Self::CompareExchange => true,
            Self::Fence | Self::Fail | Self::Vote => true,
            _ => self.is_warp_meeting(),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Node {
    pub ty: Type,
    pub op: Op,
    pub operands: Vec<Value>,
    /// The node of LLVM's that says where in the source it is.
    pub location: Option<u32>,
}

/// How a block ends.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Exit {
    #[default]
    Return,
    Jump(BlockId),
    /// To the first block if the condition holds, else to the second, which is another.
    Branch(Value, BlockId, BlockId),
    /// Waits for the rest of the thread block, then goes to a block with no other predecessor.
    Barrier(BlockId),
}

#[derive(Clone, Debug, Default)]
pub struct Block {
    /// Phis come first.
    pub values: Vec<Value>,
    pub exit: Exit,
}

impl Block {
    pub fn successors(&self) -> Vec<BlockId> {
        match self.exit {
            Exit::Return => vec![],
            Exit::Jump(next) | Exit::Barrier(next) => vec![next],
            Exit::Branch(_, taken, other) => vec![taken, other],
        }
    }
}

/// An array or struct of which each thread has its own.
#[derive(Clone, Debug)]
pub struct Local {
    /// A multiple of its alignment.
    pub bytes: u64,
    /// The size of its first scalar.
    pub element_bytes: u64,
    /// The distance between the copies of neighbouring lanes.
    pub lane_stride: u64,
}

#[derive(Clone, Debug, Default)]
pub struct Function {
    pub nodes: Vec<Node>,
    pub blocks: Vec<Block>,
    pub locals: Vec<Local>,
    pub shared_bytes: u64,
}

impl Function {
    /// Makes a value that is in no block yet.
    pub fn add(&mut self, ty: Type, op: Op, operands: Vec<Value>) -> Value {
        self.nodes.push(Node {
            ty,
            op,
            operands,
            location: None,
        });
        Value(self.nodes.len() - 1)
    }

    pub fn constant(&mut self, ty: Type, number: impl Into<i128>) -> Value {
        self.add(ty, Op::Integer(number.into()), vec![])
    }

    pub fn integer(&self, value: Value) -> Option<i128> {
        match self[value].op {
            Op::Integer(number) => Some(number),
            _ => None,
        }
    }

    /// Every instruction, with its block.
    pub fn instructions(&self) -> impl Iterator<Item = (BlockId, Value)> {
        let blocks = self.blocks.iter().enumerate();
        blocks.flat_map(|(id, block)| block.values.iter().map(move |&value| (id, value)))
    }

    /// Every use of a value, with the block that needs it. A phi needs it in the predecessor.
    pub fn uses(&self) -> Vec<(BlockId, Value)> {
        let mut uses = Vec::new();
        for (block, value) in self.instructions() {
            let operands = self[value].operands.iter().enumerate();
            uses.extend(operands.map(|(i, &operand)| (self.use_block(block, value, i), operand)));
        }
        for (id, block) in self.blocks.iter().enumerate() {
            if let Exit::Branch(condition, ..) = block.exit {
                uses.push((id, condition));
            }
        }
        uses
    }

    /// Where `user`, an instruction of `block`, needs its operand number `index`.
    pub fn use_block(&self, block: BlockId, user: Value, index: usize) -> BlockId {
        match &self[user].op {
            Op::Phi(predecessors) => predecessors[index],
            _ => block,
        }
    }

    /// Each value's block. Constants and inputs have none.
    pub fn homes(&self) -> Vec<Option<BlockId>> {
        let mut homes = vec![None; self.nodes.len()];
        for (block, value) in self.instructions() {
            homes[value.0] = Some(block);
        }
        homes
    }

    /// The pointer that `address` is an offset from.
    pub fn root(&self, mut address: Value) -> Value {
        while let Op::Offset(_) = self[address].op {
            address = self[address].operands[0];
        }
        address
    }

    /// Whether `address` surely lies in shared memory, which no other processor core touches.
    pub fn is_shared(&self, address: Value) -> bool {
        matches!(
            self[self.root(address)].op,
            Op::Input(Input::Shared(_) | Input::DynamicShared)
        )
    }

    pub fn has_barrier(&self) -> bool {
        let mut exits = self.blocks.iter().map(|block| block.exit);
        exits.any(|exit| matches!(exit, Exit::Barrier(_)))
    }

    /// Whether it reads `threadIdx.y` or `z`, and so expects blocks of several rows.
    pub fn has_rows(&self) -> bool {
        self.any(|op| matches!(op, Op::Input(Input::ThreadIndex(1..))))
    }

    /// Whether any instruction, or any constant or input in use, passes `test`.
    pub fn any(&self, test: impl Fn(&Op) -> bool) -> bool {
        let mut values = self.instructions().chain(self.uses());
        values.any(|(_, value)| test(&self[value].op))
    }
}

impl Index<Value> for Function {
    type Output = Node;

    fn index(&self, value: Value) -> &Node {
        &self.nodes[value.0]
    }
}

impl IndexMut<Value> for Function {
    fn index_mut(&mut self, value: Value) -> &mut Node {
        &mut self.nodes[value.0]
    }
}
