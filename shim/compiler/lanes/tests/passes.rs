//! What the passes make of small pieces of IR. `tests/vector` runs real kernels, and needs clang.

use gpushim_lanes::{Kernel, Module, Simd, Wanted};

/// Vectorises a kernel `(ptr %p, i32 %n)` in which `%t` is `threadIdx.x`.
fn vectorised(body: &str) -> Result<String, String> {
    let body: String = body
        .lines()
        .filter(|line| !line.trim().is_empty())
        .map(|line| match line.trim() {
            label if label.ends_with(':') => format!("{label}\n"),
            instruction => format!("  {instruction}\n"),
        })
        .collect();
    let text = format!(
        "@tile = internal thread_local global [2048 x i32] undef, align 4\n\
         define void @kernel(ptr %p, i32 %n) {{\nentry:\n  \
         %t = call i32 @gpushim_primitive_thread_x()\n{body}}}\n"
    );
    let kernel = Kernel {
        function: "kernel",
        wanted: Wanted::Lanes,
    };
    let module = Module::new(&text);
    let plan = module
        .plan(&kernel)
        .and_then(|plans| plans.lanes)
        .map_err(|refusal| refusal.to_string())?;
    Ok(module
        .emit(Simd::Avx512, [("entry".to_owned(), &plan)])
        .unwrap())
}

/// Whether a store at the index `%i` can be one masked move, and whether it can be a scatter.
fn store_at(index: &str) -> (bool, bool) {
    let body = format!(
        "{index}\n%a = getelementptr i32, ptr %p, i32 %i\nstore i32 %t, ptr %a, align 4\nret void"
    );
    let output = vectorised(&body).unwrap();
    (
        output.contains("masked.store"),
        output.contains("masked.scatter"),
    )
}

#[test]
fn an_address_gets_the_cheapest_access_that_is_surely_right() {
    assert_eq!(store_at("%i = and i32 %t, 1023"), (true, false));
    assert_eq!(store_at("%i = lshr i32 %t, 5"), (false, false));
    assert_eq!(store_at("%i = mul i32 %t, %t"), (false, true));
    // These may wrap within a gang, so both are there, under a guard.
    for index in [
        "%i = add i32 %t, %n",
        "%i = sub i32 %n, %t",
        "%i = urem i32 %t, %n",
    ] {
        assert_eq!(store_at(index), (true, true), "{index}");
    }
}

/// A loop with a barrier, which runs until `%i` reaches `limit`.
fn barrier_loop(limit: &str) -> String {
    format!(
        "br label %again
         again:
         %i = phi i32 [ 0, %entry ], [ %next, %again ]
         call void @gpushim_primitive_barrier()
         %next = add i32 %i, 1
         %more = icmp ult i32 %next, {limit}
         br i1 %more, label %again, label %after
         after:
         store i32 %i, ptr %p, align 4
         ret void"
    )
}

#[test]
fn a_barrier_needs_every_thread_that_has_work_left() {
    assert!(vectorised(&barrier_loop("%n")).is_ok());
    assert!(
        vectorised(&barrier_loop("%t"))
            .unwrap_err()
            .contains("reach a barrier")
    );
}

#[test]
fn a_kernel_with_barriers_gets_a_narrow_gang_too() {
    let output = vectorised(&barrier_loop("%n").replace("store i32 %i", "store i32 %t")).unwrap();
    assert!(output.contains("<8 x i32>") && output.contains("<32 x i32>"));
}

#[test]
fn atomics_are_combined_only_where_nothing_could_tell() {
    let combines = |more: &str| {
        let body = format!("%old = atomicrmw add ptr %p, i32 %t monotonic\n{more}\nret void");
        vectorised(&body).unwrap().contains("pending")
    };
    assert!(combines("%x = atomicrmw add ptr %p, i32 %n monotonic"));
    assert!(combines("store i32 1, ptr %p, align 4"));
    for more in [
        "store i32 %old, ptr %p, align 4",
        "fence seq_cst",
        "store volatile i32 1, ptr %p, align 4",
        "%x = atomicrmw max ptr %p, i32 %n monotonic",
        "%x = atomicrmw add ptr %p, i64 1 monotonic",
        "%x = cmpxchg ptr %p, i32 0, i32 1 monotonic monotonic",
        "%x = call i32 @puts(ptr %p)",
        "%q = load ptr, ptr %p, align 8\n%x = atomicrmw add ptr %q, i32 1 monotonic",
    ] {
        assert!(!combines(more), "{more}");
    }
}

#[test]
fn what_is_not_understood_is_refused() {
    for line in [
        "%x = va_arg ptr %p, i32",
        "%x = load x86_fp80, ptr %p, align 16",
        "%x = load i32, ptr addrspace(256) null, align 4",
        "%x = atomicrmw nand ptr %p, i32 1 monotonic",
        "%x = add i32 %n, %undefined",
        "%x = alloca i32, i32 %n, align 4",
        "%x = call i32 @llvm.x86.rdpid()",
        "call void @llvm.x86.sse2.pause()",
        "call void @gpushim_primitive_unheard_of()",
        "call void %p()",
        "store i32 1, ptr @elsewhere, align 4",
    ] {
        assert!(vectorised(&format!("{line}\nret void")).is_err(), "{line}");
    }
}

#[test]
fn a_comparison_of_an_index_has_a_way_without_masks() {
    let agrees = |index: &str| {
        let body = format!(
            "{index}\n%c = icmp slt i32 %i, %n\nbr i1 %c, label %then, label %after
             then:\nstore i32 %t, ptr %p, align 4\nbr label %after\nafter:\nret void"
        );
        vectorised(&body).unwrap().contains("together")
    };
    assert!(agrees("%i = add i32 %t, 5"));
    assert!(!agrees("%i = mul i32 %t, %t"));
}

#[test]
fn four_neighbouring_loads_become_one_for_each_lane() {
    let load = |at: u32| {
        format!(
            "%a{at} = getelementptr i8, ptr %a, i64 {at}\n%v{at} = load i32, ptr %a{at}, align 4\n"
        )
    };
    let body = |between: &str| {
        format!(
            "%i = mul i32 %t, %n\n%a = getelementptr i32, ptr %p, i32 %i\n{}{between}\n{}
             %x = add i32 %v0, %v4\n%y = add i32 %v8, %v12\n%z = mul i32 %x, %y
             store i32 %z, ptr %p, align 4\nret void",
            load(0) + &load(4),
            load(8) + &load(12)
        )
    };
    assert!(!vectorised(&body("")).unwrap().contains("gather"));
    let apart = vectorised(&body("store i32 1, ptr %p, align 4")).unwrap();
    assert!(apart.contains("gather"));
}

#[test]
fn an_address_that_steps_evenly_within_eight_lanes_needs_no_gather() {
    let has_segments = |column: &str| {
        let body = format!(
            "%y = lshr i32 %t, 3\n%row = mul i32 %y, %n\n%x = {column}\n%i = add i32 %row, %x
             %a = getelementptr i32, ptr %p, i32 %i\n%v = load i32, ptr %a, align 4
             store i32 %v, ptr %p, align 4\nret void"
        );
        vectorised(&body).unwrap().contains("load <8 x i32>")
    };
    assert!(has_segments("and i32 %t, 7") && !has_segments("and i32 %t, 5"));
}

#[test]
fn a_loop_along_each_threads_own_row_loads_quads() {
    let has_quads = |step: u32| {
        let body = format!(
            "%row = mul i32 %t, %n\nbr label %again\nagain:
             %k = phi i32 [ 0, %entry ], [ %next, %again ]
             %sum = phi i32 [ 0, %entry ], [ %more, %again ]
             %i = add i32 %row, %k\n%a = getelementptr i32, ptr %p, i32 %i
             %v = load i32, ptr %a, align 4\n%more = add i32 %sum, %v
             %next = add i32 %k, {step}\n%goes = icmp slt i32 %next, %n
             br i1 %goes, label %again, label %after
             after:\nstore i32 %more, ptr %p, align 4\nret void"
        );
        vectorised(&body).unwrap().contains("load <4 x i32>")
    };
    assert!(has_quads(1) && !has_quads(2));
}

/// A loop with a barrier, in which each of `sums` sums adds `tile[%i]` times a number of its row.
fn tile_product(index: &str, sums: usize) -> String {
    let each = |line: &dyn Fn(usize) -> String| String::from_iter((0..sums).map(line));
    format!(
        "%y = call i32 @gpushim_primitive_thread_y()
         br label %again
         again:
         %k = phi i32 [ 0, %entry ], [ %next, %again ]
         {}call void @gpushim_primitive_barrier()
         {index}
         %a = getelementptr i32, ptr @tile, i32 %i
         %v = load i32, ptr %a, align 4
         {}%next = add i32 %k, 1
         %more = icmp ult i32 %next, %n
         br i1 %more, label %again, label %after
         after:
         {}ret void",
        each(&|s| format!("%s{s} = phi i32 [ {s}, %entry ], [ %n{s}, %again ]\n")),
        each(&|s| format!("%m{s} = mul i32 %s{s}, %y\n%n{s} = add i32 %m{s}, %v\n")),
        each(&|s| format!("store i32 %n{s}, ptr %p, align 4\n")),
    )
}

#[test]
fn a_tile_that_lanes_read_down_a_column_is_transposed() {
    let strided = "%r = mul i32 %t, 17\n%i = add i32 %r, %k";
    let has_usual_way = |more: &str| {
        let output = vectorised(&tile_product(&format!("{strided}\n{more}"), 1));
        output.unwrap().contains("usual")
    };
    assert!(has_usual_way(""));
    // An address that gets out of sight pins the layout, and leaves only a gather.
    assert!(!has_usual_way("store ptr @tile, ptr %p, align 8"));
}

#[test]
fn rows_are_joined_only_for_a_thread_with_few_sums() {
    let joins = |sums| {
        let output = vectorised(&tile_product("%i = add i32 %t, %k", sums));
        output.unwrap().contains("udiv i32 %threads.1, 4")
    };
    assert!(joins(1) && !joins(3));
}

#[test]
fn many_sums_are_finished_in_groups_that_each_load_their_operand() {
    let loads = |sums| {
        let output = vectorised(&tile_product("%i = and i32 %t, 1023", sums)).unwrap();
        output.matches("getelementptr [4 x i8]").count()
    };
    assert!(loads(64) > loads(16));
}
