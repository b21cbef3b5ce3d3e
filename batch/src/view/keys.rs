//! Reads single keys from the terminal, without taking Ctrl-C or Ctrl-Z away from it.

use std::io;

use rustix::fs::{FileType, fstat};
use rustix::termios::{
    LocalModes, OptionalActions, SpecialCodeIndex, Termios, tcgetattr, tcgetpgrp, tcsetattr,
};

/// The rates that the keys go through, in each power of ten.
const STEPS: [f64; 10] = [1.0, 1.25, 1.5, 2.0, 2.5, 3.0, 4.0, 5.0, 6.0, 8.0];

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Key {
    Faster,
    Slower,
    FlatOut,
    Quit,
}

/// The terminal gets its modes back when this is dropped.
pub(super) struct Keyboard {
    original: Option<Termios>,
}

impl Key {
    /// Slowing down starts from what the batch really does, if that is much less than was asked.
    pub(super) fn rate_after(self, asked: Option<f64>, delivered: f64) -> Option<f64> {
        let steps = (-3..=9).flat_map(|power| STEPS.map(|step| step * 10_f64.powi(power)));
        let mut steps = steps.map(|rate| (rate * 1e5).round() / 1e5);
        match self {
            Self::Faster => steps.find(|&rate| asked.is_some_and(|asked| rate > asked)),
            Self::Slower if delivered == 0.0 && asked.is_none() => None,
            Self::Slower => {
                let is_reached = |asked: &f64| delivered > asked / 2.0 || delivered == 0.0;
                let from = asked.filter(is_reached).unwrap_or(delivered);
                steps.rfind(|&rate| rate < from).or(asked)
            }
            Self::FlatOut | Self::Quit => None,
        }
    }
}

impl Keyboard {
    /// There is none if output goes into a pipe, since a pager at its end reads the terminal too.
    pub(super) fn open() -> Option<Self> {
        let is_piped = FileType::from_raw_mode(fstat(io::stdout()).ok()?.st_mode) == FileType::Fifo;
        (!is_piped).then_some(Self { original: None })
    }

    pub(super) fn is_claimed(&self) -> bool {
        self.original.is_some() && is_in_front()
    }

    /// Makes the terminal pass keys on at once. A shell undoes that while the runner is stopped.
    pub(super) fn claim(&mut self) {
        let Some(mut modes) = tcgetattr(io::stdin()).ok().filter(|_| is_in_front()) else {
            return;
        };
        self.original.get_or_insert_with(|| modes.clone());
        modes.local_modes -= LocalModes::ICANON | LocalModes::ECHO;
        modes.special_codes[SpecialCodeIndex::VMIN] = 0;
        modes.special_codes[SpecialCodeIndex::VTIME] = 0;
        let _ = tcsetattr(io::stdin(), OptionalActions::Now, &modes);
    }

    /// The keys that have been pressed. It does not wait for any.
    pub(super) fn read(&mut self) -> Vec<Key> {
        let mut bytes = [0; 64];
        self.claim();
        let count = match self.is_claimed() {
            true => rustix::io::read(io::stdin(), &mut bytes).unwrap_or(0),
            false => 0,
        };
        parse(&bytes[..count])
    }
}

impl Drop for Keyboard {
    fn drop(&mut self) {
        if let Some(modes) = self.original.as_ref().filter(|_| is_in_front()) {
            let _ = tcsetattr(io::stdin(), OptionalActions::Now, modes);
        }
    }
}

/// A process in the background is stopped if it reads the terminal or changes its modes.
fn is_in_front() -> bool {
    tcgetpgrp(io::stdin()) == Ok(rustix::process::getpgrp())
}

fn parse(mut bytes: &[u8]) -> Vec<Key> {
    let mut keys = Vec::new();
    loop {
        let (key, rest) = match bytes {
            [] => return keys,
            [b'+' | b'=', rest @ ..] | [0x1b, b'[' | b'O', b'A', rest @ ..] => {
                (Some(Key::Faster), rest)
            }
            [b'-', rest @ ..] | [0x1b, b'[' | b'O', b'B', rest @ ..] => (Some(Key::Slower), rest),
            [b'f', rest @ ..] => (Some(Key::FlatOut), rest),
            [b'q', rest @ ..] => (Some(Key::Quit), rest),
            [_, rest @ ..] => (None, rest),
        };
        keys.extend(key);
        bytes = rest;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn arrows_count_and_other_keys_do_not() {
        let keys = [
            Key::Faster,
            Key::Slower,
            Key::Faster,
            Key::FlatOut,
            Key::Quit,
        ];
        assert_eq!(parse(b"x+\x1b[B\x1b[C\x1bOAf\x1b[15~q"), keys);
    }

    #[test]
    fn the_rate_goes_through_round_numbers() {
        assert_eq!(Key::Faster.rate_after(Some(800.0), 790.0), Some(1000.0));
        assert_eq!(Key::Faster.rate_after(None, 790.0), None);
        assert_eq!(Key::Slower.rate_after(Some(0.4), 0.5), Some(0.3));
        assert_eq!(Key::Slower.rate_after(None, 7300.0), Some(6000.0));
        assert_eq!(Key::Slower.rate_after(Some(1e6), 7300.0), Some(6000.0));
        assert_eq!(Key::Slower.rate_after(Some(0.001), 0.0), Some(0.001));
        assert_eq!(Key::Slower.rate_after(None, 0.0), None);
    }
}
