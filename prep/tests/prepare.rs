//! What prep reports and writes. The device tests run the repaired programs and compare them with gcc.

mod support;

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use haliotis_prep::{
    Detail, EntryPoint, ObstacleKind, Prepared, RepairKind, Report, Severity, UnitId,
};
use support::{Sources, compile, predefined_macros, repository};

/// Device tests that show a kind of repair each.
const LEGACY_CASES: &[&str] = &[
    "common-symbols",
    "knr-definitions",
    "miscast-function-pointers",
    "old-style-libc-declarations",
    "own-malloc",
    "prototypes-disagree",
    "void-main-exit",
];

#[test]
fn reports_match_their_snapshots() {
    for folder in folders(&repository().join("prep/tests/programs")) {
        let name = folder.file_name().unwrap().to_str().unwrap();
        let mut report = Sources::in_folder(&folder).prepare(None).report;
        if name != "survey" {
            report = only_changes(report);
        }
        insta::assert_snapshot!(name, report.render(Detail::Full, false));
    }
}

#[test]
fn repairs_of_legacy_programs_match_their_snapshots() {
    for &name in LEGACY_CASES {
        let report = Sources::in_folder(&repository().join("tests/cases").join(name))
            .prepare(None)
            .report;
        insta::assert_snapshot!(name, only_changes(report).render(Detail::Full, false));
    }
}

#[test]
fn every_call_in_the_repaired_cases_has_the_type_of_its_callee() {
    let conflicts = repository().join("prep/tests/programs/header-conflicts");
    let mut cases = folders(&repository().join("tests/cases"));
    cases.retain(|folder| {
        let name = folder.file_name().unwrap().to_str().unwrap();
        name.starts_with("repair-") || LEGACY_CASES.contains(&name)
    });
    for folder in cases.into_iter().chain([conflicts]) {
        let prepared = Sources::in_folder(&folder).prepare(None);
        assert!(
            !prepared.report.has_errors(),
            "{}",
            prepared.report.render(Detail::Obstacles, false)
        );

        let mut types: HashMap<String, String> = HashMap::new();
        for source in &prepared.sources {
            let flags = source.flags.iter().map(String::as_str).chain(["-O2"]);
            let (_, assembly) = compile(&source.text, &flags.collect::<Vec<_>>());
            assert!(
                !assembly.contains("bitcast_invalid"),
                "a call in {folder:?} would trap"
            );
            let is_called_or_exported = |name| {
                [format!("call\t{name}\n"), format!(".globl\t{name}")]
                    .iter()
                    .any(|line| assembly.contains(line))
            };
            let declared = assembly
                .lines()
                .filter_map(|line| line.trim().strip_prefix(".functype\t")?.split_once(' '));
            for (name, ty) in declared.filter(|&(name, _)| is_called_or_exported(name)) {
                assert_eq!(
                    types.entry(name.into()).or_insert(ty.into()),
                    ty,
                    "`{name}` in {folder:?}"
                );
            }
        }
        assert_eq!(types["__hal_main"], "(i32, i64, i64) -> (i32)");
    }
}

#[test]
fn json_has_a_stable_form() {
    let source = "#include <stdlib.h>\nmain() { exit(missing()); }\n";
    let report = Sources::written(&[("a.c", source)]).prepare(None).report;
    let json = serde_json::to_string_pretty(&report).unwrap();
    assert_eq!(serde_json::from_str::<Report>(&json).unwrap(), report);
    insta::assert_snapshot!(json);
}

#[test]
fn a_program_is_told_of_linux_and_not_of_webassembly() {
    let macros = predefined_macros();
    assert!(macros.contains("#define __linux__ "));
    assert!(!macros.contains("wasm"), "{macros}");
}

#[test]
fn modern_code_is_left_alone() {
    let prepared = Sources::in_folder(&repository().join("examples/nbody")).prepare(None);
    assert_eq!(prepared.report.repairs, []);
    assert_eq!(prepared.report.render(Detail::Obstacles, false), "");
}

#[test]
fn calls_that_the_headers_inline_are_reported_by_their_standard_names() {
    let source =
        "#include <ctype.h>\n#include <stdio.h>\nint main(void) { return isdigit(getchar()); }\n";
    let report = Sources::written(&[("a.c", source)]).prepare(None).report;
    let names: Vec<&str> = report.libc_calls.iter().map(|call| &*call.name).collect();
    assert_eq!(names, ["getchar", "isdigit"]);
}

#[test]
fn moved_arguments_keep_their_lines() {
    let source = "int f(int, int), g(void);\n\
                  int main(void) { int a = f(g() + (1 << 40),\n\n\
                  g() + 1 / 0\n\
                  ); return a == a; }\n\
                  int f(int a, int b) { return a + b; } int n; int g(void) { return n++; }\n";
    let prepared = Sources::written(&[("a.c", source)]).prepare(None);
    assert_eq!(kinds(&prepared), [RepairKind::ArgumentOrder]);
    let (messages, _) = compile(
        &prepared.sources[0].text,
        &[
            "-Wdivision-by-zero",
            "-Wshift-count-overflow",
            "-Wtautological-compare",
        ],
    );
    let warnings = messages.lines().filter(|line| line.contains("warning:"));
    let mut lines: Vec<&str> = warnings.map(|line| &line[..5]).collect();
    lines.sort_unstable();
    assert_eq!(lines, ["a.c:2", "a.c:4", "a.c:5"]);
}

#[test]
fn arguments_that_cannot_affect_each_other_stay_in_place() {
    let source = "#include <stdio.h>\n#include <string.h>\n\
                  int n; int peek(void) { return n; } int bump(void) { return n++; }\n\
                  int main(int c, char **v) { printf(\"%zu %d %d\", strlen(*v), peek(), n);\n\
                  return printf(\"%d %d %p\", c, bump(), &n); }\n";
    assert_eq!(
        kinds(&Sources::written(&[("a.c", source)]).prepare(None)),
        []
    );
}

#[test]
fn only_functions_that_cannot_return_are_dead_ends() {
    let bodies = [
        ("exit(1);", true),
        ("if (n) exit(1); else abort();", true),
        ("do { (void)exit(1); } while (0); return;", true),
        ("if (n) exit(1);", false),
        ("if (n) return; exit(1);", false),
        ("if (n) goto out; exit(1); out:;", false),
        ("do { if (n) break; exit(1); } while (0);", false),
        ("while (n) exit(1);", false),
        ("switch (n) { case 1: exit(1); }", false),
        ("n ? exit(1) : (void)0;", false),
        ("exit(({ if (n) return; 1; }));", false),
        ("if (n) f(0); else return;", false),
    ];
    for (body, is_dead_end) in bodies {
        let callee = format!("#include <stdlib.h>\nvoid f(int n) {{ {body} }}\n");
        let files = [
            ("a.c", "void f(int);\nint main(void) { f(0); }\n"),
            ("b.c", &callee),
        ];
        let prepared = Sources::written(&files).prepare(None);
        assert_eq!(
            kinds(&prepared).contains(&RepairKind::NeverReturns),
            is_dead_end,
            "{body}"
        );
    }
}

#[test]
fn columns_count_characters_in_any_encoding() {
    let line = "\t/* é */  int   main(void) { return 0; }";
    let latin1: Vec<u8> = format!("\r\n{line}\r\n")
        .chars()
        .map(|character| character as u8)
        .collect();
    let with_bom = format!("\u{feff}{line}\r\n").into_bytes();
    for (text, number) in [(latin1, 2), (with_bom, 1)] {
        let name = "an \"odd\" nämé.c";
        let Some(EntryPoint::Main(site)) =
            Sources::written(&[(name, text)]).prepare(None).report.entry
        else {
            panic!("no main");
        };
        assert_eq!(
            (
                &*site.file,
                site.line,
                site.column,
                site.length,
                &*site.text
            ),
            (name, number, 17, 4, line)
        );
    }
}

#[test]
fn a_chosen_main_takes_only_what_it_needs() {
    let sources = Sources::written(&[
        (
            "a.c",
            "int used(void), level;\nint main(void) { return used() + level; }\n",
        ),
        ("b.c", "int main(void) { return syntax error; }\n"),
        (
            "c.c",
            "int deeper(void);\nint used(void) { return deeper(); }\n",
        ),
        ("d.c", "int deeper(void) { return 1; }\n"),
        (
            "e.c",
            "int nowhere(void);\nint unused(void) { return nowhere(); }\n",
        ),
        ("f.c", "int level = 3;\n"),
    ]);
    assert_eq!(
        sources.prepare(None).report.obstacles[0].kind,
        ObstacleKind::SeveralMains
    );
    assert_eq!(
        sources.prepare(Some(2)).report.obstacles[0].kind,
        ObstacleKind::NoMain
    );
    let prepared = sources.prepare(Some(0));
    assert_eq!(prepared.report.obstacles, []);
    assert_eq!(units(&prepared), [0, 2, 3, 5].map(UnitId::Listed));
}

#[test]
fn a_named_start_takes_from_a_folder_what_can_have_an_effect() {
    let main = "int used(void); __attribute__((weak)) int hook(void) { return 0; }\n\
                int main(void) { return used() + hook(); }\n";
    let sources = Sources::written(&[
        ("a.c", main),
        ("b.c", "int used(void) { return 1; }\n"),
        ("c.c", "int hook(void) { return 2; }\n"),
        (
            "d.c",
            "__attribute__((constructor)) static void early(void) {}\n",
        ),
        (
            "e.c",
            "int used(void); int unused(void) { return used() syntax error; }\n",
        ),
        (
            "f.c",
            "int used(void) { return 3; } int main(void) { return 0; }\n",
        ),
    ]);
    let prepared = sources.naming(&["a.c"]).prepare(None);
    assert_eq!(prepared.report.obstacles, []);
    assert_eq!(units(&prepared), [0, 1, 2, 3].map(UnitId::Listed));
    assert_eq!(prepared.left_out, [], "e.c is not even parsed");
}

#[test]
fn only_static_data_that_the_program_keeps_counts_towards_its_limit() {
    let main = "char a[600 << 20]; int f(int); int main(int c) { return a[c] + f(c); }\n";
    for (other, is_refused) in [
        ("char b[600 << 20]; int f(int i) { return b[i]; }", true),
        (
            "int f(int i) { static char b[600 << 20]; return b[i]; }",
            true,
        ),
        ("char b[5000L << 20]; int f(int i) { return i; }", true),
        ("char a[600 << 20]; int f(int i) { return a[i]; }", false),
        ("char b[600 << 20]; int f(int i) { return i; }", false),
        (
            "static char b[5000L << 20]; int f(int i) { return i; }",
            false,
        ),
    ] {
        let report = Sources::written(&[("a.c", main), ("b.c", other)])
            .prepare(None)
            .report;
        let kinds: Vec<_> = report.obstacles.iter().map(|found| found.kind).collect();
        let expected = is_refused.then_some(ObstacleKind::StaticDataLimit);
        assert_eq!(kinds, expected.as_slice(), "{other}");
    }
}

#[test]
fn a_harness_gets_the_driver() {
    let harness =
        "int LLVMFuzzerTestOneInput(const char *data, unsigned long size) { return 0; }\n";
    let prepared = Sources::written(&[("a.c", harness)]).prepare(None);
    assert!(matches!(
        prepared.report.entry,
        Some(EntryPoint::FuzzerHarness(_))
    ));
    assert_eq!(units(&prepared), [UnitId::Listed(0), UnitId::HarnessDriver]);

    let empty = Sources::written(&[("a.c", "")]).prepare(None);
    assert_eq!(empty.report.obstacles[0].kind, ObstacleKind::NoMain);
}

#[test]
fn the_linker_settles_which_undefined_symbols_matter() {
    let source = "int main(void) { if (0) dead(); return live(); }\n";
    let mut report = Sources::written(&[("a.c", source)]).prepare(None).report;
    assert!(report.needs_link() && !report.has_errors());
    report.resolve_undefined(&["live".into()]);
    let [obstacle] = &report.obstacles[..] else {
        panic!("{:?}", report.obstacles)
    };
    assert_eq!(
        (obstacle.severity, obstacle.site.as_ref().unwrap().column),
        (Severity::Error, 40)
    );
}

fn folders(parent: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(parent)
        .unwrap()
        .map(|entry| entry.unwrap().path());
    entries.filter(|path| path.is_dir()).collect()
}

fn only_changes(report: Report) -> Report {
    Report {
        entry: report.entry,
        repairs: report.repairs,
        obstacles: report.obstacles,
        ..Report::default()
    }
}

fn kinds(prepared: &Prepared) -> Vec<RepairKind> {
    prepared
        .report
        .repairs
        .iter()
        .map(|repair| repair.kind)
        .collect()
}

fn units(prepared: &Prepared) -> Vec<UnitId> {
    prepared.sources.iter().map(|source| source.unit).collect()
}
