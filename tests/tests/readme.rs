//! The README's first program is the example of that name, and prints the table that is shown.

const README: &str = include_str!("../../README.md");
const EXAMPLE: &str = include_str!("../../crates/polyak-estimate/examples/doctor_visits.rs");

macro_rules! println {
    ($format:literal) => {
        let printed = format!($format);
        assert!(crate::README.contains(&printed), "it prints\n{printed}");
    };
}

#[path = "../../crates/polyak-estimate/examples/doctor_visits.rs"]
mod example;

#[test]
fn the_readme_shows_the_example_and_what_it_prints() {
    let (_, program) = EXAMPLE.split_once("\n\n").unwrap();
    assert!(README.contains(&program.replace("pub(crate) ", "")));
    std::env::set_current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/..")).unwrap();
    example::main().unwrap();
}
