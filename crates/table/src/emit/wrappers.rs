//! The module `tutti_capi::wrappers`: for each function, the conversion of its arguments and the call of its body.
//!
//! A wrapper takes its arguments as 64-bit words, so one serves both ABIs and both widths of count.

use crate::bodies::Body;
use crate::{Bodies, Direction, Form, Function, Parameter, Passing, functions};

/// The text of the module.
pub fn wrappers(bodies: &Bodies) -> String {
    functions().iter().map(|function| wrapper(function, bodies.get(&function.body))).collect()
}

fn wrapper(function: &Function, body: Option<&Body>) -> String {
    let name = function.name.to_lowercase();
    if function.returns.is_some() {
        return infallible_wrapper(function, &name, body);
    }
    let mut steps = vec![format!("let words = exactly::<{}>(words);", function.parameters.len())];
    let culprit = culprit(function);
    if function.is("fileless") {
        steps.push("call.blame_handle(ObjectKind::File, 0);".to_owned());
    } else if let Some((index, parameter, kind)) = culprit {
        let how = if parameter.kind.direction == Direction::In { "blame_handle" } else { "blame_handle_at" };
        steps.push(format!("call.{how}(ObjectKind::{kind}, words[{index}]);"));
    }
    let define = |name: &str, steps: &[&[String]]| {
        let steps = steps.concat().join("\n    ");
        format!("pub unsafe fn {name}(call: &Call, words: &[Word]) -> Result<()> {{\n    {steps}\n}}\n")
    };
    let Some(body) = body else { return define(&name, &[&steps, &["Err(call.unsupported())".to_owned()]]) };
    let check = Vec::from_iter((!function.is("anytime")).then(|| "lifecycle::require_open()?;".to_owned()));
    let mut work = conversions(function, culprit.map(|(index, ..)| index));
    work.push(invocation(function, body));
    let whole = define(&name, &[&steps, &check, &work]);
    if function.is("hot") {
        // Its export has made the check already.
        format!("{whole}#[inline(always)]\n{}", define(&format!("{name}_while_open"), &[&steps, &work]))
    } else {
        whole
    }
}

/// A function that returns a value has no way to report an error, so its body gets the words as they are.
fn infallible_wrapper(function: &Function, name: &str, body: Option<&Body>) -> String {
    let body = body.unwrap_or_else(|| panic!("{} returns no error code, so it must have a body", function.name));
    let words: Vec<_> = (0..function.parameters.len()).map(|index| format!("words[{index}] as _")).collect();
    let returns = if function.returns.is_some_and(|kind| kind.name == "double") { "f64" } else { "Word" };
    format!("#[inline]\npub fn {name}(words: &[Word]) -> {returns} {{ {}({}) as _ }}\n", body.path, words.join(", "))
}

/// The parameter whose error handler gets the call's errors, with its place and its `ObjectKind`.
fn culprit(function: &Function) -> Option<(usize, &Parameter, &'static str)> {
    let first_of = |kinds: &[&'static str]| {
        function.parameters.iter().enumerate().find_map(|(index, parameter)| {
            let c_type = parameter.kind.c_type(false).trim_end_matches([' ', '*']).strip_prefix("MPI_")?;
            (kinds.contains(&c_type) && parameter.kind.direction != Direction::Out)
                .then_some((index, parameter, c_type))
        })
    };
    // A call that makes an object from no other is given the handler to use.
    let makes_object = function.parameters.iter().any(|parameter| parameter.kind.direction == Direction::Out);
    first_of(&["Comm", "Win", "File", "Session"]).or_else(|| first_of(&["Errhandler"]).filter(|_| makes_object))
}

/// Converts the culprit first, then the rest in C's order, each after those that it needs.
fn conversions(function: &Function, culprit: Option<usize>) -> Vec<String> {
    let mut order = Vec::new();
    for index in culprit.into_iter().chain(0..function.parameters.len()) {
        let needed = function.parameters[index].needs.iter().filter(|name| !name.starts_with("MPI_")).map(|&name| {
            let place = function.parameters.iter().position(|parameter| parameter.name == name);
            place.unwrap_or_else(|| panic!("{} has no parameter `{name}`", function.name))
        });
        for index in needed.chain([index]) {
            if !order.contains(&index) {
                order.push(index);
            }
        }
    }
    order.into_iter().filter_map(|index| conversion(&function.parameters[index], index)).collect()
}

fn conversion(parameter: &Parameter, index: usize) -> Option<String> {
    let name = parameter.name;
    let mut arguments = format!("call.argument({name:?}, words[{index}])");
    if parameter.passing == Passing::Deferred {
        return Some(format!("let r#{name} = kinds::lazy({arguments})?;"));
    }
    arguments.extend(parameter.needs.iter().map(|need| format!(", r#{need}")));
    let conversion = parameter.kind.conversion?.trim_start_matches('&').replace('$', &arguments);
    Some(format!("let r#{name} = kinds::{conversion}?;"))
}

fn invocation(function: &Function, body: &Body) -> String {
    let passed = function.parameters.iter().filter(|parameter| parameter.passing == Passing::ToBody).map(|parameter| {
        let borrowed = parameter.kind.conversion.is_some_and(|conversion| conversion.starts_with('&'));
        format!("r#{}{}", parameter.name, if borrowed { ".as_ref()" } else { "" })
    });
    let form = function.form.map(|form| match form {
        Form::Blocking => "Form::Blocking".to_owned(),
        Form::Nonblocking => "Form::Nonblocking(request)".to_owned(),
        Form::Persistent => "Form::Persistent(info, request)".to_owned(),
    });
    let arguments: Vec<_> = body.takes_call.then(|| "call".to_owned()).into_iter().chain(passed).chain(form).collect();
    format!("{}({})", body.path, arguments.join(", "))
}
