//! The code of the engine `interpreter`: a program as data, and the kernel that runs it.

use serde::{Deserialize, Serialize};

use crate::{Bundle, abi};

/// The first step stops a job, and the second starts it.
const ENTRY: u32 = 1;
/// The kernel counts in signed 32-bit integers.
const MOST_BYTES: usize = i32::MAX as usize;

/// Only the kernel knows what the steps mean. It checks every address and jump as it runs them, and
/// relies on nothing but the sizes that [`Self::device_words`] gives it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Interpreted {
    /// What [`crate::Code::bytes`] would hold for another engine.
    #[serde(with = "serde_bytes")]
    pub kernel: Vec<u8>,
    pub maps_files: bool,
    pub constants: Vec<u64>,
    pub targets: Vec<u32>,
    pub steps: Vec<[u32; 4]>,
}

impl Interpreted {
    pub fn to_bytes(&self) -> Vec<u8> {
        crate::format_2::encode(self)
    }

    /// Reads the code of a bundle, unless the kernel could not run it safely.
    pub fn from_bytes(bytes: &[u8], bundle: &Bundle) -> Option<Self> {
        let read: Self = crate::format_2::decode(bytes)?;
        let sizes = [
            bundle.shared_size,
            bundle.read_only_size,
            bundle.static_size,
        ];
        let are_whole_words =
            sizes.iter().all(|size| size.is_multiple_of(8)) && bundle.image.len().is_multiple_of(8);
        // A job that has stopped goes on running the first step until its round ends.
        let only_stops = read.steps.first() == Some(&[0, 0, 0, 1 << 22]);
        let size = bundle.image.len()
            + 16 * (read.constants.len()
                + read.targets.len()
                + read.steps.len().next_power_of_two());
        (are_whole_words && only_stops && read.steps.len() > ENTRY as usize && size < MOST_BYTES)
            .then_some(read)
    }

    /// The buffer that `haliotis/interpreter.h` describes.
    pub fn device_words(&self, bundle: &Bundle) -> Vec<u64> {
        let mut bytes = [&bundle.image, bytemuck::cast_slice(&self.constants)].concat();
        let tables = bytes.len() as u32;
        bytes.extend(bytemuck::cast_slice(&self.targets));
        bytes.resize(bytes.len().next_multiple_of(16), 0);
        let mut steps = self.steps.clone();
        steps.resize(steps.len().next_power_of_two(), [0; 4]);
        let own = |size: u32| (size - bundle.shared_size) as i32;
        let header = abi::hal_interpreted {
            read_only_size: own(bundle.read_only_size),
            image_size: own(bundle.image.len() as u32),
            static_size: own(bundle.static_size),
            shared_data_size: bundle.shared_size,
            maps_files: self.maps_files.into(),
            entry_point: ENTRY,
            tables,
            steps: bytes.len() as u32,
            step_mask: steps.len() as u32 - 1,
            ..Default::default()
        };
        let parts = [
            bytemuck::bytes_of(&header),
            &bytes,
            bytemuck::cast_slice(&steps),
        ];
        bytemuck::pod_collect_to_vec(&parts.concat())
    }
}
