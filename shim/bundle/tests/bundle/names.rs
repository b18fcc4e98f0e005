use crate::{assert_fails, seeded};
use gpushim_bundle::{Contents, Error, Global, Kernel};
use proptest::prelude::*;

/// Symbols as compilers mangle them, and ways to write each.
const SPELLINGS: &[(&str, &[&str])] = &[
    ("saxpy", &["saxpy", " saxpy ", "::saxpy", "&saxpy"]),
    (
        "_Z4fillPfi",
        &[
            "fill",
            "fill(float *, const int)",
            "fill(float* __restrict__, int)",
        ],
    ),
    (
        "_ZN2ns3sumIfLi4EEEvPKT_i",
        &["ns::sum<float, 4>", "::ns :: sum< float,0x4 >"],
    ),
    (
        "_ZN2ns3sumIfLi8EEEvPKT_i",
        &[
            "ns::sum<float, 010>",
            "ns::sum<float, 8>(const float*, int)",
        ],
    ),
    (
        "_ZN2ns3sumIjLi4EEEvPKT_i",
        &[
            "ns::sum<unsigned, 4>",
            "ns::sum<int unsigned, 4>",
            "ns::sum<std::uint32_t, 4>",
        ],
    ),
    (
        "_ZN2ns3sumIyLi4EEEvPKT_i",
        &["ns::sum<unsigned long long int, 4>"],
    ),
    (
        "_ZN2ns3sumImLi4EEEvPKT_i",
        &["ns::sum<size_t, 4>", "ns::sum<long unsigned, 4>"],
    ),
    (
        "_Z4tileILj16ELm2ELb1EEvv",
        &[
            "tile<16, 2, true>",
            "tile<16u, 2UL, 1>()",
            "tile<(unsigned)16, 2, true>(void)",
        ],
    ),
    ("_Z5shiftILin3EEvv", &["shift<-3>", "shift< - 3 >"]),
    (
        "_Z4copyIPKfEvT_",
        &["copy<const float*>", "copy<float const *>"],
    ),
    (
        "_Z4copyI4PairIiS0_IaiEEEvT_",
        &[
            "copy<Pair<int, Pair<signed char, signed>>>",
            "copy<struct Pair<int,Pair<int8_t,int> > >",
        ],
    ),
    ("_Z4copyI6__halfEvT_", &["copy<half>", "copy<__half>"]),
    ("_Z4copyI15HIP_vector_typeIjLj4EEEvT_", &["copy<uint4>"]),
    ("_Z4manyIJifEEvDpT_", &["many<int, float>"]),
    ("_ZL6hiddenPi", &["hidden"]),
    ("_ZL6suffixPi.intern.1f2e", &["suffix"]),
    ("_ZN12_GLOBAL__N_15localEv", &["local"]),
    (
        "_ZN42_GLOBAL__N__2f6e1b0c_9_kernel_cu_7a1b2c3d45innerEv",
        &["inner"],
    ),
    ("_Z5saxpyPd", &["saxpy(double*)"]),
    ("_Z5scalePf", &["scale(float*)"]),
    ("_Z5scalePd", &["scale(double*)", "_Z5scalePd"]),
];

fn contents() -> Contents {
    Contents::from_symbols(SPELLINGS.iter().map(|(symbol, _)| *symbol))
}

#[test]
fn every_spelling_finds_its_symbol() {
    let contents = contents();
    for (symbol, spellings) in SPELLINGS {
        for spelling in *spellings {
            assert_eq!(contents.kernel(spelling).unwrap().symbol, *symbol);
        }
    }
}

#[test]
fn overloads_are_listed() {
    let error = contents().kernel("scale").unwrap_err();
    assert!(matches!(error, Error::Ambiguous(_)));
    assert!(
        error
            .to_string()
            .ends_with("`scale(float*)`, `scale(double*)`"),
        "{error}"
    );
}

#[test]
fn a_near_miss_is_a_miss() {
    for name in [
        "sum<float, 4>",
        "ns::sum",
        "ns::sum<int, 4>",
        "shift<3>",
        "fill(int)",
        "Saxpy",
        "",
    ] {
        assert!(
            matches!(contents().kernel(name), Err(Error::NotFound(_))),
            "{name}"
        );
    }
    assert_fails(contents().kernel("saxby"), "`saxpy`, `fill(float*, int)`");
    assert_fails(contents().kernel("ns::sum<float, 5>"), "--kernel");
    assert_fails(Contents::default().kernel("saxpy"), "has no kernels");
}

#[test]
fn a_name_that_only_the_compiler_could_resolve_is_remembered() {
    let mut contents = contents();
    contents.alias("ns::sum<real, 2*2>", "_ZN2ns3sumIfLi4EEEvPKT_i");
    let kernel = contents.kernel("ns::sum<real,2 * 2>").unwrap();
    assert_eq!(kernel.name, "ns::sum<float, 4>");
}

#[test]
fn variables_are_found_by_name() {
    let mut contents = Contents::default();
    contents.globals = vec![Global::new("table", 4), Global::new("_ZN2ns5tableE", 8)];
    assert_eq!(contents.global("table").unwrap().size, 4);
    assert_eq!(contents.global("ns :: table").unwrap().size, 8);
    assert_fails(contents.global("chair"), "`table`, `ns::table`");
}

#[test]
fn a_symbol_tells_its_parameters_types() {
    let types = |symbol, count| {
        let parameters = Kernel::new(symbol)
            .with_sizes(vec![8; count])
            .parameters
            .unwrap();
        let types = parameters
            .into_iter()
            .map(|p| p.type_name.unwrap_or("?".into()));
        types.collect::<Vec<_>>().join(", ")
    };
    assert_eq!(types("_ZN2ns3sumIfLi4EEEvPKT_i", 2), "*const f32, i32");
    assert_eq!(types("_Z1fbhlyP6__half", 5), "bool, u8, i64, u64, *mut f16");
    assert_eq!(
        types("_Z1fPPKfPKPfPv", 3),
        "*mut opaque, *const opaque, *mut opaque"
    );
    assert_eq!(types("_Z1f4PairIifEPVKi", 2), "opaque, *const i32");
    assert_eq!(types("_Z1fPA4_fPA4_Kf", 2), "*mut opaque, *const opaque");
    assert_eq!(
        types("_Z1fN12_GLOBAL__N_11SE4TileILj4EE", 2),
        "opaque, opaque"
    );
    assert_eq!(types("plain", 1), "?");
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn any_name_gets_an_answer(name in "([<>(),:*&é -]|const|long|std|size_t|HIP_vector_type|4|x){0,12}") {
        prop_assert!(matches!(contents().kernel(&name), Err(Error::NotFound(_))));
    }

    #[test]
    fn any_symbol_is_found_by_itself(symbol in "_Z[NIELSTPKJDpvif_0-3]{0,24}") {
        let contents = Contents::from_symbols([&symbol]);
        prop_assert_eq!(&contents.kernel(&symbol).unwrap().symbol, &symbol);
    }
}
