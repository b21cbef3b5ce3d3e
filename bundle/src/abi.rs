// Generated from `include/haliotis` by `tests/abi.rs`.

pub const HAL_STACK_TOP: u32 = 1073741824;
pub const HAL_FUEL_PER_SECOND: u32 = 4000000000;
pub const HAL_ENTRY_BYTES: u32 = 7;
pub const HAL_ENTRY_COUNT_SHIFT: u32 = 56;
pub const HAL_ENTRY_STREAM_SHIFT: u32 = 59;
pub const HAL_COUNTER_INDEX_BITS: u32 = 24;
pub const HAL_FIRST_LINE_COUNTER: u32 = 8388608;
pub const HAL_STACK_MARGIN: u32 = 64;
pub const HAL_STACK_STEP: u32 = 256;
pub const HAL_WINDOW_SLACK: u32 = 1088;
pub const HAL_WARP_SIZE: u32 = 32;
pub const HAL_REGISTERS: u32 = 6;
pub const HAL_JOB_RESUMES: u32 = 1;
pub const HAL_JOB_IS_OF_SERIES: u32 = 2;
pub const HAL_JOB_INDEX_SHIFT: u32 = 2;
pub const HAL_SERIES_INPUT_LIMIT: u32 = 512;
pub const HAL_CONTEXT_SIZE: u32 = 256;
pub const HAL_CALLS_CONTEXT_SIZE: u32 = 128;
pub const HAL_CALLS_SHARED_SIZE: u32 = 544;
pub const HAL_CALLS_SAW_NAN: u32 = 1;
pub type hal_u32 = ::core::ffi::c_uint;
pub type hal_u64 = ::core::ffi::c_ulonglong;
#[repr(C)]
#[derive(Debug, Default, Copy, Clone, bytemuck::Pod, bytemuck::Zeroable)]
pub struct hal_job_header {
    pub number: hal_u64,
    pub seed: hal_u64,
    pub argument_count: hal_u32,
    pub environment_count: hal_u32,
    pub strings_size: hal_u32,
    pub file_count: hal_u32,
    pub stdin_offset: hal_u64,
}
#[repr(C)]
#[derive(Debug, Default, Copy, Clone, bytemuck::Pod, bytemuck::Zeroable)]
pub struct hal_file {
    pub name_offset: hal_u64,
    pub data_offset: hal_u64,
    pub data_size: hal_u64,
    pub name_size: hal_u32,
    pub mode: hal_u32,
}
pub const HAL_STREAM_STDOUT: hal_stream = 1;
pub const HAL_STREAM_STDERR: hal_stream = 2;
pub const HAL_STREAM_FILES: hal_stream = 3;
pub const HAL_STREAM_UNSUPPORTED: hal_stream = 4;
pub const HAL_STREAM_MEMORY_ERROR: hal_stream = 5;
pub const HAL_STREAM_COVERAGE: hal_stream = 6;
pub type hal_stream = ::core::ffi::c_uint;
pub const HAL_ACCESS_READ: hal_access_kind = 1;
pub const HAL_ACCESS_WRITE: hal_access_kind = 2;
pub type hal_access_kind = ::core::ffi::c_uint;
#[repr(C)]
#[derive(Debug, Default, Copy, Clone, bytemuck::Pod, bytemuck::Zeroable)]
pub struct hal_memory_error {
    pub address: hal_u64,
    pub size: hal_u64,
    pub access: hal_u64,
    pub object_start: hal_u64,
    pub object_size: hal_u64,
    pub allocated_at: hal_u64,
    pub freed_at: hal_u64,
}
pub const HAL_OUTCOME_EXIT: hal_outcome = 1;
pub const HAL_OUTCOME_ABORT: hal_outcome = 2;
pub const HAL_OUTCOME_TRAP: hal_outcome = 3;
pub const HAL_OUTCOME_DIVIDE_BY_ZERO: hal_outcome = 4;
pub const HAL_OUTCOME_SEGFAULT: hal_outcome = 5;
pub const HAL_OUTCOME_STACK_OVERFLOW: hal_outcome = 6;
pub const HAL_OUTCOME_OUT_OF_FUEL: hal_outcome = 7;
pub const HAL_OUTCOME_OUTPUT_LIMIT: hal_outcome = 8;
pub const HAL_OUTCOME_SIGNAL: hal_outcome = 9;
pub const HAL_OUTCOME_MEMORY_ERROR: hal_outcome = 10;
pub type hal_outcome = ::core::ffi::c_uint;
pub type hal_i32 = ::core::ffi::c_int;
pub type hal_i64 = ::core::ffi::c_longlong;
pub const HAL_HANDBACK_REPLAY: hal_handback = 16;
pub const HAL_HANDBACK_STRAGGLER: hal_handback = 17;
pub const HAL_HANDBACK_NEEDS_STACK: hal_handback = 18;
pub const HAL_HANDBACK_NEEDS_CONTROL: hal_handback = 19;
pub const HAL_HANDBACK_NEEDS_HEAP: hal_handback = 20;
pub const HAL_HANDBACK_NEEDS_LOG: hal_handback = 21;
pub const HAL_HANDBACK_MIGRANT: hal_handback = 22;
pub type hal_handback = ::core::ffi::c_uint;
#[repr(C)]
#[derive(Debug, Default, Copy, Clone, bytemuck::Pod, bytemuck::Zeroable)]
pub struct hal_batch {
    pub shared: hal_u64,
    pub shared_size: hal_u64,
    pub fuel_limit: hal_u64,
    pub output_limit: hal_u64,
    pub heap_limit: hal_u32,
    pub stack_limit: hal_u32,
}
#[repr(C)]
#[derive(Debug, Default, Copy, Clone)]
pub struct hal_job {
    pub input: hal_u64,
    pub input_size: hal_u64,
    pub log: hal_u64,
    pub output_size: hal_u64,
    pub fuel: hal_u64,
    pub last_serial: hal_u64,
    pub newest_record: hal_i32,
    pub log_count: hal_u32,
    pub heap_end: hal_u32,
    pub out_of_memory: hal_u32,
    pub outcome: hal_u32,
    pub status: hal_u32,
}
#[repr(C)]
#[derive(Debug, Default, Copy, Clone)]
pub struct hal_cpu_context {
    pub batch: hal_batch,
    pub stack_top: hal_u64,
    pub control_top: hal_i32,
    pub log_capacity: hal_u32,
    pub drain_log: ::core::option::Option<
        unsafe extern "C" fn(context: *mut hal_cpu_context),
    >,
    pub await_input: ::core::option::Option<
        unsafe extern "C" fn(context: *mut hal_cpu_context, position: hal_u64),
    >,
    pub job: hal_job,
    pub point: hal_u32,
    pub site: hal_u32,
    pub frame: hal_i32,
    pub stack_low: hal_i32,
    pub registers: [hal_u64; 24usize],
    pub record: hal_u64,
    pub record_size: hal_u64,
    pub pass_point: ::core::option::Option<
        unsafe extern "C" fn(
            context: *mut hal_cpu_context,
            offset: hal_u32,
            words: *const hal_u64,
            count: hal_u32,
            budget: hal_i64,
        ),
    >,
    pub read_input: ::core::option::Option<
        unsafe extern "C" fn(
            context: *mut hal_cpu_context,
            index: hal_u64,
            mask: hal_u64,
        ) -> hal_u64,
    >,
}
#[repr(C)]
#[derive(Debug, Default, Copy, Clone, bytemuck::Pod, bytemuck::Zeroable)]
pub struct hal_queued_job {
    pub input: hal_u64,
    pub input_size: hal_u32,
    pub flags: hal_u32,
}
#[repr(C)]
#[derive(Debug, Default, Copy, Clone, bytemuck::Pod, bytemuck::Zeroable)]
pub struct hal_series {
    pub first_number: hal_u64,
    pub room: hal_u64,
    pub digits: hal_u32,
    pub place_count: hal_u32,
}
#[repr(C)]
#[derive(Debug, Default, Copy, Clone, bytemuck::Pod, bytemuck::Zeroable)]
pub struct hal_snapshot {
    pub record_offset: hal_u64,
    pub record_size: hal_u64,
    pub top_offset: hal_u64,
    pub fuel: hal_u64,
    pub last_serial: hal_u64,
    pub stack_low: hal_i32,
    pub data_end: hal_i32,
    pub heap_end: hal_u32,
    pub out_of_memory: hal_u32,
    pub output_size: hal_u64,
}
#[repr(C)]
#[derive(Debug, Default, Copy, Clone, bytemuck::Pod, bytemuck::Zeroable)]
pub struct hal_report {
    pub ticket: hal_u64,
    pub fuel: hal_u64,
    pub outcome: hal_u32,
    pub status: hal_u32,
    pub heap_end: hal_u32,
    pub stack_low: hal_i32,
    pub out_of_memory: hal_u32,
    pub log_count: hal_u32,
}
#[repr(C)]
#[derive(Debug, Default, Copy, Clone, bytemuck::Pod, bytemuck::Zeroable)]
pub struct hal_migrant {
    pub registers: [hal_u64; 6usize],
    pub output_size: hal_u64,
    pub last_serial: hal_u64,
    pub point: hal_u32,
    pub link: hal_u32,
    pub stack: hal_i32,
    pub frame: hal_i32,
    pub newest_record: hal_i32,
    pub control_top: hal_i32,
    pub control_start: hal_i32,
    pub control_end: hal_i32,
}
#[repr(C)]
#[derive(Debug, Default, Copy, Clone, bytemuck::Pod, bytemuck::Zeroable)]
pub struct hal_index_entry {
    pub ticket: hal_u32,
    pub offset: hal_u32,
}
#[repr(C)]
#[derive(Debug, Default, Copy, Clone, bytemuck::Pod, bytemuck::Zeroable)]
pub struct hal_counters {
    pub segments: hal_u64,
    pub lane_segments: hal_u64,
    pub fuel: hal_u64,
    pub reports_reserved: hal_u32,
    pub reports_size: hal_u32,
    pub pages_asked: hal_u32,
    pub jobs_started: hal_u32,
    pub stragglers: hal_u32,
    pub ticks: hal_u32,
    pub index_size: hal_u32,
    pub padding: hal_u32,
}
#[repr(C)]
#[derive(Debug, Default, Copy, Clone, bytemuck::Pod, bytemuck::Zeroable)]
pub struct hal_shape {
    pub scheduler: hal_u32,
    pub interleaving: hal_i32,
    pub threads: hal_u32,
    pub contexts: hal_u32,
    pub block_bytes: hal_u32,
    pub context_bytes: hal_u32,
}
#[repr(C)]
#[derive(Debug, Default, Copy, Clone, bytemuck::Pod, bytemuck::Zeroable)]
pub struct hal_launch {
    pub cache_policy: hal_u64,
    pub batch: hal_batch,
    pub shape: hal_shape,
    pub image: hal_u64,
    pub contexts: hal_u64,
    pub first_top: hal_u64,
    pub window_size: hal_u64,
    pub logs: hal_u64,
    pub queue: hal_u64,
    pub queue_head: hal_u64,
    pub queue_tail: hal_u64,
    pub counters: hal_u64,
    pub reports: hal_u64,
    pub reports_capacity: hal_u64,
    pub slice_ticks: hal_u64,
    pub straggler_fuel: hal_u64,
    pub straggler_quota: hal_u32,
    pub resting_lanes: hal_u32,
    pub queue_capacity: hal_u32,
    pub context_count: hal_u32,
    pub log_capacity: hal_u32,
    pub frame_reach: hal_i32,
    pub control_floor: hal_i32,
    pub control_top: hal_i32,
    pub stack_floor: hal_i32,
    pub data_size: hal_i32,
    pub snapshot: hal_snapshot,
}
#[repr(C)]
#[derive(Debug, Default, Copy, Clone, bytemuck::Pod, bytemuck::Zeroable)]
pub struct hal_calls_launch {
    pub cache_policy: hal_u64,
    pub batch: hal_batch,
    pub image: hal_u64,
    pub contexts: hal_u64,
    pub first_top: hal_u64,
    pub window_size: hal_u64,
    pub logs: hal_u64,
    pub orders: hal_u64,
    pub free_slots: hal_u64,
    pub slot_count: hal_u32,
    pub log_capacity: hal_u32,
    pub native_stack_size: hal_u32,
    pub frame_reach: hal_i32,
    pub control_floor: hal_i32,
    pub control_top: hal_i32,
    pub stack_floor: hal_i32,
    pub data_size: hal_i32,
    pub snapshot: hal_snapshot,
}
#[repr(C)]
#[derive(Debug, Default, Copy, Clone, bytemuck::Pod, bytemuck::Zeroable)]
pub struct hal_calls_orders {
    pub attention_fuel: hal_u64,
    pub straggler_fuel: hal_u64,
    pub straggler_quota: hal_u32,
    pub paused: hal_u32,
}
#[repr(C)]
#[derive(Debug, Default, Copy, Clone, bytemuck::Pod, bytemuck::Zeroable)]
pub struct hal_calls_slots {
    pub taken: hal_u64,
    pub returned: hal_u64,
    pub fuel: hal_u64,
    pub stragglers: hal_u32,
    pub started: hal_u32,
}
#[repr(C)]
#[derive(Debug, Default, Copy, Clone, bytemuck::Pod, bytemuck::Zeroable)]
pub struct hal_wave {
    pub reserved: hal_u32,
    pub committed: hal_u32,
    pub job_count: hal_u64,
}
#[repr(C)]
#[derive(Debug, Default, Copy, Clone, bytemuck::Pod, bytemuck::Zeroable)]
pub struct hal_interpreted {
    pub read_only_size: hal_i32,
    pub image_size: hal_i32,
    pub static_size: hal_i32,
    pub shared_data_size: hal_u32,
    pub maps_files: hal_u32,
    pub entry_point: hal_u32,
    pub tables: hal_u32,
    pub steps: hal_u32,
    pub step_mask: hal_u32,
    pub padding: [hal_u32; 7usize],
}
