//! Makes a program of one C function, which another language then calls for many rows of arguments.
//!
//! The program starts in `templates/function-driver.c`. The call itself is appended to the source that
//! defines the function, so it may be `static`.

use anyhow::{Result, anyhow, bail, ensure};
use haliotis_prep::{self as prep, Parameter, Prototype};
use serde::Serialize;

use super::annotate::for_prep;
use super::libc::{FUNCTION_DRIVER, Libc};
use super::preprocess::common_flags_as_text;
use super::{Candidate, Role};
use crate::context::Context;
use crate::project::{Function, Unit};

/// The types of the functions that a program calls.
#[derive(Serialize)]
pub struct Interface {
    pub function: Prototype,
    pub setup: Option<Prototype>,
}

/// Appends the calls, and returns the driver's unit.
pub(super) fn add_calls(
    names: &Function,
    candidates: &mut [&mut Candidate],
    libc: &Libc,
    context: &Context,
) -> Result<(Interface, Unit)> {
    let mut add = |name: &str, caller, keeps_result| {
        let (index, prototype) = find(name, candidates, libc, context)?;
        if let Ok(product) = &mut candidates[index].preprocessed {
            let text = call(&prototype, caller, keeps_result);
            product.key = product.key.clone().with(&text);
            product.bytes.extend(text.into_bytes());
        }
        anyhow::Ok(prototype)
    };
    let function = add(&names.name, "__hal_call", true)?;
    let setup = names
        .setup
        .as_ref()
        .map(|name| add(name, "__hal_set_up", false));
    let setup = setup.transpose()?;

    ensure!(
        libc.extras == Default::default(),
        "a function cannot be built with `--sanitize` or `--coverage`; build a program around it"
    );
    let takes_arrays = setup
        .iter()
        .chain([&function])
        .flat_map(|it| &it.parameters)
        .any(|parameter| !parameter.dimensions.is_empty());
    let macros = [
        Some(format!("TAKES_ARRAYS={}", u8::from(takes_arrays))),
        (setup.as_ref()).map(|setup| format!("SETUP_ARGUMENTS={}", setup.parameters.len())),
    ];
    let mut driver = Unit::bare(FUNCTION_DRIVER, &libc.support);
    let flags = macros
        .into_iter()
        .flatten()
        .flat_map(|text| ["-D".into(), text.into()]);
    driver.preprocessor_flags.extend(flags);
    Ok((Interface { function, setup }, driver))
}

/// A source that the user specified wins over one that was found in a folder.
fn find(
    name: &str,
    candidates: &[&mut Candidate],
    libc: &Libc,
    context: &Context,
) -> Result<(usize, Prototype)> {
    let (libclang, flags) = (&context.toolchain()?.libclang, common_flags_as_text(libc));
    let mut found = Vec::new();
    for (
        index,
        Candidate {
            unit,
            preprocessed,
            role,
        },
    ) in candidates.iter().map(|it| &**it).enumerate()
    {
        if let Some(product) = preprocessed
            .iter()
            .find(|it| prep::may_define(&it.bytes, name))
        {
            let prototype = prep::prototype(
                &for_prep(unit, &product.bytes, *role),
                name,
                libclang,
                &flags,
            )?;
            found.extend(prototype.map(|prototype| (index, *role, prototype)));
        }
    }
    if found.iter().any(|(_, role, _)| *role == Role::Named) {
        found.retain(|(_, role, _)| *role == Role::Named);
    }
    let source = |index: usize| candidates[index].unit.source.display();
    let Some((index, _, prototype)) = found.pop() else {
        let rejection = candidates
            .iter()
            .find_map(|it| it.preprocessed.as_ref().err());
        let reason = rejection.map_or("; check its name".into(), |it| {
            format!(
                ", but one does not compile:\n{}",
                console::strip_ansi_codes(&it.0)
            )
        });
        bail!("no source defines a function `{name}`{reason}");
    };
    if let Some(&(other, ..)) = found.first() {
        bail!(
            "{} and {} both define `{name}`; specify only one",
            source(other),
            source(index)
        );
    }
    ensure!(name != "main", "`main` is a whole program; build it as one");
    let prototype = prototype.map_err(|reason| {
        anyhow!("`{name}` cannot be called, as {reason}; write a function around it that takes numbers and arrays of numbers")
    })?;
    Ok((index, prototype))
}

/// C that needs no preprocessing. Each argument is a pointer to its value, and the last is for the result.
fn call(
    Prototype {
        name,
        parameters,
        result,
    }: &Prototype,
    caller: &str,
    keeps_result: bool,
) -> String {
    let argument = |(index, parameter): (usize, &Parameter)| match parameter.dimensions[..] {
        [] => format!("*({} *)__hal_arguments[{index}]", parameter.scalar),
        _ => format!("__hal_arguments[{index}]"),
    };
    let arguments: Vec<_> = parameters.iter().enumerate().map(argument).collect();
    let target = result.as_ref().filter(|_| keeps_result);
    let target =
        target.map(|scalar| format!("*({scalar} *)__hal_arguments[{}] = ", arguments.len()));
    format!(
        "\n# 1 \"{FUNCTION_DRIVER}\"\nvoid {caller}(void **__hal_arguments) {{ {}{name}({}); }}\n",
        target.unwrap_or_default(),
        arguments.join(", ")
    )
}
