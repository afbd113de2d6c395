use crate::*;

#[test]
fn a_stream_goes_on_with_the_same_bits_wherever_it_was_saved() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("stream");
    let mut rows = simulate(6000, 0.5);
    rows[4200][2] = 1e4;
    let settings = StreamSettings::new().replicas(20).seed(3);
    for (settings, clustered) in [
        (settings, false),
        (settings, true),
        (settings.dependent(), false),
    ] {
        let finish = |stops: &[usize]| {
            let mut stream = Stream::new(least_squares(), &START, settings).unwrap();
            for (i, &row) in rows.iter().enumerate() {
                if stops.contains(&i) {
                    stream.save(&path).unwrap();
                    stream = Stream::load(&path, least_squares()).unwrap();
                }
                match clustered {
                    true => stream.push_keyed(row, i as u64 / 7).unwrap(),
                    false => stream.push(row).unwrap(),
                }
            }
            stream.solution().unwrap().to_bytes().unwrap()
        };
        assert!(finish(&[0, 500, 1000, 1300, 4100, 5000]) == finish(&[]));
    }
}

#[test]
fn a_damaged_file_or_another_dimension_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("stream");
    let stream = streamed(&simulate(1200, 0.0), StreamSettings::new().replicas(5));
    stream.save(&path).unwrap();
    let other = from_fn(2, |_, _: &Row, _| {});
    let refusal = Stream::load(&path, other).err().unwrap().to_string();
    assert!(
        refusal.contains("length 3, but must have length 2"),
        "{refusal}"
    );

    let mut bytes = std::fs::read(&path).unwrap();
    bytes[100] ^= 1;
    std::fs::write(&path, bytes).unwrap();
    let refusal = Stream::load(&path, least_squares()).err().unwrap();
    assert!(refusal.to_string().contains("damaged"));
}
