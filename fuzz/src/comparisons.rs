//! Makes inputs that pass a comparison, by putting one operand where the input holds the other.

use std::collections::BTreeSet;

/// Of the places that hold an operand, so many are tried.
const MOST_PLACES: usize = 4;
const MOST_CANDIDATES: usize = 384;

/// What the program had, and what it compared that with.
pub(crate) type Pair<'a> = (&'a [u8], &'a [u8]);

/// Reads what `libc/guest/coverage/comparisons.c` has written.
pub(crate) fn pairs(mut stream: &[u8]) -> Vec<Pair<'_>> {
    let mut operand = || {
        let size = stream.split_off_first()?;
        stream.split_off(..usize::from(*size))
    };
    std::iter::from_fn(|| operand().zip(operand())).collect()
}

/// Whether an operand is worth putting anywhere: a word, and not some number.
pub(crate) fn is_token(operand: &[u8]) -> bool {
    operand.len() >= 3 && operand.iter().all(u8::is_ascii_graphic)
}

/// The longest operands come first, since mutation finds short ones by itself.
pub(crate) fn candidates(
    input: &[u8],
    pairs: &mut [Pair],
    random: &mut fastrand::Rng,
) -> BTreeSet<Vec<u8>> {
    random.shuffle(pairs);
    pairs.sort_by_key(|(_, wanted)| std::cmp::Reverse(wanted.len()));
    let mut candidates = BTreeSet::new();
    for (found, wanted) in pairs.iter().flat_map(|&pair| spellings(pair)) {
        let places = memchr::memmem::find_iter(input, &found);
        for at in random.choose_multiple(places, MOST_PLACES) {
            candidates.insert([&input[..at], &wanted, &input[at + found.len()..]].concat());
        }
        if candidates.len() >= MOST_CANDIDATES {
            break;
        }
    }
    candidates
}

/// A number may be stored with either end first, or in decimal.
fn spellings((found, wanted): Pair) -> Vec<(Vec<u8>, Vec<u8>)> {
    let mut all = vec![(found.to_vec(), wanted.to_vec())];
    if found.len() == wanted.len() && [2, 4, 8].contains(&found.len()) {
        let reversed = |bytes: &[u8]| bytes.iter().rev().copied().collect();
        let decimal = |bytes: &[u8]| {
            let number = bytes
                .iter()
                .rfold(0, |number, &byte| number << 8 | u64::from(byte));
            number.to_string().into_bytes()
        };
        all.extend([
            (reversed(found), reversed(wanted)),
            (decimal(found), decimal(wanted)),
        ]);
    }
    all
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_operand_is_replaced_in_each_spelling() {
        let mut pairs = pairs(b"\x02\x01\x00\x02\x34\x12\x02ab\x05magic\x03cut");
        let found = candidates(
            b"ab\x00\x01\x00 1",
            &mut pairs,
            &mut fastrand::Rng::with_seed(1),
        );
        let expected: [&[u8]; 4] = [
            b"ab\x00\x01\x00 4660",
            b"ab\x00\x34\x12 1",
            b"ab\x12\x34\x00 1",
            b"magic\x00\x01\x00 1",
        ];
        assert_eq!(Vec::from_iter(found), expected);
    }
}
