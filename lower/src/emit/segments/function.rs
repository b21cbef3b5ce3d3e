//! Prints the blocks of one function, as part of its unit's `switch`.

use super::block_label;
use super::reconvergence::PlanPrinter;
use crate::emit::c::{Writer, expression, plain_name};
use crate::ir::{Block, BlockId, Callee, FunctionId, PointId, Statement, Terminator};
use crate::passes::segments::SegmentProgram;

pub(super) fn print(program: &SegmentProgram, id: FunctionId, text: &mut String) {
    let function = &program.ir.functions[id];
    line!(text, "\n{{ /* {} */", plain_name(&function.name));
    let mut printer = FunctionPrinter {
        program,
        function: id,
        frame_slots: function.frame_slots,
        reconvergence: PlanPrinter {
            function: id,
            plan: &program.reconvergence[&id],
        },
        out: Writer::new(text, &program.sites),
    };
    printer.out.declarations(function, 0);
    for (id, block) in function.blocks.iter_enumerated() {
        printer.block(id, block);
    }
    printer.reconvergence.print(printer.out.text);
    line!(text, "}}");
}

struct FunctionPrinter<'a> {
    program: &'a SegmentProgram,
    function: FunctionId,
    frame_slots: u32,
    reconvergence: PlanPrinter<'a>,
    out: Writer<'a>,
}

impl FunctionPrinter<'_> {
    fn block(&mut self, id: BlockId, block: &Block) {
        let exit_label = self.reconvergence.redirection(id, None);
        if let Some(label) = &exit_label {
            self.out.redefine("hal_exit_label", label);
        }
        self.out.locate(block.site);
        if block.yield_point.is_some() {
            let point = self.point(id);
            line!(self.out.text, "case {point}u:");
        }
        line!(self.out.text, "{}:", block_label(self.function, id));
        for statement in &block.statements {
            self.statement(statement);
        }
        self.terminator(id, &block.terminator);
        if exit_label.is_some() {
            self.out.redefine("hal_exit_label", "yield");
        }
    }

    fn statement(&mut self, statement: &Statement) {
        let text = match statement {
            Statement::Save(slot, value) => format!("hal_save({slot}, {})", expression(value)),
            Statement::Pass(index, value) => {
                format!("hal_register({index}) = {}", expression(value))
            }
            Statement::PopFrame => format!("hal_pop({})", self.frame_slots),
            Statement::LinkRecord { record, landing } => {
                format!("hal_link_record({record}, {}u)", self.point(*landing))
            }
            Statement::StartLoad(temporary, access) => {
                self.out
                    .access("load", &format!("hoisted{temporary}"), access)
            }
            Statement::FinishLoad(result, temporary, _) => {
                format!("v{result} = hoisted{temporary}")
            }
            shared => return self.out.statement(shared),
        };
        line!(self.out.text, "    {text};");
    }

    fn terminator(&mut self, block: BlockId, terminator: &Terminator) {
        let edge = |target| self.reconvergence.edge(block, target);
        let text = match terminator {
            Terminator::SetJump { first, .. } => format!("goto {}", edge(*first)),
            Terminator::Call {
                callee, next, site, ..
            } => {
                self.out.locate(*site);
                let transfer = match callee {
                    Callee::Direct(callee) => self.transfer(*callee, BlockId::ENTRY),
                    Callee::Indirect(point) => format!("hal_go_computed({})", expression(point)),
                };
                let (slots, return_point) = (self.frame_slots, self.point(*next));
                format!("hal_push({slots}, {return_point}u, {site}); {transfer}")
            }
            Terminator::Yield { next } => self.transfer(self.function, *next),
            Terminator::ReturnTo(point) => format!("hal_return({})", expression(point)),
            shared => return self.out.terminator(shared, edge),
        };
        line!(self.out.text, "    {text};");
    }

    /// The code that goes to a yield point.
    fn transfer(&self, function: FunctionId, block: BlockId) -> String {
        let SegmentProgram { ir, layout, .. } = self.program;
        format!(
            "hal_go_computed({}u)",
            layout.resume_point(ir, function, block)
        )
    }

    fn point(&self, block: BlockId) -> PointId {
        self.program.layout.point(self.function, block)
    }
}
