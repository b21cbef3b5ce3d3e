//! Reads a function's types from its definition, so that another language can call it.
#![allow(non_upper_case_globals)]

use clang_sys::*;
use serde::Serialize;

use crate::clang::{Cursor, Library, Parsed, Type};
use crate::{Error, Unit, scan};

#[derive(Clone, Debug, Serialize)]
pub struct Prototype {
    pub name: String,
    pub parameters: Vec<Parameter>,
    /// `None` for `void`.
    pub result: Option<Scalar>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Parameter {
    pub name: String,
    /// The value, or an element of the array.
    pub scalar: Scalar,
    /// What stands between each pair of an array's brackets. A pointer has one empty pair.
    pub dimensions: Vec<String>,
    pub is_const: bool,
}

/// The name in C, with no typedef, of a type of number that other languages have too.
pub type Scalar = &'static str;

/// `None` if the unit does not define the function. The inner error says which type has no equal.
pub fn find(
    library: &Library,
    unit: &Unit,
    name: &str,
    flags: &[String],
) -> Result<Option<Result<Prototype, String>>, Error> {
    let scanned = scan::scan_all(library, &[unit], flags, &|| {})?.remove(0);
    let flags = flags.iter().chain(&unit.flags).chain(&scanned.added_flags);
    let flags: Vec<_> = flags.map(String::as_str).collect();
    let path = unit.path.clone();
    let parsed =
        Parsed::new(library, &scanned.text, &flags).map_err(|code| Error::Parse { path, code })?;
    let is_wanted = |cursor: &Cursor| {
        cursor.kind() == CXCursor_FunctionDecl && cursor.is_definition() && cursor.name() == name
    };
    Ok(parsed
        .root()
        .children()
        .into_iter()
        .find(is_wanted)
        .map(read))
}

fn read(function: Cursor) -> Result<Prototype, String> {
    if function.ty().is_variadic() {
        return Err("it takes a variable number of arguments".to_owned());
    }
    let result = function.ty().result();
    let result = match (result.kind(), scalar(result)) {
        (CXType_Void, _) => None,
        (_, None) => return Err(format!("it returns `{}`", result.spelling())),
        (_, found) => found,
    };
    let parameters = function
        .children()
        .into_iter()
        .filter(|child| child.kind() == CXCursor_ParmDecl);
    let parameters: Vec<_> = parameters.map(parameter).collect::<Result<_, _>>()?;
    Ok(Prototype {
        name: function.name(),
        parameters,
        result,
    })
}

fn parameter(cursor: Cursor) -> Result<Parameter, String> {
    let (name, whole) = (cursor.name(), cursor.ty());
    let is_pointer = whole.kind() == CXType_Pointer;
    let mut element = if is_pointer { whole.pointee() } else { whole };
    let (spelling, mut depth) = (element.spelling(), 0);
    while let CXType_ConstantArray | CXType_IncompleteArray | CXType_VariableArray = element.kind()
    {
        (element, depth) = (element.element(), depth + 1);
    }
    let mut sizes: Vec<_> = spelling.split('[').skip(1).map(size_in_brackets).collect();
    if sizes.len() != depth {
        sizes = vec![String::new(); depth];
    }
    Ok(Parameter {
        scalar: scalar(element)
            .ok_or_else(|| format!("its parameter `{name}` is `{}`", whole.spelling()))?,
        dimensions: is_pointer
            .then(String::new)
            .into_iter()
            .chain(sizes)
            .collect(),
        is_const: spelling.starts_with("const "),
        name,
    })
}

/// `text` follows an opening bracket.
fn size_in_brackets(text: &str) -> String {
    let words = text
        .split(']')
        .next()
        .unwrap_or_default()
        .split_whitespace();
    let qualifiers = ["static", "const", "volatile", "restrict", "__restrict"];
    words
        .filter(|word| !qualifiers.contains(word))
        .collect::<Vec<_>>()
        .join(" ")
}

fn scalar(ty: Type) -> Option<Scalar> {
    Some(match ty.kind() {
        CXType_Enum => return scalar(ty.underlying()),
        CXType_Bool => "_Bool",
        CXType_Char_S | CXType_Char_U => "char",
        CXType_SChar => "signed char",
        CXType_UChar => "unsigned char",
        CXType_Short => "short",
        CXType_UShort => "unsigned short",
        CXType_Int => "int",
        CXType_UInt => "unsigned",
        CXType_Long | CXType_LongLong => "long",
        CXType_ULong | CXType_ULongLong => "unsigned long",
        CXType_Float => "float",
        CXType_Double => "double",
        CXType_Complex if ty.element().kind() == CXType_Float => "float _Complex",
        CXType_Complex if ty.element().kind() == CXType_Double => "double _Complex",
        _ => return None,
    })
}
