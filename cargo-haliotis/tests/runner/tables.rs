//! Tables as spreadsheets save them.

use serde_json::json;

use crate::place::{Place, Ran};
use crate::support::column;

fn echo(table: impl AsRef<[u8]>) -> Ran {
    let place = Place::with(&[]);
    place.write("table", table);
    place.run("--table table -- echo {name} {size}")
}

#[test]
fn every_way_of_saving_gives_the_same_jobs() {
    for table in [
        "name,size\n\"a, b\",1.5\nc,2\n",
        "\u{feff}name,size\r\n\"a, b\",1.5\r\nc,2",
        "name,size\r\"a, b\",1.5\rc,2\r",
        "\"name\",\"size\"\n\"a, b\",\"1.5\"\n\"c\",\"2\"\n",
        "name;size\na, b;1.5\nc;2\n",
        "sep=;\r\nname;size\r\na, b;1.5\r\nc;2\r\n",
        "name\tsize\na, b\t1.5\nc\t2\n",
        "\n,\nname,size\n\n\"a, b\",1.5\n,\nc,2\n,\n\n",
        "name,size,,\n\"a, b\",1.5,,\nc,2,,\n",
        ",size, name\n0,1.5,\"a, b\"\n1,2,c\n",
    ] {
        let ran = echo(table).exits(0);
        assert_eq!(
            (&*ran.stdout, &*ran.stderr),
            ("[a, b][1.5]\n[c][2]\n", ""),
            "{table:?}"
        );
    }
}

#[test]
fn a_table_that_might_be_misread_runs_no_job() {
    let cases: [(&[u8], &str); 10] = [
        (b"Sweep of May\nname;size\na;1\n", "title"),
        (b"Sweep,,\nname,size,kind\na,1,x\n", "title"),
        (b"Sweep,May\nname,size\na,1\n", "no column {name}"),
        (b"name,size\na,1\nb\n", "row 2 (\"b\") has 1 cells"),
        (b"name,size\na,1\nb,1,5\n", "quote any cell"),
        (b"name,size\na,\"1\nb,2\n", "never closed"),
        (b"name,size,name\na,1,b\n", "two columns"),
        (b"name,size\ncaf\xe9,1\n", "not in UTF-8"),
        (b"\xff\xfen\0", "UTF-16"),
        (b"PK\x03\x04", "export the sheet as CSV"),
    ];
    for (table, cause) in cases {
        assert_eq!(echo(table).exits(2).says(cause).stdout, "");
    }
}

#[test]
fn cells_that_c_would_misread_give_one_warning() {
    let ran = echo("name;size\na;1,5\nb;2,5\n")
        .exits(0)
        .says("decimal comma");
    assert_eq!(
        (&*ran.stdout, ran.stderr.lines().count()),
        ("[a][1,5]\n[b][2,5]\n", 1)
    );
    echo("name,size\na,50%\n")
        .exits(0)
        .says("does not read as one number");
    echo("name,size\na,\u{ff15}\n").exits(0).says("full-width");
    echo("name,size\na, 1\n").exits(0).says("spaces around");
}

#[test]
fn a_row_of_units_or_totals_is_warned_of() {
    for (rows, warning) in [
        (",m/s\na,1\nb,2.5\n", "row 1 of 3 looks like a row of units"),
        (
            "text,[kg]\na,\"1,5\"\n",
            "row 1 of 2 looks like a row of units",
        ),
        (
            "a,1\nb,5\nGrand total:,6\nc,2\n",
            "row 3 of 4 looks like a row of totals",
        ),
        ("a,1\nb,5\n,6\n", "row 3 of 3 looks like a row of totals"),
        (
            "a,1\nb,5\nc,2\n\u{5408}\u{8a08},8\n",
            "row 4 of 4 looks like a row of totals",
        ),
        (
            "a,1\nb,5\nAverage,3\n",
            "row 3 of 3 looks like a row of totals",
        ),
    ] {
        echo(format!("name,size\n{rows}")).exits(0).says(warning);
    }
    for rows in [
        "a,1\nb,2\nc,3\n",
        "min,1\nmax,5\nmean,7\n",
        "a,small\nb,large\nc,2\n",
        "a,0\nb,0\nc,0\nd,0\n",
    ] {
        assert_eq!(echo(format!("name,size\n{rows}")).stderr, "", "{rows}");
    }
}

#[test]
fn results_with_the_name_of_a_table_are_warned_of() {
    let place = Place::with(&[]);
    place
        .run("--count 1 --results x.CSV -- cat")
        .exits(0)
        .says("JSON Lines");
    place
        .run("--count 1 --results x.jsonl -- cat")
        .never_says("JSON Lines");
}

#[test]
fn cells_reach_arguments_variables_templates_and_results_as_text() {
    let place = Place::with(&[
        ("t", "b,a\n\"{#} \"\"x\"\"\ny\",2\n"),
        ("in", "{ a={a} {{a} @@ }"),
    ]);
    let ran = place.run("--table t --results - -- echo {1} {a}").exits(0);
    assert_eq!(
        column(&ran.stdout, "stdout"),
        json!(["[{#} \"x\"\ny][2]\n"])
    );
    assert_eq!(
        column(&ran.stdout, "row"),
        json!([{"b": "{#} \"x\"\ny", "a": "2"}])
    );
    let ran = place.shell(r#"cat t | "$RUNNER" --table - --template 'in=c{a}' -- show c2"#);
    assert_eq!(ran.exits(0).stdout, "{ a=2 {a} @@ }");
    place
        .run("--table t --env A={a} -- surroundings")
        .says("A=2\n");
    place
        .run("--table t -- echo {3}")
        .exits(2)
        .says("no column {3}");
}
