//! The SPIR-V module that is being written: its types, constants, variables and entry point.

use super::Result;
use super::kernel::Kernel;
use rspirv::binary::Assemble;
use rspirv::dr::{Builder, InsertPoint, Instruction, Operand};
use rspirv::spirv::{
    AddressingModel, BuiltIn, Capability, Decoration, ExecutionMode, ExecutionModel,
    FunctionControl, MemoryModel, Op, StorageClass, Word,
};
use std::collections::HashMap;
use wasmparser::ValType;

/// The words of a workgroup's memory: 16 registers for each of up to 32 lanes.
const SHARED_WORDS: u64 = 16 * 32;

/// All integers are unsigned, and a float is held as its bits.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(super) enum Type {
    #[default]
    Void,
    Bool,
    Byte,
    Short,
    Int,
    Long,
    Ints(u32),
}

/// A value, or a variable that holds such values.
#[derive(Clone, Copy, Default)]
pub(super) struct Value {
    pub id: Word,
    pub of: Type,
}

/// What the builtins read and write. All but the first two are variables.
#[derive(Clone, Copy, Default)]
pub(super) struct Globals {
    pub lane_count: Value,
    pub is_software: Value,
    pub lane: Value,
    pub workgroup: Value,
    pub fetched: Value,
    pub shared: Word,
    pub glsl: Word,
    parameters: Word,
}

pub(super) struct Writer<'a> {
    pub kernel: &'a Kernel<'a>,
    pub builder: Builder,
    pub globals: Globals,
    /// The functions that are called but not yet written, with their ids.
    pub untranslated: Vec<(u32, Word)>,
    functions: HashMap<u32, Word>,
    constants: HashMap<(Type, u64), Word>,
    types: HashMap<Type, Word>,
    pointers: HashMap<(StorageClass, Type), Word>,
}

impl Type {
    pub(super) fn of(wasm: &ValType) -> Self {
        match wasm {
            ValType::I32 | ValType::F32 => Self::Int,
            _ => Self::Long,
        }
    }

    pub(super) fn bits(self) -> u32 {
        match self {
            Self::Void | Self::Bool => 0,
            Self::Byte => 8,
            Self::Short => 16,
            Self::Int => 32,
            Self::Long => 64,
            Self::Ints(count) => 32 * count,
        }
    }
}

impl Value {
    pub(super) fn with_id(self, id: Word) -> Self {
        Self { id, ..self }
    }
}

impl<'a> Writer<'a> {
    pub(super) fn new(kernel: &'a Kernel<'a>) -> Self {
        let mut builder = Builder::new();
        builder.set_version(1, 5);
        for capability in [
            Capability::Shader,
            Capability::Int64,
            Capability::StorageBuffer8BitAccess,
            Capability::StorageBuffer16BitAccess,
            Capability::PhysicalStorageBufferAddresses,
            Capability::VulkanMemoryModel,
            Capability::GroupNonUniformBallot,
            Capability::GroupNonUniformShuffle,
        ] {
            builder.capability(capability);
        }
        let addressing = AddressingModel::PhysicalStorageBuffer64;
        builder.memory_model(addressing, MemoryModel::Vulkan);
        let mut writer = Self {
            kernel,
            builder,
            globals: Globals::default(),
            untranslated: Vec::new(),
            functions: HashMap::new(),
            constants: HashMap::new(),
            types: HashMap::new(),
            pointers: HashMap::new(),
        };
        writer.globals = writer.declare_globals();
        writer
    }

    fn declare_globals(&mut self) -> Globals {
        let [int, long, ints] = [Type::Int, Type::Long, Type::Ints(3)].map(|it| self.type_id(it));
        let [one, words] = [1, SHARED_WORDS].map(|number| self.constant(Type::Int, number));
        let lane = self.variable(StorageClass::Input, Type::Int);
        let workgroup = self.variable(StorageClass::Input, Type::Ints(3));
        let fetched = self.variable(StorageClass::Private, Type::Ints(4));
        let builder = &mut self.builder;
        let [lane_count, is_software] = [0u32, 1].map(|number| {
            let id = builder.spec_constant_bit32(int, 1);
            builder.decorate(id, Decoration::SpecId, [number.into()]);
            id
        });
        let size = builder.spec_constant_composite(ints, [lane_count, one.id, one.id]);
        for (id, meaning) in [
            (size, BuiltIn::WorkgroupSize),
            (lane.id, BuiltIn::SubgroupLocalInvocationId),
            (workgroup.id, BuiltIn::WorkgroupId),
        ] {
            builder.decorate(id, Decoration::BuiltIn, [meaning.into()]);
        }
        let (array, block) = (
            builder.type_array(long, words.id),
            builder.type_struct([long]),
        );
        builder.decorate(block, Decoration::Block, []);
        builder.member_decorate(block, 0, Decoration::Offset, [0u32.into()]);
        let mut variable = |class, held| {
            let pointer = builder.type_pointer(None, class, held);
            builder.variable(pointer, None, class, None)
        };
        Globals {
            lane_count: one.with_id(lane_count),
            is_software: one.with_id(is_software),
            lane,
            workgroup,
            fetched,
            shared: variable(StorageClass::Workgroup, array),
            parameters: variable(StorageClass::PushConstant, block),
            glsl: builder.ext_inst_import("GLSL.std.450"),
        }
    }

    /// Adds the entry point, which calls `main` with the push constant.
    pub(super) fn finish(mut self, main: Word) -> Result<Vec<u32>> {
        let (void, globals) = (self.type_id(Type::Void), self.globals);
        let builder = &mut self.builder;
        let signature = builder.type_function(void, []);
        let entry = builder.begin_function(void, None, FunctionControl::NONE, signature)?;
        builder.begin_block(None)?;
        let first = self.constant(Type::Int, 0);
        let place = self.word_of(StorageClass::PushConstant, globals.parameters, first)?;
        let argument = self.get(place)?;
        let mut builder = self.builder;
        builder.function_call(void, None, main, [argument.id])?;
        builder.ret()?;
        builder.end_function()?;
        let values = [globals.lane, globals.workgroup, globals.fetched].map(|it| it.id);
        let interface = [&values[..], &[globals.shared, globals.parameters]].concat();
        builder.entry_point(ExecutionModel::GLCompute, entry, "main", interface);
        builder.execution_mode(entry, ExecutionMode::LocalSize, [1, 1, 1]);
        Ok(builder.module().assemble())
    }

    pub(super) fn function_id(&mut self, index: u32) -> Word {
        *self.functions.entry(index).or_insert_with(|| {
            let id = self.builder.id();
            self.untranslated.push((index, id));
            id
        })
    }

    pub(super) fn type_id(&mut self, of: Type) -> Word {
        if let Some(&id) = self.types.get(&of) {
            return id;
        }
        let id = match of {
            Type::Void => self.builder.type_void(),
            Type::Bool => self.builder.type_bool(),
            Type::Ints(count) => {
                let int = self.type_id(Type::Int);
                self.builder.type_vector(int, count)
            }
            _ => self.builder.type_int(of.bits(), 0),
        };
        *self.types.entry(of).or_insert(id)
    }

    pub(super) fn pointer_id(&mut self, class: StorageClass, to: Type) -> Word {
        let held = self.type_id(to);
        let known = self.pointers.entry((class, to));
        *known.or_insert_with(|| self.builder.type_pointer(None, class, held))
    }

    pub(super) fn constant(&mut self, of: Type, bits: u64) -> Value {
        let type_id = self.type_id(of);
        let id = *self
            .constants
            .entry((of, bits))
            .or_insert_with(|| match of {
                Type::Long => self.builder.constant_bit64(type_id, bits),
                _ => self.builder.constant_bit32(type_id, bits as u32),
            });
        Value { id, of }
    }

    fn variable(&mut self, class: StorageClass, of: Type) -> Value {
        let pointer = self.pointer_id(class, of);
        let starts_as = (class == StorageClass::Function).then(|| self.constant(of, 0).id);
        let id = self.builder.variable(pointer, None, class, starts_as);
        Value { id, of }
    }

    /// A variable of the function that has just begun.
    pub(super) fn local(&mut self, of: Type) -> Value {
        self.variable(StorageClass::Function, of)
    }

    /// An element of an array or structure of 64-bit words, as a variable.
    pub(super) fn word_of(
        &mut self,
        class: StorageClass,
        all: Word,
        index: Value,
    ) -> Result<Value> {
        let pointer = self.pointer_id(class, Type::Long);
        let id = self.builder.access_chain(pointer, None, all, [index.id])?;
        Ok(Value { id, of: Type::Long })
    }

    pub(super) fn get(&mut self, variable: Value) -> Result<Value> {
        self.apply(Op::Load, variable.of, &[variable])
    }

    pub(super) fn set(&mut self, variable: Value, value: Value) -> Result<()> {
        let value = self.convert(value, variable.of)?;
        Ok(self.builder.store(variable.id, value.id, None, [])?)
    }

    pub(super) fn apply(&mut self, operation: Op, of: Type, operands: &[Value]) -> Result<Value> {
        let operands = operands.iter().map(|value| Operand::IdRef(value.id));
        self.instruction(operation, of, operands.collect())
    }

    pub(super) fn instruction(
        &mut self,
        op: Op,
        of: Type,
        operands: Vec<Operand>,
    ) -> Result<Value> {
        let (type_id, id) = (self.type_id(of), self.builder.id());
        let instruction = Instruction::new(op, Some(type_id), Some(id), operands);
        (self.builder).insert_into_block(InsertPoint::End, instruction)?;
        Ok(Value { id, of })
    }

    /// Converts as C does between unsigned types.
    pub(super) fn convert(&mut self, value: Value, to: Type) -> Result<Value> {
        match (value.of, to) {
            (from, _) if from == to => Ok(value),
            (from, Type::Bool) => {
                let zero = self.constant(from, 0);
                self.apply(Op::INotEqual, to, &[value, zero])
            }
            (Type::Bool, _) => {
                let [one, zero] = [1, 0].map(|number| self.constant(to, number));
                self.apply(Op::Select, to, &[value, one, zero])
            }
            _ => self.apply(Op::UConvert, to, &[value]),
        }
    }

    /// An operation whose second operand is a number of the first one's type.
    pub(super) fn with_number(
        &mut self,
        operation: Op,
        value: Value,
        number: u64,
    ) -> Result<Value> {
        let number = self.constant(value.of, number);
        self.apply(operation, value.of, &[value, number])
    }
}
