//! Which kernels must share an image.

use gpushim_ir::Module;
use gpushim_lower::kernel_groups;

/// The group of each kernel, which does one of `lines`.
fn groups(lines: &[&str]) -> Vec<usize> {
    let mut text = String::from(
        "@variable = addrspace(1) global i32 0
@table = internal addrspace(4) constant i32 7
@text = private unnamed_addr constant i32 7
@hidden = internal addrspace(4) constant i32 7
@pointer = addrspace(1) global ptr addrspace(4) @hidden
define void @helper() {\nentry:\nret void\n}\n",
    );
    for (number, line) in lines.iter().enumerate() {
        text += &format!(
            "define ptx_kernel void @k{number}(ptr %p) {{\nentry:\n{line}\nret void\n}}\n"
        );
    }
    let groups = kernel_groups(&Module::parse(&text).unwrap()).unwrap();
    groups.into_iter().map(|(_, group)| group).collect()
}

#[test]
fn kernels_that_could_tell_two_images_apart_share_one() {
    let [variable, table, text, hidden, helper] = ["variable", "table", "text", "hidden", "helper"]
        .map(|name| format!("store ptr @{name}, ptr %p"));
    let call = "call void @helper()";
    assert_eq!(groups(&[&text, &text, call, call]), [1, 2, 3, 4]);
    assert_eq!(
        groups(&[&variable, &hidden, &table, call, &table]),
        [0, 0, 3, 4, 3]
    );
    assert_eq!(groups(&[&helper, call, &helper]), [1, 2, 1]);
    assert_eq!(groups(&[&helper, call, "call void %p()"]), [0, 2, 0]);
    assert_eq!(groups(&[&table, &format!("{table}\n{variable}")]), [0, 0]);
}
