//! Statements: their loops and jumps, and whether they can finish.

use clang_sys::*;

use super::Scanner;
use super::expressions::without_wrapping;
use crate::clang::Cursor;
use crate::facts::{Loop, Remark, Stop};
use crate::tokens::Span;

impl Scanner<'_> {
    /// Walks a statement, and says when no path from its start gets out of it.
    pub(super) fn statement(&mut self, cursor: Cursor) -> Stop {
        match cursor.kind() {
            CXCursor_CompoundStmt | CXCursor_LabelStmt => self.sequence(cursor),
            CXCursor_IfStmt => {
                let jumps = self.body.jumps;
                let mut children = cursor.children().into_iter();
                children.next().inspect(|&condition| self.value(condition));
                let condition_jumps = self.body.jumps > jumps;
                let branches: Vec<Stop> = children.map(|branch| self.statement(branch)).collect();
                if branches.len() == 2 && !condition_jumps {
                    Stop::All(branches)
                } else {
                    Stop::Never
                }
            }
            CXCursor_DoStmt | CXCursor_WhileStmt | CXCursor_ForStmt => self.repetition(cursor),
            CXCursor_SwitchStmt | CXCursor_CaseStmt | CXCursor_DefaultStmt => {
                self.sequence(cursor);
                Stop::Never
            }
            CXCursor_GotoStmt..=CXCursor_ReturnStmt => {
                self.jump(cursor);
                Stop::Never
            }
            CXCursor_AsmStmt => {
                self.assembly(cursor);
                self.body.jumps += 1;
                self.walk_children(cursor);
                Stop::Never
            }
            CXCursor_CallExpr => {
                let jumps = self.body.jumps;
                let callee = self.call(cursor, true).filter(|_| self.body.jumps == jumps);
                callee.map_or(Stop::Never, Stop::Call)
            }
            CXCursor_CStyleCastExpr | CXCursor_ParenExpr if cursor.ty().kind() == CXType_Void => {
                self.sequence(cursor)
            }
            CXCursor_DeclStmt | CXCursor_NullStmt => {
                self.walk_children(cursor);
                Stop::Never
            }
            kind if is_statement(kind) => self.sequence(cursor),
            _ => {
                self.value(cursor);
                Stop::Never
            }
        }
    }

    /// A child decides whether the sequence finishes only if nothing before it can jump past it.
    fn sequence(&mut self, cursor: Cursor) -> Stop {
        let jumps = self.body.jumps;
        let mut stops = Vec::new();
        for child in cursor.children() {
            let is_certain = self.body.jumps == jumps;
            let stop = self.statement(child);
            if is_certain && !matches!(stop, Stop::Never) {
                stops.push(stop);
            }
        }
        if stops.is_empty() {
            Stop::Never
        } else {
            Stop::Any(stops)
        }
    }

    fn repetition(&mut self, cursor: Cursor) -> Stop {
        let is_do = cursor.kind() == CXCursor_DoStmt;
        let is_zero =
            |&condition: &Cursor| without_wrapping(condition).extent().of(self.text) == b"0";
        if !(is_do && cursor.children().last().is_some_and(is_zero)) {
            let (head, extent) = (self.token(cursor), cursor.extent());
            self.body.function.loops.push(Loop { head, extent });
        }
        let stop = self.sequence(cursor);
        if is_do { stop } else { Stop::Never }
    }

    fn jump(&mut self, cursor: Cursor) {
        self.body.jumps += 1;
        self.body.function.size += 1;
        let keyword = self.token(cursor);
        let children = cursor.children();
        match (cursor.kind(), children.first()) {
            (CXCursor_ReturnStmt, value) => {
                self.body.function.returns.push(keyword);
                if value.is_none() && self.body.has_scalar_result {
                    self.remark(keyword, Remark::EmptyReturn);
                }
            }
            (CXCursor_GotoStmt, Some(label)) => {
                let head = self.token(label.referenced());
                if head.start < keyword.start {
                    let extent = Span::new(head.start, keyword.end);
                    self.body.function.loops.push(Loop { head, extent });
                }
            }
            (CXCursor_IndirectGotoStmt, _) => self.body.has_computed_goto = true,
            _ => {}
        }
        children.into_iter().for_each(|child| self.value(child));
    }
}

pub(super) fn is_statement(kind: CXCursorKind) -> bool {
    (CXCursor_UnexposedStmt..=CXCursor_DeclStmt).contains(&kind)
}
