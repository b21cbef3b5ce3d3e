//! The functions that `runtime-cu/vulkan/platform.h` declares and the kernel imports.

use super::writer::{Type, Value, Writer};
use super::{Result, unsupported};
use rspirv::dr::Operand;
use rspirv::spirv::{MemorySemantics, Op, Scope, StorageClass};

const BARRIER: MemorySemantics = MemorySemantics::ACQUIRE_RELEASE
    .union(MemorySemantics::UNIFORM_MEMORY)
    .union(MemorySemantics::MAKE_AVAILABLE)
    .union(MemorySemantics::MAKE_VISIBLE);

impl Writer<'_> {
    /// One that returns nothing gives a value of the type `Void`.
    pub(super) fn builtin(&mut self, name: &str, arguments: &[Value]) -> Result<Value> {
        let (globals, nothing) = (self.globals, |()| Value::default());
        let subgroup = self.constant(Type::Int, Scope::Subgroup as u64);
        match (name, arguments) {
            ("hal_lane", []) => self.get(globals.lane),
            ("hal_lane_count", []) => Ok(globals.lane_count),
            ("hal_is_software", []) => Ok(globals.is_software),
            ("hal_workgroup" | "hal_workgroup_row", []) => {
                let place = self.get(globals.workgroup)?;
                self.component(place, name.ends_with("row").into())
            }
            ("hal_vote", &[condition]) => {
                let operands = [subgroup, self.convert(condition, Type::Bool)?];
                let lanes = self.apply(Op::GroupNonUniformBallot, Type::Ints(4), &operands)?;
                self.component(lanes, 0)
            }
            ("hal_shuffle", &[value, lane]) => self.apply(
                Op::GroupNonUniformShuffle,
                Type::Int,
                &[subgroup, value, lane],
            ),
            ("hal_warp_barrier", []) => {
                let order = self.constant(Type::Int, BARRIER.bits().into());
                (self.builder).control_barrier(subgroup.id, subgroup.id, order.id)?;
                Ok(Value::default())
            }
            ("hal_atomic_add", [address, rest @ ..]) => self.atomic(Op::AtomicIAdd, *address, rest),
            ("hal_atomic_max", [address, rest @ ..]) => self.atomic(Op::AtomicUMax, *address, rest),
            ("hal_peek", &[address]) => self.atomic(Op::AtomicLoad, address, &[]),
            ("hal_shared_read", &[index]) => {
                let word = self.word_of(StorageClass::Workgroup, globals.shared, index)?;
                self.get(word)
            }
            ("hal_shared_write", &[index, value]) => {
                let word = self.word_of(StorageClass::Workgroup, globals.shared, index)?;
                self.set(word, value).map(nothing)
            }
            ("hal_fetch", &[address]) => {
                let words = self.load_aligned(address, Type::Ints(4))?;
                self.set(globals.fetched, words).map(nothing)
            }
            ("hal_fetched", &[index]) => {
                let words = self.get(globals.fetched)?;
                self.apply(Op::VectorExtractDynamic, Type::Int, &[words, index])
            }
            _ => Err(unsupported(format!("the function `{name}`"))),
        }
    }

    fn component(&mut self, vector: Value, index: u32) -> Result<Value> {
        let operands = vec![Operand::IdRef(vector.id), index.into()];
        self.instruction(Op::CompositeExtract, Type::Int, operands)
    }

    /// It orders no other access.
    fn atomic(&mut self, operation: Op, address: Value, rest: &[Value]) -> Result<Value> {
        let [scope, order] = [Scope::QueueFamily as u64, 0].map(|it| self.constant(Type::Int, it));
        let first = [self.pointer(address, Type::Int)?, scope, order];
        self.apply(operation, Type::Int, &[&first, rest].concat())
    }
}
