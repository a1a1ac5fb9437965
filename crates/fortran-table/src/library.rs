//! The Rust of `libmpifort`: a shim for each routine, and its exported spellings.
//!
//! A shim turns each Fortran argument into a word for C, by a function of the library's `views` module, and is handed
//! the C function to call, so that `MPI_` and `PMPI_` names share it.

use crate::{Routine, is_choice, is_text, routines, view};
use tutti_table::{Direction, Flavor, Parameter, constants};

/// These have a shim that is written by hand, in the library's `by_hand` module.
const BY_HAND: [&str; 4] = ["MPI_Comm_spawn", "MPI_Comm_spawn_multiple", "MPI_Grequest_start", "MPI_Register_datarep"];

/// The text that the library includes.
pub fn library() -> String {
    let mut text = String::from("pub mod constants {\n");
    for constant in constants() {
        if let Some(value) = constant.held_number(Flavor::Mpich) {
            text += &format!("pub const {}: crate::Word = {value};\n", constant.name);
        }
    }
    let routines = routines();
    text += "}\npub mod c {\nuse crate::Word;\nunsafe extern \"C\" {\n";
    for routine in &routines {
        let (name, signature) = (c_name(routine), c_signature(routine));
        text += &format!("pub fn {name}{signature};\npub fn P{name}{signature};\n");
    }
    text += "}\n}\n";
    text.extend(routines.iter().map(entries));
    text
}

fn c_name(routine: &Routine) -> String {
    routine.function.fortran_entry().unwrap_or_else(|| routine.name.clone())
}

/// Every argument of C's takes a whole register or stack slot, so each can be passed as a word.
fn c_signature(routine: &Routine) -> String {
    format!("({}) -> {}", "_: Word, ".repeat(routine.function.parameters_of(routine.large).count()), result(routine))
}

fn result(routine: &Routine) -> &'static str {
    routine.function.returns.map_or("i32", |kind| if kind.name == "double" { "f64" } else { "Word" })
}

/// Fortran's arguments: each by reference, then `ierror`, then the lengths of the strings.
fn arguments(routine: &Routine) -> Vec<String> {
    let lengths = routine.parameters().filter(|one| is_text(one)).map(|one| format!("{}_length", one.name));
    let named = routine.parameters().map(|parameter| format!("r#{}", parameter.name));
    named.chain(routine.has_ierror().then(|| "ierror".to_owned())).chain(lengths).collect()
}

/// The shims of `routine`, and the exported functions that lead to them.
fn entries(routine: &Routine) -> String {
    let (lower, arguments) = (routine.name.to_lowercase(), arguments(routine));
    let declared: String = arguments.iter().map(|argument| format!("mut {argument}: Word, ")).collect();
    let returns = routine.function.returns.map_or("()", |_| result(routine));
    let old = [lower.clone(), format!("{lower}_"), format!("{lower}__"), lower.to_uppercase()];
    let mut old = Vec::from(old);
    if routine.parameters().any(|parameter| view(parameter) == "pointer") {
        old.push(format!("{lower}_cptr_"));
    }
    let modern = vec![routine.f08_name().to_lowercase() + "_"];

    let mut text = String::new();
    for (exists, is_f08, names) in [(routine.is_in_old_bindings(), false, old), (routine.is_in_f08(), true, modern)] {
        if !exists {
            continue;
        }
        let mut shim = format!("shim_{}", names[0]);
        if BY_HAND.contains(&routine.function.name.as_str()) {
            shim = format!("by_hand::{}", lower.trim_start_matches("mpi_"));
        } else {
            let entry = format!("entry: unsafe extern \"C\" fn{}", c_signature(routine));
            let body = shim_body(routine, is_f08);
            // One more frame would show in the latency of a short message.
            let inline = if routine.function.is("hot") && !routine.large { "always" } else { "never" };
            text += &format!("#[inline({inline})]\nunsafe fn {shim}({declared}{entry}) -> {returns} {{\n{body}}}\n");
        }
        for (name, prefix) in names.iter().flat_map(|name| [(name, ""), (name, "P")]) {
            let own_prefix = if name.starts_with('m') { prefix.to_lowercase() } else { prefix.to_owned() };
            let passed: String = arguments.iter().map(|argument| format!("{argument}, ")).collect();
            text += &format!(
                "#[unsafe(no_mangle)] unsafe extern \"C\" fn {own_prefix}{name}({declared}) -> {returns} \
                 {{ {shim}({passed}c::{prefix}{}) }}\n",
                c_name(routine)
            );
        }
    }
    text
}

fn shim_body(routine: &Routine, is_f08: bool) -> String {
    // Numbers come first, since the views of arrays, strings and sections need them.
    let (mut numbers, mut others) = (String::new(), String::new());
    for parameter in routine.parameters() {
        let name = parameter.name;
        if is_f08 && is_choice(parameter) {
            others += &section(routine, parameter);
        } else if let Some(conversion) = conversion(routine, parameter, is_f08) {
            let steps = if conversion.starts_with("value") { &mut numbers } else { &mut others };
            *steps += &format!("    let mut r#{name} = views::{};\n", conversion.replace('$', &format!("r#{name}")));
        }
    }
    let word = |one: &Parameter| if routine.shows(one) { format!("r#{}.word(), ", one.name) } else { "0, ".to_owned() };
    let words: String = routine.function.parameters_of(routine.large).map(word).collect();
    let mut after = String::new();
    if let Some(request) = routine.new_request().filter(|_| is_f08 && routine.has_choice()) {
        let buffers: Vec<_> = routine.parameters().filter(|one| is_choice(one)).map(|one| one.name).collect();
        let persistent = routine.function.name.ends_with("_init");
        after = format!("    sections::keep([{}], result, {}, {persistent});\n", buffers.join(", "), request.name);
    }
    let end = match routine.function.returns {
        Some(_) => "result",
        None if routine.has_ierror() => "views::report(result, ierror)",
        None => "",
    };
    format!("{numbers}{others}    let result = entry({words});\n{after}    {end}\n")
}

/// The call into `views` for `parameter`, which `$` stands for, unless C takes Fortran's reference as it is.
fn conversion(routine: &Routine, parameter: &Parameter, is_f08: bool) -> Option<String> {
    let (c_type, direction) = (parameter.kind.c_type(routine.large), parameter.kind.direction);
    let is_value = direction == Direction::In && !c_type.ends_with(['*', ']']);
    let length = format!("{}_length", parameter.name);
    let need = parameter.needs.first().copied().unwrap_or_default();
    let starts = routine.name.starts_with("MPI_Start");
    Some(match (view(parameter), parameter.kind.name) {
        (_, "request_slot") => format!("requests($, 1, {starts})"),
        (_, "requests" | "const_requests") => format!("requests($, {need}, {starts})"),
        (_, "request") => "request($)".to_owned(),
        ("handle", "new_file" | "owned_file") => "file($)".to_owned(),
        ("handle", _) if is_value => "value::<u32>($)".to_owned(),
        ("integer" | "logical", _) if is_value => {
            format!("value::<{}>($)", if c_type == "int" { "i32" } else { "i64" })
        }
        ("address", _) if direction == Direction::In => "value::<i64>($)".to_owned(),
        ("old_address", _) if c_type.ends_with(']') => format!("old_addresses($, {need})"),
        ("old_address", _) if direction == Direction::In => "value::<i32>($)".to_owned(),
        ("old_address", _) => "old_address_out($)".to_owned(),
        ("index", _) if c_type.ends_with(']') => "indices($, outcount)".to_owned(),
        ("index", _) => "index($)".to_owned(),
        ("choice" | "data" | "block", _) => "choice($)".to_owned(),
        ("detached", _) if !is_f08 => "discarded()".to_owned(),
        ("string", "sized_string") => format!("sized_string($, {length}, &mut {need})"),
        ("string", "bounded_string") => format!("string_out($, {length}, {need})"),
        ("string", "string_out") => format!("string_out($, {length}, constants::{need})"),
        (name @ ("string" | "name"), _) => format!("{name}($, {length})"),
        ("status" | "statuses", _) => "status($)".to_owned(),
        ("weights", _) => "weights($)".to_owned(),
        _ => return None,
    })
}

/// The step that takes an `mpi_f08` buffer from its descriptor, and gives up if it cannot serve.
fn section(routine: &Routine, parameter: &Parameter) -> String {
    let is_written = parameter.kind.direction != Direction::In;
    let fallback = if routine.is_open_ended() { "None".to_owned() } else { format!("Some({is_written})") };
    let call = match (view(parameter), &parameter.needs[..]) {
        ("data", [count, datatype]) => format!("typed($, &mut r#{count}, &mut r#{datatype}, {fallback})"),
        ("block", [count, datatype]) if routine.is_open_ended() => {
            format!("typed($, &mut {count}, &mut {datatype}, None)")
        }
        ("block", _) => format!("staged($, {fallback})"),
        _ if routine.function.form.is_some() => format!("staged($, {fallback})"),
        _ if routine.has("size") || routine.has("partitions") => "staged($, None)".to_owned(),
        _ => "first($)".to_owned(),
    };
    let (name, function) = (parameter.name, &routine.function.name);
    let call = call.replace('$', name);
    let refusal = format!("return views::report(refusal.raise({function:?}, {name:?}), ierror)");
    format!("    let mut {name} = match sections::{call} {{ Ok(choice) => choice, Err(refusal) => {refusal} }};\n")
}
