//! Each format keeps its encoding, and what a newer version adds does no harm.

use std::env::consts::ARCH;

use crate::format_2::{Label, Section};
use crate::*;

fn sample() -> Bundle {
    Bundle {
        name: "a".into(),
        image: vec![7],
        read_only_size: 1,
        static_size: 16,
        shared_size: 0,
        frame_reach: 24,
        names: vec!["f".into()],
        sites: vec![Site {
            function: 0,
            position: Some((0, 3)),
            caller: None,
        }],
        points: vec![Point {
            site: 0,
            caller_frame: 8,
        }],
        code: vec![Code {
            target: Target::Cubin("sm".into()),
            engine: Engine::Segments,
            interface: 1,
            bytes: vec![9],
        }],
        origin: Origin {
            module: vec![5],
            semantics: 1,
            careful: true,
            profile: vec![4],
            fingerprint: "h".into(),
        },
        ..Bundle::default()
    }
}

fn in_format_1() -> Vec<u8> {
    with_header(1, b"\x01a\x01\x07\x01\x10\x18\x01\x01f\x01\x00\x01\x00\x03\x00\x01\x00\x08\x01\x01\x02sm\x01\x09\x01\x05\x01\x01\x04\x01h")
}

/// The sample as a reader finds it after a newer version has added this code.
fn with_code(platform: &str, architecture: &str, engine: &str, interface: u32) -> Bundle {
    let label = Label {
        platform: platform.into(),
        architecture: architecture.into(),
        engine: engine.into(),
        interface,
    };
    let mut bundle = sample();
    bundle.unknown.0.push(Section {
        label: Some(label),
        ..Section::new("code", sparse::pack(b"new"))
    });
    Bundle::from_bytes(&bundle.to_bytes()).unwrap()
}

#[test]
fn format_1_keeps_its_encoding() {
    let mut bundle = Bundle::from_bytes(&in_format_1()).unwrap();
    bundle.aliases.clear();
    assert_eq!(bundle, sample());
}

#[test]
fn format_2_keeps_its_encoding() {
    let one = 1u64.to_le_bytes();
    let packed = |byte| [&one[..], &[0; 8], &one, &[byte]].concat();
    let sections: [(&[u8], &[u8]); 8] = [
        (b"\x07program\x00", b"\x01a\x01\x00"),
        (b"\x06module\x00", &packed(5)),
        (b"\x05build\x00", b"\x01\x01\x04\x01h"),
        (b"\x05image\x00", &packed(7)),
        (b"\x05sizes\x00", b"\x01\x10"),
        (b"\x05sites\x00", b"\x01\x01f\x01\x00\x01\x00\x03\x00"),
        (b"\x06points\x00", b"\x18\x01\x00\x08"),
        (b"\x04code\x01\x04cuda\x02sm\x08segments\x01", &packed(9)),
    ];
    let mut payload = vec![8];
    for (start, content) in sections {
        payload.extend([start, &[content.len() as u8], content].concat());
    }
    let stored = with_header(2, &payload);
    assert_eq!(sample().to_bytes(), stored);
    assert_eq!(Bundle::from_bytes(&stored).unwrap(), sample());
}

#[test]
fn every_target_comes_back_and_zeros_take_no_room() {
    let mut bundle = sample();
    let zeros = vec![0; 1 << 20];
    for target in [Target::Host(ARCH.into()), Target::Ptx, Target::Opencl] {
        bundle.add(Code::new(target, Engine::Segments, zeros.clone()));
    }
    (bundle.image, bundle.static_size) = (zeros.clone(), 1 << 20);
    bundle.origin.module = zeros;
    let stored = bundle.to_bytes();
    assert!(stored.len() < 1000);
    assert!(Bundle::from_bytes(&stored).unwrap() == bundle);
}

#[test]
fn the_size_of_shared_data_comes_back() {
    let bundle = Bundle {
        shared_size: 1,
        ..sample()
    };
    assert_eq!(Bundle::from_bytes(&bundle.to_bytes()).unwrap(), bundle);
}

#[test]
fn every_cut_and_every_flipped_byte_is_refused() {
    for bytes in [sample().to_bytes(), in_format_1()] {
        for position in 0..bytes.len() {
            assert!(Bundle::from_bytes(&bytes[..position]).is_err());
            let mut flipped = bytes.clone();
            flipped[position] ^= 1;
            assert!(Bundle::from_bytes(&flipped).is_err());
        }
    }
}

#[test]
fn an_image_that_does_not_fit_its_sizes_is_refused() {
    for sizes in [(2, 16), (0, 0)] {
        let mut bundle = sample();
        (bundle.read_only_size, bundle.static_size) = sizes;
        let read = Bundle::from_bytes(&bundle.to_bytes());
        assert!(matches!(read, Err(Error::Damaged)));
    }
}

#[test]
fn a_newer_format_asks_for_an_upgrade() {
    let error = Bundle::from_bytes(&with_header(NEWEST_FORMAT + 1, b"")).unwrap_err();
    assert!(error.to_string().ends_with("upgrade Haliotis"));
}

#[test]
fn an_unknown_section_is_passed_over_and_written_back() {
    let mut bundle = sample();
    bundle.unknown.0.push(Section::new("snapshot", vec![1]));
    let read = Bundle::from_bytes(&bundle.to_bytes()).unwrap();
    assert_eq!(read, bundle);
    assert!(read.unknown.newer_code(None).is_none());
}

#[test]
fn unknown_gpu_code_is_passed_over_and_written_back() {
    for bundle in [
        with_code("cuda", "sm", "segments", 99),
        with_code("cuda", "sm", "future", 1),
        with_code("metal", "", "segments", 1),
    ] {
        assert_eq!(bundle.code, sample().code);
        assert!(bundle.unknown.newer_code(None).is_some());
        assert!(bundle.unknown.newer_code(Some(Platform::Cpu)).is_none());
        assert_eq!(Bundle::from_bytes(&bundle.to_bytes()).unwrap(), bundle);
    }
}

#[test]
fn cpu_code_that_cannot_run_here_says_why() {
    let reason = |bundle: Bundle| bundle.cpu_code().unwrap_err().to_string();
    assert!(with_code("cpu", ARCH, "segments", 1).cpu_code().is_ok());
    assert!(
        reason(with_code("cpu", ARCH, "segments", 99)).contains("newer runner, with interface 99")
    );
    assert!(reason(with_code("cpu", "vax", "segments", 1)).contains("no code for"));
}

#[test]
fn only_what_can_change_a_result_changes_the_identity() {
    let stays = |change: fn(&mut Bundle)| {
        let mut bundle = sample();
        change(&mut bundle);
        bundle.identity().is_same_program(&sample().identity())
    };
    assert!(stays(|bundle| bundle.code.clear()));
    assert!(stays(|bundle| bundle.origin.profile.clear()));
    assert!(stays(|bundle| bundle.origin.careful = false));
    assert!(!stays(|bundle| bundle.name.push('b')));
    assert!(!stays(|bundle| bundle.origin.module.push(6)));
    assert!(!stays(|bundle| bundle.origin.semantics += 1));
}

#[test]
fn a_bundle_of_format_1_keeps_its_first_identity_when_it_is_written_again() {
    let first = Identity {
        hash: blake3::hash(&in_format_1()).to_string(),
        aliases: Vec::new(),
    };
    let written = Bundle::from_bytes(&in_format_1()).unwrap().to_bytes();
    let identity = Bundle::from_bytes(&written).unwrap().identity();
    assert!(identity.is_same_program(&first) && first.is_same_program(&identity));
    assert!(!sample().identity().is_same_program(&first));
}
