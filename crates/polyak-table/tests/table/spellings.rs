//! A file as people save it gives the clean file's rows.

use std::io::Write;

use polyak_table::{Decimal, ErrorKind, Source};

use crate::support::{assert_names, csv, read, refused, text, trickle};

const FORMULA: &str = "y ~ größe + city";
const CLEAN: &str =
    "y,größe,city\n1.5,1200,Köln\n-2.25,35.5,São Paulo\n3,1234567.5,Zürich\n0.125,7,Köln\n";

#[track_caller]
fn assert_clean(bytes: impl AsRef<[u8]>) {
    let clean = read(text(CLEAN), FORMULA);
    assert_eq!(
        clean.design.names(),
        ["(Intercept)", "größe", "citySão Paulo", "cityZürich"]
    );
    assert_eq!(clean.rows.y(), [1.5, -2.25, 3.0, 0.125]);
    assert_eq!(clean.column("größe"), [1200.0, 35.5, 1_234_567.5, 7.0]);
    assert_eq!(read(text(&bytes), FORMULA), clean);
    let mut file = tempfile::NamedTempFile::new().unwrap();
    file.write_all(bytes.as_ref()).unwrap();
    assert_eq!(read(Source::file(file.path()), FORMULA), clean);
}

fn european() -> String {
    CLEAN.replace(',', ";").replace('.', ",")
}

fn each_cell(spell: impl Fn(&str) -> String) -> String {
    CLEAN
        .lines()
        .map(|line| line.split(',').map(&spell).collect::<Vec<_>>().join(",") + "\n")
        .collect()
}

fn windows_1252(text: &str) -> Vec<u8> {
    text.chars()
        .map(|character| u8::try_from(character).unwrap())
        .collect()
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn other_separators() {
    for separator in [";", "\t", "|"] {
        assert_clean(CLEAN.replace(',', separator));
    }
    assert_eq!(
        read(text("y x\n1 2\n3 4.5\n5 6\n"), "y ~ x").column("x"),
        [2.0, 4.5, 6.0]
    );
    assert_eq!(
        read(text("y:x\n1:2\n3:4\n").delimiter(b':'), "y ~ x").column("x"),
        [2.0, 4.0]
    );
    assert_eq!(
        refused(text(CLEAN).delimiter(b'"'), FORMULA, &["--delimiter"]).kind(),
        ErrorKind::Setting
    );
}

#[test]
fn every_thread_of_the_global_pool_may_read_at_once() {
    let rows = rayon::broadcast(|_| read(text(european()), FORMULA).counts.used());
    assert_eq!(rows, vec![4; rayon::current_num_threads()]);
}

#[test]
fn line_ends() {
    for end in ["\r\n", "\r", "\r\r\n"] {
        assert_clean(CLEAN.replace('\n', end));
    }
    assert_clean(CLEAN.replacen('\n', "\r\n", 2));
    assert_clean(CLEAN.trim_end());
    assert_clean(format!("{CLEAN}\x1a"));
}

#[test]
fn padding_and_quotes() {
    assert_clean(each_cell(|cell| format!("  {cell}\t")));
    assert_clean(CLEAN.replace(',', " , "));
    assert_clean(each_cell(|cell| format!("\u{a0}{cell}\u{a0}")));
    assert_clean(each_cell(|cell| format!("\"{cell}\"")));
    assert_clean(each_cell(|cell| format!(" \"{cell}\" ")));
    assert_eq!(
        read(text("y, g\n1, \"a, \"\"b\"\"\"\n2, c\n"), "y ~ g")
            .design
            .factors()[0]
            .1,
        ["a, \"b\"", "c"]
    );
}

#[test]
fn blank_rows() {
    for blank in ["\n\n", "\n   \n", "\n,,\n", "\n , ,\n"] {
        assert_clean(format!("{blank}{}", CLEAN.replace('\n', blank)));
    }
    assert_clean("\n".repeat(1000) + CLEAN);
}

#[test]
fn titles_above_the_header() {
    for title in [
        "Survey 2024\n\n",
        "Survey, by city,,\n,,\n",
        "# exported\n# by: me\n",
        "y,the outcome\ncity,where\n",
        "a,b,c\n",
    ] {
        assert_clean(format!("{title}{CLEAN}"));
    }
    assert_clean(format!("sep=;\nUmfrage, 2024, Köln\n\n{}", european()));
    let long = "note\n".repeat(500) + CLEAN;
    refused(text(&long), FORMULA, &["--skip"]);
    assert_eq!(
        read(text(&long).skip(500), FORMULA),
        read(text(CLEAN), FORMULA)
    );
    refused(
        text(format!("Title\n\n{CLEAN}x,1,Bonn\n")),
        FORMULA,
        &["line 8,"],
    );
    refused(
        text(format!("Title\n\n{CLEAN}")),
        "yy ~ citi",
        &["mean \"y\""],
    );
}

#[test]
fn trailing_separators() {
    let (header, rows) = CLEAN.split_once('\n').unwrap();
    assert_clean(CLEAN.replace('\n', ",\n"));
    assert_clean(format!("{header},\n{rows}"));
    assert_clean(format!("{header}\n{}", rows.replace('\n', ",\n")));
}

#[test]
fn names_in_another_case() {
    assert_clean(CLEAN.replacen("y,größe,city", "Y,Größe,CITY", 1));
}

#[test]
fn files_joined_end_to_end() {
    assert_clean(CLEAN.replace("3,123", "y,größe,city\n3,123"));
}

#[test]
fn byte_order_marks() {
    let marked = format!("\u{feff}{}", each_cell(|cell| format!("\"{cell}\"")));
    assert_clean(&marked);
    assert_clean(
        marked
            .encode_utf16()
            .flat_map(u16::to_le_bytes)
            .collect::<Vec<_>>(),
    );
    assert_clean(
        marked
            .encode_utf16()
            .flat_map(u16::to_be_bytes)
            .collect::<Vec<_>>(),
    );
}

#[test]
fn utf_16_with_no_mark_needs_its_name() {
    let bytes: Vec<_> = "yy,xx\n1,2\n2,4\n"
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    refused(text(&bytes), "yy ~ xx", &["--encoding utf-16le"]);
    assert_eq!(
        read(text(&bytes).encoding("utf-16le").unwrap(), "yy ~ xx").column("xx"),
        [2.0, 4.0]
    );
    assert_names(text("").encoding("klingon"), &["--encoding", "klingon"]);
}

#[test]
fn a_european_spreadsheet() {
    assert_clean(european());
    assert_clean(windows_1252(&european().replace('\n', "\r\n")));
    assert_clean(european().replace(';', "\t"));
    assert_clean(each_cell(|cell| format!("\"{}\"", cell.replace('.', ","))));
}

#[test]
fn grouped_thousands_and_other_notations() {
    assert_clean(
        CLEAN
            .replace("1200", "\"1,200\"")
            .replace("1234567", "1'234'567"),
    );
    assert_clean(
        european()
            .replace("1200", "1.200")
            .replace("1234567", "1\u{a0}234\u{a0}567"),
    );
    assert_clean(CLEAN.replace('-', "−").replace("1200", "+1.2E3"));
}

#[test]
fn an_ambiguous_mark_is_refused_until_it_is_settled() {
    for (data, point, comma) in [
        ("y;x\n1;1.200\n2;987\n", 1.2, 1200.0),
        ("y,x\n1,\"1,200\"\n2,987\n", 1200.0, 1.2),
    ] {
        refused(text(data), "y ~ x", &["line 2,", "ambiguous", "--decimal"]);
        assert_eq!(
            read(text(data).decimal(Decimal::Point), "y ~ x").column("x")[0],
            point
        );
        assert_eq!(
            read(text(data).decimal(Decimal::Comma), "y ~ x").column("x")[0],
            comma
        );
    }
    refused(
        text("y;x\n1,5;2,5\n2;3.5\n3;4\n"),
        "y ~ x",
        &["line 3,", "\"3.5\""],
    );
}

#[test]
fn a_late_decimal_comma() {
    let data = csv("y;x", 60_000, |row| {
        format!("{row};{}", if row == 59_000 { "2,5" } else { "2" })
    });
    assert_eq!(read(text(data), "y ~ x").column("x")[59_000], 2.5);
}

#[test]
fn text_that_is_ascii_until_late() {
    let data = csv("y,city", 60_000, |row| {
        format!("{row},{}", if row < 59_990 { "Bonn" } else { "Köln" })
    });
    for bytes in [data.as_bytes(), &windows_1252(&data)] {
        assert_eq!(read(text(bytes), "y ~ city").design.names()[1], "cityKöln");
    }
    let mixed = [b"y,city\n1,K\xc3\xb6ln\n", &windows_1252(&data)[7..]].concat();
    refused(
        text(mixed),
        "y ~ city",
        &["line 59993", "column city", "--encoding"],
    );
}

#[test]
fn compression() {
    let (start, end) = CLEAN.as_bytes().split_at(20);
    assert_clean(gzip(CLEAN.as_bytes()));
    assert_clean([gzip(start), gzip(end)].concat());
    let packed = zstd::encode_all(CLEAN.as_bytes(), 1).unwrap();
    assert_clean(&packed);
    for cut in [&packed[..packed.len() - 9], &gzip(CLEAN.as_bytes())[..60]] {
        assert_eq!(
            refused(text(cut), FORMULA, &["data.csv"]).kind(),
            ErrorKind::Io
        );
    }
}

#[test]
fn zstd_with_a_long_window() {
    for window_log in [28, 30] {
        let mut encoder = zstd::Encoder::new(Vec::new(), 1).unwrap();
        encoder.window_log(window_log).unwrap();
        encoder.write_all(CLEAN.as_bytes()).unwrap();
        assert_clean(encoder.finish().unwrap());
    }
}

#[test]
fn other_formats_are_named() {
    for (start, name) in [
        (&b"PK\x03\x04\x14\0"[..], "workbook"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1", "Excel"),
        (b"BZh91AY&SY", "bzip2"),
        (b"<stata_dta><header><release>118", "Stata"),
        (b"\x72\x02\x01\0\x03\0", "Stata"),
        (b"{\"y\": 1, \"x\": 2}\n{\"y\": 2, \"x\": 3}\n", "JSON"),
        (b"[\n  {\n    \"y\": 1,\n    \"x\": 2\n  }\n]", "JSON"),
        (b"+1 1:0.5 3:2\n-1 2:1\n", "LIBSVM"),
        (b"3 qid:1 1:0.5 # a\n", "LIBSVM"),
    ] {
        refused(text(start), "y ~ x", &[name, "CSV"]);
        refused(text(gzip(start)), "y ~ .", &[name]);
    }
}

#[test]
fn bad_bytes_after_a_byte_order_mark_merge_no_levels() {
    let marked = b"\xef\xbb\xbfy,g\n1,Maier\n2,M\xfcller\n3,M\xf6ller\n";
    refused(text(marked), "y ~ g", &["line 3", "--encoding"]);
    assert_eq!(read(text(marked), "y ~ 1").counts.used(), 3);
    // Halves of surrogate pairs.
    let units = "\u{feff}y,g\n1,a\n2,b#\n3,b#\n".encode_utf16();
    let units = units.map(|unit| if unit == 35 { 0xd800 } else { unit });
    let bytes: Vec<_> = units.flat_map(u16::to_le_bytes).collect();
    let notices = read(text(bytes), "y ~ g").notices();
    assert!(notices[0].contains("could not be decoded"), "{notices:?}");
}

#[test]
fn several_files_each_in_its_own_way() {
    let folder = tempfile::tempdir().unwrap();
    let paths = ["one.csv", "two.csv"].map(|name| folder.path().join(name));
    std::fs::write(
        &paths[0],
        CLEAN.split_inclusive('\n').take(3).collect::<String>(),
    )
    .unwrap();
    std::fs::write(
        &paths[1],
        gzip("city;more;größe;y\nZürich;;1234567,5;3\nKöln;;7;0,125\n".as_bytes()),
    )
    .unwrap();
    assert_eq!(
        read(Source::files(&paths), FORMULA),
        read(text(CLEAN), FORMULA)
    );
    std::fs::write(&paths[1], "y,city\n1,Bonn\n").unwrap();
    refused(
        Source::files(&paths),
        FORMULA,
        &["two.csv has no column \"größe\""],
    );
}

#[test]
fn a_pipe_may_break_anywhere() {
    let data = format!(
        "\u{feff}Title\r\n{}",
        each_cell(|cell| format!(" \"{cell}\n\"")).replace("\"\n", "\"\r\n")
    );
    for step in [1, 2, 3, 7, 20] {
        assert_eq!(
            read(trickle(&data, step), FORMULA),
            read(text(CLEAN), FORMULA),
            "{step}"
        );
        refused(
            trickle(format!("{data}x,1,Bonn\r\n"), step),
            FORMULA,
            &["line 22,"],
        );
    }
}

#[test]
fn a_few_words_tell_the_encoding() {
    let western =
        ["Tromsø", "£5 band", "10 µm", "sì", "naïve"].map(|word| (word, encoding_rs::WINDOWS_1252));
    let others = [
        ("Москва", encoding_rs::WINDOWS_1251),
        ("東京と大阪", encoding_rs::SHIFT_JIS),
    ];
    for (word, encoding) in western.into_iter().chain(others) {
        let data = csv("y;g", 500, |row| {
            format!("{row};{}", ["0", word, word][row % 3])
        });
        assert_eq!(
            read(text(encoding.encode(&data).0), "y ~ g")
                .design
                .factors()[0]
                .1,
            ["0", word]
        );
    }
}
