//! Streams and prediction.

use std::io::Write;

use polyak_table::{Block, Design, Error, Outcome, Reader, Source, Stream};

use crate::support::{assert_names, csv, model, read, text, trickle, try_read};

const FORMULA: &str = "y ~ x + g + k";

fn row(row: usize) -> String {
    let x = if row % 10 == 3 {
        "NA".to_owned()
    } else {
        format!("{row}.5")
    };
    format!("{},{x},{},{}", row % 7, ["b", "a", "c"][row % 3], row % 4)
}

/// Appends the model matrix of all that `source` yields.
fn run(stream: &mut Stream, source: Source, step: usize, x: &mut Vec<f64>) -> Result<(), Error> {
    let (mut reader, mut block) = (Reader::new(source), Block::default());
    loop {
        let before = stream.counts().used();
        if !stream.read(&mut reader, step, &mut block)? {
            return Ok(());
        }
        assert!(stream.counts().used() - before <= step as u64);
        x.extend(block.x());
    }
}

#[test]
fn a_stream_saved_after_any_row_goes_on_unchanged() {
    let whole = read(text(csv("y,x,g,k", 300, row)), FORMULA);
    for cut in (0..=300).step_by(13) {
        let (mut stream, mut x) = (Stream::new(model(FORMULA), 200), Vec::new());
        run(&mut stream, text(csv("y,x,g,k", cut, row)), 17, &mut x).unwrap();
        let mut stream: Stream =
            postcard::from_bytes(&postcard::to_stdvec(&stream).unwrap()).unwrap();
        run(
            &mut stream,
            text(csv("y,x,g,k", 300 - cut, |index| row(cut + index))),
            usize::MAX,
            &mut x,
        )
        .unwrap();
        assert_eq!(
            (stream.design(), stream.counts(), &x[..]),
            (Some(&whole.design), &whole.counts, whole.rows.x())
        );
    }
}

#[test]
fn the_first_block_is_exactly_the_pilot() {
    let mut stream = Stream::new(model(FORMULA), 20);
    let (mut reader, mut block) = (
        Reader::new(text(csv("y,x,g,k", 100, row))),
        Block::default(),
    );
    while stream.held() < 9 {
        stream
            .read(&mut reader, 9 - stream.held(), &mut block)
            .unwrap();
        assert!(block.is_empty());
    }
    assert_eq!(
        stream.preview().unwrap().1,
        read(text(csv("y,x,g,k", 10, row)), FORMULA).rows
    );
    while block.is_empty() {
        stream.read(&mut reader, usize::MAX, &mut block).unwrap();
    }
    assert_eq!(
        (block.rows(), stream.counts().dropped(), stream.held()),
        (20, 2, 0)
    );
}

#[test]
fn a_later_mismatch_names_its_line_after_the_rows_before_it() {
    for (bad, parts) in [
        ("1,2,d,3", ["\"d\"", "--levels"]),
        ("1,2,a,many", ["\"many\"", "column k"]),
        ("1,2", ["2 cells", "header"]),
    ] {
        let data = csv("y,x,g,k", 100, |index| {
            if index == 50 {
                bad.to_owned()
            } else {
                row(index)
            }
        });
        let (mut stream, mut x) = (Stream::new(model(FORMULA), 20), Vec::new());
        assert_names(
            run(&mut stream, text(data), usize::MAX, &mut x),
            &["line 52", parts[0], parts[1]],
        );
        assert_eq!((stream.counts().used(), x.len()), (45, 45 * 5));
    }
}

#[test]
fn numbers_after_a_pilot_of_labels_are_unseen_levels() {
    let data = csv("y,g", 1000, |row| {
        format!(
            "{row},{}",
            if row < 10 {
                ["a", "1", "a"][row % 3].to_owned()
            } else {
                (row - 9).to_string()
            }
        )
    });
    assert_names(
        run(
            &mut Stream::new(model("y ~ g"), 10),
            text(data),
            99,
            &mut Vec::new(),
        ),
        &["line 13", "\"2\""],
    );
}

#[test]
fn declared_levels_may_come_after_the_pilot() {
    let (mut stream, mut x) = (
        Stream::new(model("y ~ g").levels("g", ["a", "b"]), 2),
        Vec::new(),
    );
    run(
        &mut stream,
        text("y,g\n1,a\n2,a\n3,b\n"),
        usize::MAX,
        &mut x,
    )
    .unwrap();
    assert_eq!(x, [1.0, 0.0, 1.0, 0.0, 1.0, 1.0]);
}

#[test]
fn an_admitted_level_leaves_the_old_columns_their_values() {
    let first = "y,x,g,k\n1,2,b,5\n2,3,d,10\n3,5,b,10\n4,7,d,5\n";
    let later = "y,x,g,k\n5,1,d,5\n6,4,a,5\n7,6,c,7\n8,8,e,2\n9,9,b,10\n";
    for formula in [
        "y ~ x + g",
        "y ~ g * factor(k) + x:g",
        "y ~ g:factor(k) - 1",
    ] {
        let old = read(text(first), formula);
        let mut stream = Stream::with_design(old.design.clone()).admitting_levels();
        let (mut reader, mut block) = (Reader::new(text(later)), Block::default());
        let mut blocks = Vec::new();
        while stream.read(&mut reader, usize::MAX, &mut block).unwrap() {
            blocks.push((stream.design().unwrap().clone(), block.clone()));
        }
        let last = stream.design().unwrap();
        assert_eq!(last.factors()[0].1, ["b", "a", "c", "d", "e"]);

        let mut moved = Vec::new();
        for (design, block) in [(old.design, old.rows)].iter().chain(&blocks) {
            let positions = design.positions_in(last).unwrap();
            for row in block.x().chunks(design.dim()) {
                let mut wide = vec![0.0; last.dim()];
                positions.iter().zip(row).for_each(|(&at, &x)| wide[at] = x);
                moved.extend(wide);
            }
        }
        let mut declared = model(formula).levels("g", ["b", "a", "c", "d", "e"]);
        if formula.contains('k') {
            declared = declared.levels("k", ["5", "2", "7", "10"]);
        }
        let whole = try_read(text(format!("{first}{later}")), &declared).unwrap();
        assert_eq!(
            (last.names(), &moved[..]),
            (whole.design.names(), whole.rows.x())
        );
    }
}

#[test]
fn declared_levels_outcomes_and_faulty_rows_admit_nothing() {
    let first = "y,g,x\nno,a,1\nyes,b,2\n";
    let binary = model("y ~ g + x").outcome(Outcome::Binary);
    for (model, row, cause) in [
        (binary.clone().levels("g", ["a", "b"]), "no,c,1", "--levels"),
        (binary.clone(), "maybe,a,1", "two values"),
        (binary, "no,c,one", "not a number"),
    ] {
        let design = try_read(text(first), &model).unwrap().design;
        let mut stream = Stream::with_design(design.clone()).admitting_levels();
        let source = text(format!("y,g,x\n{row}\n"));
        assert_names(
            run(&mut stream, source, 9, &mut Vec::new()),
            &["line 2", cause],
        );
        assert_eq!(stream.design(), Some(&design));
    }
}

#[test]
fn columns_have_no_positions_under_another_baseline() {
    let [old, new] =
        ["y,g\n1,b\n2,c\n", "y,g\n1,a\n2,b\n3,c\n"].map(|data| read(text(data), "y ~ g").design);
    assert_names(old.positions_in(&new), &["baselines"]);
    assert_names(new.positions_in(&old), &["lacks the level \"a\""]);
}

#[test]
fn rows_of_a_slow_pipe_are_delivered_as_they_come() {
    let (pipe, mut writer) = std::io::pipe().unwrap();
    let mut stream = Stream::with_design(read(text("y,x\n1,2\n2,3\n"), "y ~ x").design);
    let (mut reader, mut block) = (Reader::new(Source::reader("pipe", pipe)), Block::default());
    for (written, y) in [("y,x\n5,1\n", 5.0), ("6,1\n7,", 6.0), ("1\n", 7.0)] {
        writer.write_all(written.as_bytes()).unwrap();
        let arrived = (0..300).any(|_| {
            stream.read(&mut reader, usize::MAX, &mut block).unwrap() && !block.is_empty()
        });
        assert!(arrived && block.y() == [y]);
    }
}

/// The model matrix, and each gap's row and message.
type Prediction = (Vec<f64>, Vec<(usize, Option<String>)>);

fn predict(design: &Design, source: Source) -> Result<Prediction, Error> {
    let (mut reader, mut block) = (Reader::new(source), Block::default());
    let (mut x, mut gaps) = (Vec::new(), Vec::new());
    while design.read_new(&mut reader, &mut block)? {
        gaps.extend(block.gaps().iter().map(|gap| {
            (
                x.len() / design.dim() + gap.row(),
                gap.unseen().map(str::to_owned),
            )
        }));
        x.extend(block.x());
    }
    Ok((x, gaps))
}

#[test]
fn every_new_row_keeps_its_place() {
    let model = model("y ~ . - k").weights("k").cluster("k");
    let design = crate::support::try_read(text("y,x,g,k\n1,2,a,1\n2,3,b,2\n"), &model)
        .unwrap()
        .design;
    let (x, gaps) = predict(&design, text("g,x\n,\nb,5\na,\nz,1\na,7\n")).unwrap();
    assert_eq!(
        x,
        [0., 0., 0., 1., 5., 1., 0., 0., 0., 0., 0., 0., 1., 7., 0.]
    );
    assert_eq!(gaps[..2], [(0, None), (2, None)]);
    assert!(
        gaps[2].0 == 3
            && gaps[2]
                .1
                .as_ref()
                .unwrap()
                .contains("line 5, column g: the level \"z\"")
    );
    assert_names(
        predict(&design, text("g,x\na,1\nb,one\n")),
        &["line 3", "\"one\""],
    );
    assert_names(predict(&design, text("g\na\n")), &["no column \"x\""]);
}

#[test]
fn a_blank_line_in_one_new_column_is_a_missing_value() {
    let design = read(text("y,x\n1,2\n2,3\n"), "y ~ x - 1").design;
    for (end, step) in [("\n", 99), ("\r\n", 99), ("\r\n", 1)] {
        let (x, gaps) = predict(
            &design,
            trickle("x\n\n4\n\n\n5\n\n".replace('\n', end), step),
        )
        .unwrap();
        assert_eq!((x, gaps.len()), (vec![0.0, 4.0, 0.0, 0.0, 5.0], 3));
    }
}
