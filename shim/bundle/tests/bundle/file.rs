use crate::{assert_fails, seeded, sizes};
use gpushim_bundle::{Bundle, Contents, Error, Image, Source, Target};
use proptest::prelude::*;
use proptest::sample::{Index, select};

/// Written by the first release. Never make it again: every release must open it.
pub const VERSION_1: &[u8] = include_bytes!("../data/version-1.gpushim");

fn small() -> Vec<u8> {
    let ptx = b".version 7.0 .target sm_75 .entry k(.param .u64 x) { ret; }";
    Bundle::new(vec![
        Image::new("compute_75".parse().unwrap(), ptx).unwrap(),
    ])
    .to_bytes()
}

/// Makes the length and checksum right again, so that a change reaches the index reader.
fn resealed(mut file: Vec<u8>) -> Vec<u8> {
    let length = file.len() as u64;
    file[16..24].copy_from_slice(&length.to_le_bytes());
    let checksum = crc32fast::hash(&file[16..]);
    file[12..16].copy_from_slice(&checksum.to_le_bytes());
    file
}

fn with_index_edit(from: &str, to: &str) -> Vec<u8> {
    let mut file = small();
    let offset = u64::from_le_bytes(file[24..32].try_into().unwrap());
    let index = String::from_utf8(file.split_off(offset as usize)).unwrap();
    assert!(index.contains(from));
    file.extend(index.replace(from, to).bytes());
    resealed(file)
}

#[test]
fn the_first_release_s_bundle_opens() {
    let bundle = Bundle::parse(VERSION_1).unwrap();
    assert_eq!(bundle.images.len(), 2);
    for arch in ["sm_90", "x86_64"] {
        let contents = &bundle.images_for(arch)[0].contents;
        assert_eq!(sizes(contents, "saxpy"), [4, 4, 8, 8]);
        assert_eq!(contents.global("bias").unwrap().size, 4);
    }
    let on_cpu = &bundle.images_for("x86_64")[0].contents;
    let fill = on_cpu.kernel("ns::fill<real>").unwrap();
    assert_eq!(fill.name, "ns::fill<float>");
    assert_eq!(
        fill.parameters.as_ref().unwrap()[0].type_name.as_deref(),
        Some("*mut f32")
    );
    let source = bundle.source.unwrap();
    assert!(source.text.contains("saxpy") && source.headers[0].1.contains("real"));
}

#[test]
fn every_flipped_bit_is_noticed() {
    let file = small();
    for bit in 0..file.len() * 8 {
        let mut file = file.clone();
        file[bit / 8] ^= 1 << (bit % 8);
        assert!(Bundle::parse(&file).is_err(), "bit {bit}");
    }
}

#[test]
fn each_kind_of_damage_is_named() {
    let file = small();
    for length in 7..file.len() {
        assert_fails(Bundle::parse(&file[..length]), "cut short");
    }
    assert_fails(Bundle::parse(b""), "not a gpushim bundle");
    assert_fails(Bundle::parse(&[&file[..], b"\n"].concat()), "too long");
    assert_fails(
        Bundle::parse(&[&file[..7], b"\r", &file[7..]].concat()),
        "as text",
    );
    assert_fails(
        Bundle::parse(&[&file[..40], b"?", &file[41..]].concat()),
        "checksum",
    );
    let moved = with_index_edit("\"offset\":32", "\"offset\":18446744073709551600");
    assert_fails(Bundle::parse(&moved), "not where its index says");
}

#[test]
fn a_newer_bundle_asks_for_an_upgrade() {
    let newer = b"\x89GPUSHM\n\x02\0\0\0 laid out in any way";
    assert!(matches!(Bundle::parse(newer), Err(Error::NewerBundle(2))));
    assert_fails(Bundle::parse(newer), "upgrade gpushim");
}

#[test]
fn additions_within_a_version_are_passed_over() {
    let field = with_index_edit("\"target\"", "\"later\":[1],\"target\"");
    assert_eq!(
        Bundle::parse(&field).unwrap(),
        Bundle::parse(&small()).unwrap()
    );
    let target = with_index_edit("compute_75", "quantum_1");
    assert_eq!(Bundle::parse(&target).unwrap().images, []);
}

#[test]
fn include_folders_stay_out_of_the_file() {
    let mut bundle = Bundle::default();
    bundle.source = Some(Source::from("text").include_dir("/private"));
    assert_eq!(
        Bundle::parse(&bundle.to_bytes()).unwrap().source,
        Some("text".into())
    );
}

prop_compose! {
    fn image()(
        target in select(Target::all()),
        code in any::<Vec<u8>>(),
        symbols in prop::collection::vec(".{0,8}", 0..3),
    ) -> Image<'static> {
        Image::from_parts(target, code, Contents::from_symbols(symbols))
    }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn what_is_written_is_read_in_place(
        images in prop::collection::vec(image(), 0..4),
        text in any::<Option<String>>(),
    ) {
        let mut bundle = Bundle::new(images);
        bundle.source = text.map(|text| Source::from(&text).define("A", &text).fast_math(true));
        let file = bundle.to_bytes();
        let read = Bundle::parse(&file).unwrap();
        prop_assert_eq!(&read, &bundle);
        for image in &read.images {
            let offset = image.code.as_ptr().addr() - file.as_ptr().addr();
            prop_assert_eq!((offset % 16, file[offset + image.code.len()]), (0, 0));
        }
    }

    #[test]
    fn a_right_checksum_over_wrong_bytes_does_no_harm(
        changes in prop::collection::vec((any::<Index>(), prop_oneof![any::<u8>(), b'0'..=b'9']), 1..3),
    ) {
        let mut file = small();
        for (index, byte) in changes {
            *index.get_mut(&mut file[16..]) = byte;
        }
        match Bundle::parse(&resealed(file)) {
            Ok(bundle) => {
                let again = bundle.to_bytes();
                prop_assert_eq!(Bundle::parse(&again).unwrap(), bundle);
            }
            Err(error) => prop_assert!(error.to_string().contains("damaged")),
        }
    }
}
