//! `.npy` files, made and read without the command's own code.

use gpushim::Pod;
use gpushim::bytemuck::{cast_slice, pod_collect_to_vec};

/// A file of any format version, with the header's fields as Python spells them.
pub fn file(version: u8, descr: &str, fortran: bool, shape: &str, data: &[u8]) -> Vec<u8> {
    let order = if fortran { "True" } else { "False" };
    let header =
        format!("{{'descr': '{descr}', 'fortran_order': {order}, 'shape': {shape}, }}  \n");
    let length = (header.len() as u32).to_le_bytes();
    let length = if version == 1 {
        &length[..2]
    } else {
        &length[..]
    };
    [
        b"\x93NUMPY",
        &[version, 0][..],
        length,
        header.as_bytes(),
        data,
    ]
    .concat()
}

pub fn floats(values: &[f32]) -> Vec<u8> {
    file(
        1,
        "<f4",
        false,
        &format!("({},)", values.len()),
        cast_slice(values),
    )
}

/// The type, shape and elements of a file.
pub fn parse<T: Pod>(mut file: &[u8]) -> (String, Vec<u64>, Vec<T>) {
    let header = npyz::NpyHeader::from_reader(&mut file).unwrap();
    assert_eq!(header.order(), npyz::Order::C);
    (
        header.dtype().descr(),
        header.shape().into(),
        pod_collect_to_vec(file),
    )
}
