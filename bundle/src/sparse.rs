//! Stores bytes without their long runs of zeros. Object files, modules and memory images spell out
//! the zeros of large arrays.
//!
//! The packed form is the whole length, and then for each run that is kept its offset, its length
//! and its bytes. The numbers have 64 bits, little endian.

/// Zeros are left out in whole blocks of this size.
const BLOCK: usize = 256;

pub fn pack(bytes: &[u8]) -> Vec<u8> {
    let number = |value: usize| (value as u64).to_le_bytes();
    let is_kept: Vec<bool> = bytes
        .chunks(BLOCK)
        .map(|block| block != [0; BLOCK])
        .collect();
    let mut packed = number(bytes.len()).to_vec();
    let mut start = 0;
    for blocks in is_kept.chunk_by(bool::eq) {
        let end = bytes.len().min(start + blocks.len() * BLOCK);
        if blocks[0] {
            packed.extend([number(start), number(end - start)].as_flattened());
            packed.extend(&bytes[start..end]);
        }
        start = end;
    }
    packed
}

/// The bytes that were packed, or `None` if the packed form is damaged.
pub fn unpack(mut packed: &[u8]) -> Option<Vec<u8>> {
    let number = |packed: &mut &[u8]| {
        let bytes = packed.split_off(..size_of::<u64>())?.try_into().ok()?;
        usize::try_from(u64::from_le_bytes(bytes)).ok()
    };
    // The limit on static data keeps everything that is packed below this.
    let length = number(&mut packed).filter(|&length| length <= u32::MAX as usize)?;
    let mut bytes = vec![0; length];
    while !packed.is_empty() {
        let (start, length) = (number(&mut packed)?, number(&mut packed)?);
        let run = bytes.get_mut(start..)?.get_mut(..length)?;
        run.copy_from_slice(packed.split_off(..length)?);
    }
    Some(bytes)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bytes_come_back_wherever_the_zeros_are() {
        let edges = [0, 1, BLOCK - 1, BLOCK, 3 * BLOCK, 5 * BLOCK + 7];
        for length in edges {
            for (first, second) in edges.iter().flat_map(|&a| edges.map(|b| (a, b))) {
                let byte = |index| u8::from(index == first || index == second);
                let bytes: Vec<u8> = (0..length).map(byte).collect();
                assert_eq!(unpack(&pack(&bytes)), Some(bytes));
            }
        }
    }

    #[test]
    fn zeros_take_no_room_and_a_cut_run_is_refused() {
        let mut bytes = vec![0; 1 << 20];
        bytes[1 << 19] = 1;
        let packed = pack(&bytes);
        assert!(packed.len() < 2 * BLOCK);
        assert_eq!(unpack(&packed[..packed.len() - 1]), None);
    }
}
