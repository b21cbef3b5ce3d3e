//! A safe view of the little of libclang that prep needs. All of the crate's `unsafe` is here and
//! in `library`.

mod library;

use std::ffi::{CStr, CString, c_ulong};
use std::ptr::null_mut;

use clang_sys::*;

pub use library::Library;

use crate::tokens::Span;

/// Calls a function of libclang on handles that belong to a parsed unit.
macro_rules! call {
    ($parsed:expr, $name:ident($($argument:expr),*)) => {{
        let function = $parsed.library.$name;
        // SAFETY: Every handle in this module is held beside a borrow of the `Parsed` that it came
        // from, so it is alive. `Parsed` is neither `Send` nor `Sync`, so one thread uses it.
        #[allow(clippy::macro_metavars_in_unsafe)]
        unsafe { function($($argument),*) }
    }};
}

/// A parsed translation unit.
pub struct Parsed<'a> {
    library: &'a Library,
    index: CXIndex,
    unit: CXTranslationUnit,
}

/// A node of the syntax tree.
#[derive(Clone, Copy)]
pub struct Cursor<'a> {
    parsed: &'a Parsed<'a>,
    raw: CXCursor,
}

/// A type, with its typedefs resolved.
#[derive(Clone, Copy)]
pub struct Type<'a> {
    parsed: &'a Parsed<'a>,
    raw: CXType,
}

pub struct Diagnostic {
    pub is_error: bool,
    pub message: String,
    /// The warning's flag, such as `-Wimplicit-int`. It is empty for an error of the language.
    pub flag: String,
    pub offset: Option<usize>,
    pub notes: Vec<Diagnostic>,
}

impl<'a> Parsed<'a> {
    /// Parses preprocessed text. The error is libclang's code.
    pub fn new(library: &'a Library, text: &[u8], flags: &[&str]) -> Result<Self, i32> {
        let flags = flags.iter().chain(&["-x", "cpp-output"]);
        let flags: Result<Vec<CString>, _> = flags.map(|flag| CString::new(*flag)).collect();
        let flags = flags.map_err(|_| CXError_InvalidArguments)?;
        let flags: Vec<_> = flags.iter().map(|flag| flag.as_ptr()).collect();
        let mut file = CXUnsavedFile {
            Filename: c"/haliotis/unit.i".as_ptr(),
            Contents: text.as_ptr().cast(),
            Length: text.len() as c_ulong,
        };
        let mut parsed = Self {
            library,
            index: null_mut(),
            unit: null_mut(),
        };
        parsed.index = call!(parsed, clang_createIndex(0, 0));
        // SAFETY: The strings and the text outlive the call, and libclang copies them.
        let code = unsafe {
            (library.clang_parseTranslationUnit2)(
                parsed.index,
                file.Filename,
                flags.as_ptr(),
                flags.len() as i32,
                &mut file,
                1,
                CXTranslationUnit_None,
                &mut parsed.unit,
            )
        };
        if code == CXError_Success {
            Ok(parsed)
        } else {
            Err(code)
        }
    }

    pub fn root(&'a self) -> Cursor<'a> {
        let raw = call!(self, clang_getTranslationUnitCursor(self.unit));
        Cursor { parsed: self, raw }
    }

    pub fn diagnostics(&self) -> Vec<Diagnostic> {
        self.diagnostics_in(call!(self, clang_getDiagnosticSetFromTU(self.unit)))
    }

    fn diagnostics_in(&self, set: CXDiagnosticSet) -> Vec<Diagnostic> {
        let read = |index| {
            let raw = call!(self, clang_getDiagnosticInSet(set, index));
            Diagnostic {
                is_error: call!(self, clang_getDiagnosticSeverity(raw)) >= CXDiagnostic_Error,
                message: self.string(call!(self, clang_getDiagnosticSpelling(raw))),
                flag: self.string(call!(self, clang_getDiagnosticOption(raw, null_mut()))),
                offset: self.offset(call!(self, clang_getDiagnosticLocation(raw))),
                notes: self.diagnostics_in(call!(self, clang_getChildDiagnostics(raw))),
            }
        };
        (0..call!(self, clang_getNumDiagnosticsInSet(set)))
            .map(read)
            .collect()
    }

    fn string(&self, string: CXString) -> String {
        let characters = call!(self, clang_getCString(string));
        if characters.is_null() {
            return String::new();
        }
        // SAFETY: libclang's strings end in NUL, and this one is disposed of only afterwards.
        let copy = unsafe { CStr::from_ptr(characters) }
            .to_string_lossy()
            .into_owned();
        call!(self, clang_disposeString(string));
        copy
    }

    fn offset(&self, location: CXSourceLocation) -> Option<usize> {
        let (mut file, mut offset) = (null_mut(), 0);
        call!(
            self,
            clang_getFileLocation(location, &mut file, null_mut(), null_mut(), &mut offset)
        );
        (!file.is_null()).then_some(offset as usize)
    }
}

impl Drop for Parsed<'_> {
    fn drop(&mut self) {
        call!(self, clang_disposeTranslationUnit(self.unit));
        call!(self, clang_disposeIndex(self.index));
    }
}

impl<'a> Cursor<'a> {
    pub fn kind(self) -> CXCursorKind {
        self.raw.kind
    }

    pub fn children(self) -> Vec<Self> {
        extern "C" fn collect(child: CXCursor, _: CXCursor, list: CXClientData) -> i32 {
            // SAFETY: `list` points to the vector below, which nothing else uses meanwhile.
            unsafe { &mut *list.cast::<Vec<CXCursor>>() }.push(child);
            CXChildVisit_Continue
        }
        let mut children: Vec<CXCursor> = Vec::new();
        call!(
            self.parsed,
            clang_visitChildren(self.raw, collect, (&raw mut children).cast())
        );
        children
            .into_iter()
            .map(|raw| Self { raw, ..self })
            .collect()
    }

    pub fn name(self) -> String {
        self.parsed
            .string(call!(self.parsed, clang_getCursorSpelling(self.raw)))
    }

    /// Where a declaration's name is, or where an expression or a statement starts.
    pub fn offset(self) -> usize {
        let location = call!(self.parsed, clang_getCursorLocation(self.raw));
        self.parsed.offset(location).unwrap_or(0)
    }

    pub fn extent(self) -> Span {
        let range = call!(self.parsed, clang_getCursorExtent(self.raw));
        let offset = |location| self.parsed.offset(location).unwrap_or(0);
        let start = offset(call!(self.parsed, clang_getRangeStart(range)));
        let end = offset(call!(self.parsed, clang_getRangeEnd(range)));
        Span::new(start, end.max(start))
    }

    pub fn is_in_system_header(self) -> bool {
        let location = call!(self.parsed, clang_getCursorLocation(self.raw));
        call!(self.parsed, clang_Location_isInSystemHeader(location)) != 0
    }

    /// The declaration that a use refers to.
    pub fn referenced(self) -> Self {
        let raw = call!(self.parsed, clang_getCursorReferenced(self.raw));
        Self { raw, ..self }
    }

    pub fn first_declaration(self) -> Self {
        let raw = call!(self.parsed, clang_getCanonicalCursor(self.raw));
        Self { raw, ..self }
    }

    pub fn linkage(self) -> CXLinkageKind {
        call!(self.parsed, clang_getCursorLinkage(self.raw))
    }

    pub fn storage(self) -> CX_StorageClass {
        call!(self.parsed, clang_Cursor_getStorageClass(self.raw))
    }

    /// Whether this is a definition. A tentative one does not count.
    pub fn is_definition(self) -> bool {
        call!(self.parsed, clang_isCursorDefinition(self.raw)) != 0
    }

    pub fn has_attributes(self) -> bool {
        call!(self.parsed, clang_Cursor_hasAttrs(self.raw)) != 0
    }

    pub fn is_inline(self) -> bool {
        call!(self.parsed, clang_Cursor_isFunctionInlined(self.raw)) != 0
    }

    pub fn ty(self) -> Type<'a> {
        Type::new(
            self.parsed,
            call!(self.parsed, clang_getCursorType(self.raw)),
        )
    }
}

impl<'a> Type<'a> {
    fn new(parsed: &'a Parsed<'a>, raw: CXType) -> Self {
        let raw = call!(parsed, clang_getCanonicalType(raw));
        Self { parsed, raw }
    }

    pub fn kind(self) -> CXTypeKind {
        self.raw.kind
    }

    pub fn spelling(self) -> String {
        self.parsed
            .string(call!(self.parsed, clang_getTypeSpelling(self.raw)))
    }

    /// The size in bytes, or zero if the type is incomplete.
    pub fn size(self) -> u64 {
        // The type of a builtin's name is one of these, and libclang crashes if asked its size.
        if self.kind() == CXType_Unexposed && !self.spelling().contains("_BitInt") {
            return 0;
        }
        call!(self.parsed, clang_Type_getSizeOf(self.raw)).max(0) as u64
    }

    pub fn pointee(self) -> Self {
        Self::new(
            self.parsed,
            call!(self.parsed, clang_getPointeeType(self.raw)),
        )
    }

    /// The element of an array, a vector or a complex number.
    pub fn element(self) -> Self {
        Self::new(
            self.parsed,
            call!(self.parsed, clang_getElementType(self.raw)),
        )
    }

    /// The integer type behind an enumeration.
    pub fn underlying(self) -> Self {
        let declaration = call!(self.parsed, clang_getTypeDeclaration(self.raw));
        Self::new(
            self.parsed,
            call!(self.parsed, clang_getEnumDeclIntegerType(declaration)),
        )
    }

    pub fn result(self) -> Self {
        Self::new(
            self.parsed,
            call!(self.parsed, clang_getResultType(self.raw)),
        )
    }

    pub fn parameters(self) -> impl Iterator<Item = Self> {
        let count = call!(self.parsed, clang_getNumArgTypes(self.raw)).max(0) as u32;
        let raw = move |index| call!(self.parsed, clang_getArgType(self.raw, index));
        (0..count).map(move |index| Self::new(self.parsed, raw(index)))
    }

    pub fn is_variadic(self) -> bool {
        self.kind() == CXType_FunctionProto
            && call!(self.parsed, clang_isFunctionTypeVariadic(self.raw)) != 0
    }
}
