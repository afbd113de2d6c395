//! Nothing that is typed or read makes the crate panic or hang.

use polyak_table::{Expression, Formula, Model, Outcome};
use quickcheck::{Gen, QuickCheck, Testable};

use crate::support::{model, text, trickle, try_read};

fn check(tests: u64, size: usize, property: impl Testable) {
    QuickCheck::new()
        .rng(Gen::from_size_and_seed(size, 5))
        .tests(tests)
        .quickcheck(property);
}

/// Arbitrary text rarely gets past the first token, so these pick from pieces that matter.
fn assembled(picks: &[u8], pieces: &[&[u8]]) -> Vec<u8> {
    picks
        .iter()
        .flat_map(|&pick| pieces[usize::from(pick) % pieces.len()])
        .copied()
        .collect()
}

/// Rows that are accepted are finite.
fn is_sound(source: polyak_table::Source, model: &Model) -> bool {
    try_read(source, model).map_or(true, |table| {
        table
            .rows
            .x()
            .iter()
            .chain(table.rows.y())
            .all(|value| value.is_finite())
    })
}

#[test]
fn any_text_parses_or_is_refused() {
    fn property(typed: String) -> bool {
        let _ = Expression::parse(&typed, &["x", "é", ""]);
        [format!("y ~ {typed}"), format!("y ~ `{typed}`"), typed]
            .iter()
            .flat_map(|text| Formula::parse(text))
            .all(|formula| formula.to_string().parse() == Ok(formula))
    }
    check(3000, 12, property as fn(String) -> bool);
}

#[test]
fn any_formula_prints_as_itself_and_gives_finite_rows() {
    fn property(picks: Vec<u8>) -> bool {
        let pieces = "x z a k flag . 1 0 + + - * : / ^2 ( ) log( I( factor( offset( x) a) > ! %in% , 'low' ==";
        let pieces: Vec<_> = pieces.split(' ').map(str::as_bytes).collect();
        let typed = format!(
            "y ~ {}",
            String::from_utf8_lossy(&assembled(&picks, &pieces))
        );
        Formula::parse(&typed).map_or(true, |formula| {
            formula.to_string().parse().as_ref() == Ok(&formula)
                && is_sound(
                    text(include_str!("../data/sample.csv")).delimiter(b','),
                    &Model::new(formula),
                )
        })
    }
    check(20_000, 9, property as fn(Vec<u8>) -> bool);
}

#[test]
fn any_cell_is_read_or_refused() {
    fn property(picks: Vec<u8>) -> bool {
        let pieces = "1|07|2024|-|−|/|.|,|:|e9| |$|%|(|)|kg|é|T|Z|+|May|PT|S| days|NULL|'";
        let pieces: Vec<_> = pieces.split('|').map(str::as_bytes).collect();
        let data = [&b"y\tx\n1\t"[..], &assembled(&picks, &pieces), b"\n2\t3\n"].concat();
        ["y ~ x", "y ~ as.numeric(x)", "y ~ I(x > '2024-01-31')"]
            .iter()
            .all(|formula| {
                let source = || text(&data).delimiter(b'\t');
                is_sound(source(), &model(formula))
                    && is_sound(source().formatted().units(["kg"]), &model(formula))
            })
    }
    check(500, 8, property as fn(Vec<u8>) -> bool);
}

#[test]
fn any_bytes_are_read_or_refused() {
    fn property(start: u8, bytes: Vec<u8>) -> bool {
        let starts: [&[u8]; 7] = [
            b"",
            b"y,x\n1,2\n3,4\n",
            b"y\n",
            b"\xff\xfe",
            b"\x1f\x8b\x08\0",
            b"\x28\xb5\x2f\xfd",
            b"PAR1\x15",
        ];
        is_sound(
            text([assembled(&[start], &starts), bytes].concat()),
            &model("y ~ ."),
        )
    }
    check(1000, 100, property as fn(u8, Vec<u8>) -> bool);
}

#[test]
fn any_table_reads_alike_whole_and_in_drips() {
    fn property(picks: Vec<u8>, step: u8) -> bool {
        let pieces: [&[u8]; 16] = [
            b"0,1\n",
            b"1,a\n",
            b"1,b\r\n",
            b"0,a\r",
            b"1,",
            b"0,",
            b"\"",
            b"\"\"",
            b",",
            b"\n",
            b" ",
            b"2.5",
            b"NA",
            b"inf",
            b"\xc3\xa9",
            b"0,\"a\nb\"\n",
        ];
        let bytes = [&b"y,x\n0,a\n1,b\n"[..], &assembled(&picks, &pieces)].concat();
        let model = model("y ~ x").outcome(Outcome::Binary);
        let [whole, dripped] = [text(&bytes), trickle(&bytes, usize::from(step % 9) + 1)]
            .map(|source| try_read(source.delimiter(b','), &model).ok());
        whole == dripped
    }
    check(2000, 10, property as fn(Vec<u8>, u8) -> bool);
}

/// A comment character that never occurs changes nothing, but makes `csv` read every row.
#[test]
fn the_quick_path_reads_any_table_as_csv_does() {
    fn property(picks: Vec<u8>, rows: Vec<(u8, u8, u8)>) -> bool {
        let cells =
            r#"1|-2.5|5.|0.123456789|0.1234567890123456|12345678| 7 |"3"|NA||1e2|-0|007|+4"#;
        let cells: Vec<_> = cells.split('|').collect();
        let oddities: [&[u8]; 12] = [
            b"1,2,a\n",
            b"1,2,\"a,b\"\r\n",
            b"1,2,b\r",
            b",,\n",
            b"y,x,g\n",
            b"\n",
            b"1,2\n",
            b"1,2,a,\n",
            b"1,2,\"a\"\"\"\n",
            b"1,2,\"a\nb\"\n",
            b"1,2,5\" \n",
            b"1,2,\"a\" \n",
        ];
        let cell = |pick: u8| cells[usize::from(pick) % cells.len()];
        let row = |&(y, x, g): &(u8, u8, u8)| {
            format!(
                "{},{},{}\n",
                cell(y),
                cell(x),
                ["a", "b"][usize::from(g % 2)]
            )
        };
        let rows: String = rows.iter().map(row).collect();
        let odd = assembled(&picks[..picks.len().min(2)], &oddities);
        let bytes = [
            b"y,x,g\n1,1,a\n2,3,b\n",
            rows.as_bytes(),
            &odd,
            rows.as_bytes(),
        ]
        .concat();
        let (source, model) = (|| text(&bytes).delimiter(b','), model("y ~ x + I(x^2) + g"));
        try_read(source(), &model).ok() == try_read(source().comment(b'#'), &model).ok()
    }
    check(1500, 8, property as fn(Vec<u8>, Vec<(u8, u8, u8)>) -> bool);
}
