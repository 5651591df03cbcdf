//! Takes known values out of a stream, wherever it is cut.

use aho_corasick::AhoCorasick;

const MARK: &[u8] = b"[redacted]";
/// A value's first few bytes are let through at once, or typing would lag. Nothing shorter counts.
pub const SHORTEST_SECRET: usize = 4;

#[derive(Default)]
pub(super) struct Censor {
    /// Sorted.
    values: Vec<Vec<u8>>,
    finder: Option<AhoCorasick>,
    /// The end of the stream, if a value may begin with it.
    carried: Vec<u8>,
    /// How much of that has been given out, or stands behind a mark.
    shown: usize,
}

impl Censor {
    pub fn add(&mut self, values: impl IntoIterator<Item = String>) {
        let values = values.into_iter().filter(|it| it.len() >= SHORTEST_SECRET);
        self.values.extend(values.map(String::into_bytes));
        self.values.sort();
        self.values.dedup();
        self.finder =
            (!self.values.is_empty()).then(|| AhoCorasick::new(&self.values).ok()).flatten();
    }

    pub fn is_needed(&self) -> bool {
        self.finder.is_some()
    }

    pub fn feed(&mut self, bytes: &[u8]) -> Vec<u8> {
        let text = [&std::mem::take(&mut self.carried), bytes].concat();
        let longest = self.values.iter().map(Vec::len).max().unwrap_or_default();
        let mut starts = text.len().saturating_sub(longest)..text.len();
        let open = starts.find(|at| self.may_begin_a_value(&text[*at..])).unwrap_or(text.len());
        let end = if text.len() - open < SHORTEST_SECRET { text.len() } else { open };

        let found = self.finder.iter().flat_map(|finder| finder.find_overlapping_iter(&text));
        let mut found: Vec<_> = found.map(|it| (it.start(), std::cmp::Reverse(it.end()))).collect();
        found.sort();
        let (mut clean, mut at) = (Vec::with_capacity(text.len()), self.shown);
        for (start, std::cmp::Reverse(stop)) in found {
            if stop > at && start < end.max(at) {
                clean.extend(&text[at..start.max(at)]);
                clean.extend(MARK);
                at = stop;
            }
        }
        clean.extend(&text[at..end.max(at)]);
        (self.carried, self.shown) = (text[open..].to_vec(), end.max(at) - open);
        clean
    }

    fn may_begin_a_value(&self, text: &[u8]) -> bool {
        let after = self.values.partition_point(|value| &value[..] <= text);
        self.values.get(after).is_some_and(|value| value.starts_with(text))
    }

    /// What is held back may be most of a value that was cut short.
    pub fn finish(&mut self) -> Vec<u8> {
        let (text, shown) = (std::mem::take(&mut self.carried), std::mem::take(&mut self.shown));
        let has_a_value = self.finder.as_ref().is_some_and(|it| it.is_match(&text));
        match &text[shown..] {
            [] => Vec::new(),
            _ if has_a_value || text.len() >= 2 * SHORTEST_SECRET => MARK.to_vec(),
            rest => rest.to_vec(),
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    fn censored(values: &[String], text: &str, size: usize) -> String {
        let mut censor = Censor::default();
        censor.add(values.to_vec());
        let mut clean: Vec<u8> =
            text.as_bytes().chunks(size).flat_map(|it| censor.feed(it)).collect();
        clean.extend(censor.finish());
        String::from_utf8(clean).unwrap()
    }

    #[test]
    fn a_value_goes_whole_or_but_for_its_first_bytes() {
        let values = ["hunter2222".to_owned()];
        assert_eq!(censored(&values, "a hunter2222 b hunt", 99), "a [redacted] b hunt");
        assert_eq!(censored(&values, "a hunter2222 b", 1), "a hun[redacted] b");
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Default::default() })]

        #[test]
        fn no_value_gets_through_and_other_text_does(
            values in prop::collection::vec("[xy]{4,7}", 1..4),
            text in "[xy ]{0,60}",
            size in 1..9usize,
        ) {
            let clean = censored(&values, &text, size);
            prop_assert!(values.iter().all(|value| !clean.contains(value)));
            prop_assert_eq!(clean.matches(' ').count(), text.matches(' ').count());
            if values.iter().all(|value| !text.contains(value)) {
                prop_assert_eq!(clean, text);
            }
        }
    }
}
