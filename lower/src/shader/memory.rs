//! Loads and stores. An address is a buffer's device address.

use super::Result;
use super::writer::{Type, Value, Writer};
use rspirv::dr::Operand;
use rspirv::spirv::{MemoryAccess, Op, StorageClass};
use wasmparser::MemArg;

/// Lanes clean and read each other's memory, so a barrier must order their accesses.
const ACCESS: MemoryAccess = MemoryAccess::ALIGNED.union(MemoryAccess::NON_PRIVATE_POINTER);

/// The type in which an access is made, and the offsets of its pieces. The compiler may have joined
/// neighbouring accesses into a misaligned one, which SPIR-V does not allow.
fn pieces(place: MemArg) -> (Type, impl Iterator<Item = u64>) {
    let of = [Type::Byte, Type::Short, Type::Int, Type::Long][usize::from(place.align)];
    (of, (0..1 << place.max_align).step_by(1 << place.align))
}

impl Writer<'_> {
    /// The bytes are extended with zeros.
    pub(super) fn load(&mut self, base: Value, place: MemArg, to: Type) -> Result<Value> {
        let ((of, offsets), mut whole) = (pieces(place), Value::default());
        for offset in offsets {
            let address = self.offset(base, place.offset + offset)?;
            let piece = self.load_aligned(address, of)?;
            let piece = self.convert(piece, to)?;
            whole = if offset == 0 {
                piece
            } else {
                let raised = self.with_number(Op::ShiftLeftLogical, piece, 8 * offset)?;
                self.apply(Op::BitwiseOr, to, &[whole, raised])?
            };
        }
        Ok(whole)
    }

    pub(super) fn load_aligned(&mut self, address: Value, of: Type) -> Result<Value> {
        let pointer = Operand::IdRef(self.pointer(address, of)?.id);
        let operands = vec![pointer, ACCESS.into(), (of.bits() / 8).into()];
        self.instruction(Op::Load, of, operands)
    }

    pub(super) fn store(&mut self, base: Value, place: MemArg, value: Value) -> Result<()> {
        let (of, offsets) = pieces(place);
        for offset in offsets {
            let address = self.offset(base, place.offset + offset)?;
            let pointer = self.pointer(address, of)?;
            let piece = match offset {
                0 => value,
                _ => self.with_number(Op::ShiftRightLogical, value, 8 * offset)?,
            };
            let (piece, alignment) = (self.convert(piece, of)?, of.bits() / 8);
            (self.builder).store(pointer.id, piece.id, Some(ACCESS), [alignment.into()])?;
        }
        Ok(())
    }

    /// The memory at an address, as a variable.
    pub(super) fn pointer(&mut self, address: Value, of: Type) -> Result<Value> {
        let pointer = self.pointer_id(StorageClass::PhysicalStorageBuffer, of);
        let id = self.builder.convert_u_to_ptr(pointer, None, address.id)?;
        Ok(Value { id, of })
    }

    fn offset(&mut self, base: Value, bytes: u64) -> Result<Value> {
        match bytes {
            0 => Ok(base),
            _ => self.with_number(Op::IAdd, base, bytes),
        }
    }
}
