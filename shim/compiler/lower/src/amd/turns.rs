//! Lets a wave's lanes take turns, in a kernel whose threads wait for each other.
//!
//! A wave runs one branch to its end before it starts another, so a lane that waits in a loop
//! keeps the lane that it waits for from running. Such a kernel becomes one loop of rounds. In a
//! round, each lane goes on from where it paused, until it returns or pauses again: at the end of
//! a waiting loop's body, or at a barrier or warp function that not all of its lanes have reached.

use super::MEET;
use super::slots::{Slots, pin_live};
use gpushim_ir::{Block, Function, Instruction, Module, Op, Opcode, Type, replace_tokens};

/// A lane's state is where it goes on: 0 at first, then an odd number at a warp function, and an
/// even one elsewhere.
const RETURNED: i64 = -2;
/// With more, what lanes keep while they pause stays in memory. LLVM would take minutes to merge it.
const MOST_PLACES_IN_REGISTERS: usize = 8;

/// `edges` are the back edges of the kernel's waiting loops. `None` if it holds an instruction of
/// unknown type.
pub fn take_turns(
    module: &Module,
    kernel: &mut Function,
    edges: &[(usize, usize)],
    lanes: u32,
) -> Option<()> {
    let mut slots = Slots::default();
    slots.take_allocas(kernel);
    slots.take_phis(module, kernel)?;
    let mut rounds = Rounds {
        state: slots.add(&Type::Int(64)),
        moved: slots.add(&Type::Int(1)),
        lanes,
        places: Vec::new(),
        added: Vec::new(),
    };
    let start = kernel.blocks[0].name.clone();
    rounds.add_place(&rounds.moving_to(&start), false);
    for &(latch, header) in edges {
        let header = kernel.blocks[header].name.clone();
        let pause = rounds.add_place(&rounds.moving_to(&header), false);
        for text in kernel.blocks[latch].instructions.last_mut()?.values_mut() {
            let is_header = |token: &str| token.strip_prefix('%') == Some(&header);
            *text = replace_tokens(text, |token| is_header(token).then(|| format!("%{pause}")));
        }
    }
    let returned = rounds.pausing(RETURNED);
    kernel.rewrite("return", |one, _| {
        matches!(one.op, Op::Other(Opcode::Ret, _)).then(|| returned.clone())
    });
    for block in std::mem::take(&mut kernel.blocks) {
        rounds.add_split_at_meetings(block);
    }
    kernel.blocks = std::mem::take(&mut rounds.added);
    slots.take_values(module, kernel)?;
    if rounds.places.len() > MOST_PLACES_IN_REGISTERS {
        let resumes = rounds.places[1..]
            .iter()
            .map(|state| format!(".resume.{state}"));
        pin_live(kernel, &Vec::from_iter(resumes));
    }
    kernel.blocks.splice(..0, rounds.frame(slots));
    Some(())
}

struct Rounds {
    /// The slots of a lane's state, and of whether it got any further in this round.
    state: String,
    moved: String,
    lanes: u32,
    /// The states that a lane can go on from.
    places: Vec<i64>,
    added: Vec<Block>,
}

impl Rounds {
    fn pausing(&self, state: i64) -> String {
        format!(
            "store i64 {state}, ptr addrspace(5) {}\nbr label %.round.end",
            self.state
        )
    }

    fn moving_to(&self, label: &str) -> String {
        format!(
            "store i1 true, ptr addrspace(5) {}\nbr label %{label}",
            self.moved
        )
    }

    /// Lines that make `name` the mask of the lanes whose `vote` holds.
    fn ballot(&self, name: &str, vote: &str) -> String {
        match self.lanes {
            64 => format!("{name} = call i64 @llvm.amdgcn.ballot.i64(i1 {vote})"),
            _ => format!(
                "{name}.low = call i32 @llvm.amdgcn.ballot.i32(i1 {vote})
                 {name} = zext i32 {name}.low to i64"
            ),
        }
    }

    /// Adds a place where a lane pauses, later to run `resume`. Gives the label that pauses.
    fn add_place(&mut self, resume: &str, is_warp_function: bool) -> String {
        let state = 2 * self.places.len() as i64 + i64::from(is_warp_function);
        self.places.push(state);
        let pause = format!(".pause.{state}");
        self.added.push(block(&pause, &self.pausing(state)));
        self.added.push(block(&format!(".resume.{state}"), resume));
        pause
    }

    fn add_split_at_meetings(&mut self, whole: Block) {
        let mut part = block(&whole.name, "");
        for one in whole.instructions {
            let Some(call) = one.call().filter(|call| call.function() == Some(MEET)) else {
                part.instructions.push(one);
                continue;
            };
            let (mask, at) = (
                &call.arguments[0].value,
                format!(".meet.{}", self.places.len()),
            );
            let is_warp_function = mask != "-1";
            let release = if is_warp_function {
                "stuck"
            } else {
                "at.barriers"
            };
            let resume = format!("br i1 %.round.{release}, label %{at}.met, label %{at}");
            let pause = self.add_place(&resume, is_warp_function);
            let check = format!(
                "{}
                 %{at}.absent = xor i64 %{at}.here, %.round.live
                 %{at}.missed = and i64 %{at}.absent, {mask}
                 %{at}.all = icmp eq i64 %{at}.missed, 0
                 br i1 %{at}.all, label %{at}.met, label %{pause}",
                self.ballot(&format!("%{at}.here"), "true")
            );
            let after = format!("{at}.after");
            part.instructions
                .push(Instruction::parse(&format!("br label %{at}")));
            let met = block(&format!("{at}.met"), &self.moving_to(&after));
            self.added.extend([part, block(&at, &check), met]);
            part = block(&after, "");
        }
        self.added.push(part);
    }

    /// The loop of rounds. If no lane moved in the last, all are at meetings that the others will
    /// never come to, as with a call in each of two branches. Those at warp functions then go on,
    /// or else those at barriers.
    fn frame(&self, slots: Slots) -> [Block; 5] {
        let Self { state, moved, .. } = self;
        let first = format!(
            "store i64 0, ptr addrspace(5) {state}\n{}",
            self.moving_to(".round")
        );
        let mut entry = block(".round.entry", &first);
        entry.instructions.splice(..0, slots.0);
        let round = format!(
            "%.round.state = load i64, ptr addrspace(5) {state}
             %.round.moved = load i1, ptr addrspace(5) {moved}
             store i1 false, ptr addrspace(5) {moved}
             %.round.lives = icmp ne i64 %.round.state, {RETURNED}
             %.round.is.odd = trunc i64 %.round.state to i1
             {}
             {}
             {}
             %.round.stuck = icmp eq i64 %.round.movers, 0
             %.round.others = or i64 %.round.movers, %.round.odd
             %.round.at.barriers = icmp eq i64 %.round.others, 0
             %.round.over = icmp eq i64 %.round.live, 0
             br i1 %.round.over, label %.round.exit, label %.round.choose",
            self.ballot("%.round.live", "%.round.lives"),
            self.ballot("%.round.movers", "%.round.moved"),
            self.ballot("%.round.odd", "%.round.is.odd"),
        );
        let cases = self
            .places
            .iter()
            .map(|state| format!("i64 {state}, label %.resume.{state}"));
        let cases = Vec::from_iter(cases).join(" ");
        // No pass may copy this call, so the lanes come together again here.
        let end = "call void @llvm.amdgcn.wave.barrier()\nbr label %.round";
        [
            entry,
            block(".round", &round),
            block(
                ".round.choose",
                &format!("switch i64 %.round.state, label %.round.end [ {cases} ]"),
            ),
            block(".round.end", end),
            block(".round.exit", "ret void"),
        ]
    }
}

fn block(name: &str, lines: &str) -> Block {
    Block {
        name: name.into(),
        instructions: lines.lines().map(Instruction::parse).collect(),
    }
}
