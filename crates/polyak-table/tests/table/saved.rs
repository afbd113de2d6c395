//! What is saved opens with the same meaning, whichever release wrote it.

use polyak_table::saved::{v1, v2};
use polyak_table::{Block, Counts, Design, Model, Outcome, Reader, Stream, Survey};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::support::{assert_names, model, resaved, text};

const ROWS: &str = "y,x,a,k,id\nno,1,p,01,007\nYes,2,q,02,8\nno,,q,02,8\nYes,3,q,2,7\n";

fn the_model() -> Model {
    let model = model("y ~ 0 + x:a + x:factor(k)").outcome(Outcome::Binary);
    model.cluster("id").levels("a", ["q", "p"])
}

/// The postcard and the JSON that the first release wrote for `the_model` and `ROWS`.
fn released(name: &str) -> (Vec<u8>, &'static str) {
    let mut lines = include_str!("../data/first-release.txt").lines();
    let line = lines.find_map(|line| line.strip_prefix(name)).unwrap();
    let (hex, json) = line.trim().split_once(' ').unwrap();
    let byte = |at| u8::from_str_radix(&hex[at..at + 2], 16).unwrap();
    ((0..hex.len()).step_by(2).map(byte).collect(), json)
}

/// The released value, opened in each way, and then saved and opened again in each way.
fn opened<T: Serialize + DeserializeOwned>(name: &str) -> Vec<T> {
    let (bytes, json) = released(name);
    let first: T = postcard::from_bytes(&bytes).unwrap();
    let mut all = Vec::from(resaved(&first));
    all.extend([first, serde_json::from_str(json).unwrap()]);
    all
}

fn format_1<Saved: DeserializeOwned, T: TryFrom<Saved, Error: std::fmt::Debug>>(name: &str) -> T {
    T::try_from(postcard::from_bytes(&released(name).0).unwrap()).unwrap()
}

fn assert_as_released(design: &Design) {
    assert_eq!(design.model(), &the_model());
    assert_eq!(design.event(), Some("no"));
    let names = ["x:aq", "x:ap", "x:factor(k)1", "x:factor(k)2"];
    assert_eq!(design.names(), names);
}

fn assert_rows_as_released(block: &Block) {
    assert_eq!(block.x(), [0., 1., 1., 0., 2., 0., 0., 2., 3., 0., 0., 3.]);
    assert_eq!(block.y(), [1.0, 0.0, 0.0]);
    let clusters = block.clusters().unwrap();
    assert!(clusters[0] == clusters[2] && clusters[0] != clusters[1]);
}

#[test]
fn models_and_counts_of_the_first_release_open() {
    for model in opened::<Model>("model")
        .into_iter()
        .chain([format_1::<v1::Model, _>("model")])
    {
        assert_eq!(model, the_model());
    }
    for counts in opened::<Counts>("counts")
        .into_iter()
        .chain([format_1::<v1::Counts, _>("counts")])
    {
        assert_eq!((counts.used(), counts.dropped()), (3, 1));
        assert_eq!(counts.dropped_by(), [("x".to_owned(), 1)]);
    }
}

#[test]
fn designs_and_surveys_of_the_first_release_keep_their_meaning() {
    opened("design").iter().for_each(assert_as_released);
    assert_as_released(&format_1::<v1::Design, _>("design"));
    for survey in opened("survey") {
        assert_as_released(&Survey::design(&[survey]).unwrap());
    }
}

#[test]
fn streams_of_the_first_release_go_on_by_its_rules() {
    for pilot in opened::<Stream>("pilot")
        .into_iter()
        .chain([format_1::<v1::Stream, _>("pilot")])
    {
        let (design, block) = pilot.preview().unwrap();
        assert_as_released(&design);
        assert_rows_as_released(&block);
    }
    for mut stream in opened::<Stream>("stream")
        .into_iter()
        .chain([format_1::<v1::Stream, _>("stream")])
    {
        let (mut reader, mut block) = (Reader::new(text(ROWS)), Block::default());
        while stream.read(&mut reader, 9, &mut block).unwrap() && block.is_empty() {}
        assert_rows_as_released(&block);
        assert_eq!(stream.counts().used(), 6);
    }
}

#[test]
fn a_new_pilot_is_saved_whole() {
    let mut stream = Stream::new(the_model(), 9);
    let (mut reader, mut block) = (Reader::new(text(ROWS)), Block::default());
    while stream.read(&mut reader, 9, &mut block).unwrap() {}
    let (design, block) = stream.preview().unwrap();
    for copy in resaved(&stream) {
        assert_eq!(copy.preview().unwrap(), (design.clone(), block.clone()));
    }
    for copy in resaved(&design) {
        assert_eq!((&copy, copy.notices()), (&design, design.notices()));
    }
}

fn edited<T: DeserializeOwned>(name: &str, edit: impl FnOnce(&mut Value)) -> T {
    let mut value = serde_json::from_str(released(name).1).unwrap();
    edit(&mut value);
    serde_json::from_value(value).unwrap()
}

#[test]
fn an_unknown_field_is_passed_over_and_saved_contrasts_are_obeyed() {
    let design: Design = edited("design", |design| {
        design["from_a_later_release"] = json!([1, 2]);
        design["contrasts"] = json!([[false, true], [false, false]]);
    });
    assert_eq!(design.names(), ["x:ap", "x:factor(k)1", "x:factor(k)2"]);
}

#[test]
fn shapes_are_checked_on_opening() {
    for (field, value) in [("kinds", json!(["Number"])), ("contrasts", json!([[true]]))] {
        let saved: v2::Design = edited("design", |design| design[field] = value);
        assert_names(Design::try_from(saved), &["do not suit"]);
    }
    for (path, value) in [
        ("/Pilot/rows", json!([0])),
        ("/Pilot/rows/0", json!(0x7ffc_0000_0000_0009_u64)),
        ("/Pilot/size", json!(1)),
        ("/Pilot/survey/dot", Value::Null),
        ("/Pilot/survey/tallies", json!([[]])),
        ("/Pilot/survey/tallies/0/0/rows", json!(u64::MAX)),
        ("/Pilot/survey/counts/used", json!(u64::MAX)),
    ] {
        let saved: v2::Stream = edited("pilot", |pilot| *pilot.pointer_mut(path).unwrap() = value);
        assert_names(Stream::try_from(saved), &["the saved"]);
    }
}
