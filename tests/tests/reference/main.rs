//! The libraries against values that were computed independently of them.
//!
//! Inputs and expected values alike come from the files in `tests/data`, or in the folder that
//! `POLYAK_REFERENCE` names.

mod bootstrap;
mod compare;
mod node;
mod saddle;

/// The tests of one file, which `$check` reads. They share one computation.
macro_rules! reference_tests {
    ($file:literal, $check:path) => {
        static REFERENCE: std::sync::LazyLock<$crate::compare::Reference> =
            std::sync::LazyLock::new(|| {
                $crate::compare::Reference::load($file, $check)
                    .unwrap_or_else(|error| panic!("{}: {error}", $file))
            });

        #[test]
        fn every_expected_value_is_matched() {
            REFERENCE.assert_matched();
        }

        #[test]
        fn every_number_in_the_file_is_an_input_or_is_checked() {
            REFERENCE.assert_wholly_read();
        }

        #[test]
        fn any_one_value_moved_beyond_its_tolerance_is_caught() {
            REFERENCE.assert_sensitive();
        }
    };
}
pub(crate) use reference_tests;
