//! From CSV text to a shuffled spool, with all columns in use and with two.

use std::io::Cursor;
use std::sync::Arc;

use criterion::{Criterion, Throughput};
use polyak_benches::{Regression, pool};
use polyak_table::{Formula, Model, Source, Spool, SpoolOptions};

fn main() {
    let text: Arc<[u8]> = Regression::new(200_000, 20).to_csv().into_bytes().into();
    let mut criterion = Criterion::default().sample_size(10).configure_from_args();
    let mut group = criterion.benchmark_group("reader");
    group.throughput(Throughput::BytesDecimal(text.len() as u64));
    for (columns, formula) in [(21, "y ~ ."), (2, "y ~ x7")] {
        let model = Model::new(Formula::parse(formula).expect("a valid formula"));
        let read = || {
            let source = Source::reader("rows.csv", Cursor::new(Arc::clone(&text)));
            Spool::build(source, &model, &SpoolOptions::new()).expect("a valid file")
        };
        for threads in [1, 2] {
            let pool = pool(threads);
            group.bench_function(format!("columns={columns}/threads={threads}"), |bencher| {
                bencher.iter(|| pool.install(read))
            });
        }
    }
    group.finish();
}
