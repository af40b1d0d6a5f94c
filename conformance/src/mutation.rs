/// Gives `check` a file, and then seeded changes to it.
pub fn for_each_mutation(whole: &[u8], rounds: usize, check: impl Fn(&[u8])) {
    let mut random = fastrand::Rng::with_seed(5);
    check(whole);
    for _ in 0..rounds {
        let mut bytes = whole.to_vec();
        for _ in 0..random.usize(1..4) {
            let (at, other) = (random.usize(..bytes.len()), random.usize(..bytes.len()));
            match random.u8(..8) {
                0 => bytes.truncate(at + 1),
                1 => bytes.insert(at, bytes[other]),
                2 => bytes[at] = random.u8(..),
                3 => bytes[at] = 0xff,
                // In text, another of its own bytes is most likely to get past the syntax.
                _ => bytes[at] = bytes[other],
            }
        }
        check(&bytes);
    }
}
