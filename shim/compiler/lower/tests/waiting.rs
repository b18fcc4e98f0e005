//! Which loops make the lanes of an AMD wave take turns.

use gpushim_ir::Module;
use gpushim_lower::amd;

/// A kernel with one loop. `%i` counts its rounds, and `body` decides `%done`.
fn finished(body: &str) -> String {
    with_meetings(body, &["i64 -1, i32 0"])
}

/// The same, with these meetings after the loop.
fn with_meetings(body: &str, masks: &[&str]) -> String {
    let calls = masks
        .iter()
        .map(|mask| format!("call void @__gpushim_meet({mask})\n"));
    let meetings = String::from_iter(calls);
    let text = format!(
        "define amdgpu_kernel void @k(ptr %p) {{
         entry:
           br label %loop
         loop:
           %i = phi i32 [ 0, %entry ], [ %next, %loop ]
           %next = add i32 %i, 1
           %moving = getelementptr i32, ptr %p, i32 %i
           {body}
           br i1 %done, label %end, label %loop
         end:
           {meetings}
           store i32 %next, ptr %p
           ret void
         }}"
    );
    let lines = Vec::from_iter(text.lines().map(str::trim));
    let mut module = Module::parse(&lines.join("\n")).unwrap();
    amd::finish(&mut module, 64).unwrap();
    module.to_string()
}

fn takes_turns(read: &str) -> bool {
    let text = finished(&format!("{read}\n%done = icmp eq i32 %seen, 7"));
    assert!(!text.contains("__gpushim_meet"));
    text.contains("switch")
}

#[test]
fn a_loop_that_polls_one_place_waits() {
    for read in [
        "%seen = load volatile i32, ptr %p",
        "%seen = load atomic i32, ptr %p acquire, align 4",
        "fence seq_cst\n%seen = load i32, ptr %p",
        "%seen = atomicrmw xchg ptr %p, i32 1 monotonic",
        "%seen = atomicrmw add ptr %p, i32 0 monotonic",
        "%pair = cmpxchg ptr %p, i32 0, i32 %i acq_rel acquire\n%seen = extractvalue { i32, i1 } %pair, 0",
    ] {
        assert!(takes_turns(read), "{read}");
    }
}

#[test]
fn a_loop_that_gets_on_by_itself_is_left_alone() {
    for read in [
        "%seen = load i32, ptr %p",
        "%seen = load volatile i32, ptr %moving",
        "%other = load volatile i32, ptr %p\n%seen = add i32 %i, 0",
        "%seen = atomicrmw add ptr %p, i32 1 monotonic",
        "%pair = cmpxchg ptr %p, i32 %i, i32 1 monotonic monotonic\n%seen = extractvalue { i32, i1 } %pair, 0",
    ] {
        assert!(!takes_turns(read), "{read}");
    }
}

#[test]
fn a_lane_pauses_at_the_back_edge_and_at_a_meeting_and_keeps_its_values() {
    let text = finished("%done = load volatile i1, ptr %p");
    for part in [
        "br i1 %done, label %end, label %.pause.2",
        "label %.meet.2.met, label %.pause.4",
        "[ i64 0, label %.resume.0 i64 2, label %.resume.2 i64 4, label %.resume.4 ]",
        "store i32 %next, ptr addrspace(5)",
    ] {
        assert!(text.contains(part), "no {part:?} in\n{text}");
    }
    assert!(!text.contains("phi") && !text.contains("store i32 %next, ptr %p"));
    assert_eq!(text.matches("ret void").count(), 1);
}

#[test]
fn lanes_that_have_met_need_not_pause_to_meet_again() {
    let (half, warp, block) = ("i64 %m, i32 65535", "i64 %m, i32 -1", "i64 -1, i32 0");
    for (masks, pauses) in [
        (&[half, half, warp][..], 3),
        (&[warp, warp, half], 1),
        (&[warp, block, block, warp], 2),
        (&[warp, "i64 %m, i32 0", warp], 3),
    ] {
        let text = with_meetings("%done = load volatile i1, ptr %p", masks);
        assert_eq!(text.matches(".all = icmp").count(), pauses, "{masks:?}");
    }
}

#[test]
fn lanes_that_pass_a_waiting_loop_by_pause_for_those_in_it() {
    let text = "define amdgpu_kernel void @k(ptr %p, i1 %waits) {
entry:
br i1 %waits, label %loop, label %other
loop:
%done = load volatile i1, ptr %p
br i1 %done, label %end, label %loop
end:
ret void
other:
call void @__gpushim_meet(i64 3, i32 3)
ret void
}";
    let mut module = Module::parse(text).unwrap();
    amd::finish(&mut module, 64).unwrap();
    assert_eq!(module.to_string().matches(".all = icmp").count(), 1);
}
