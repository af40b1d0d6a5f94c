//! The JSON style. LLVM prints an object's keys in alphabetical order.

use std::io::{self, Write};

use bstr::ByteSlice;
use serde_json::{Map, Value, json};
use symarc::BinaryName;

use super::answer::{Answer, Spelled};
use super::request::{Request, Subject};
use crate::drop_in::client::is_for_terminal;
use crate::json::{address, print_spelled};

pub(super) fn value(request: &Request, answer: &Answer<'_>) -> Value {
    let mut object = Map::new();
    let mut set = |key: &str, value: Value| object.insert(key.to_owned(), value);
    set("ModuleName", module_name(request.module.as_ref()).into());
    match &request.subject {
        Subject::Address(given) => set("Address", address(*given).into()),
        Subject::Symbol { name, .. } => set("SymName", name.to_str_lossy().into()),
        Subject::Nonsense(_) => None,
    };
    match answer {
        Answer::Code(frames) => {
            let key =
                if matches!(request.subject, Subject::Symbol { .. }) { "Loc" } else { "Symbol" };
            set(key, frames.iter().map(frame).collect())
        }
        Answer::Data(variable) => {
            let (name, (start, size)) = (variable.name.to_str_lossy(), variable.start_and_size());
            set("Data", json!({"Name": name, "Size": address(size), "Start": address(start)}))
        }
        Answer::Frame => set("Frame", json!([])),
        Answer::Failed(error) => set("Error", json!({"Message": error.to_string()})),
    };
    object.sort_keys();
    object.into()
}

pub(super) fn write(value: &Value, is_pretty: bool, out: &mut dyn Write) -> io::Result<()> {
    let spelled = if is_pretty { format!("{value:#}") } else { value.to_string() };
    if is_for_terminal() { print_spelled(out, &spelled) } else { writeln!(out, "{spelled}") }
}

fn frame(Spelled { function, frame, start_address, is_approximate }: &Spelled<'_>) -> Value {
    let mut object = json!({
        "Column": frame.column,
        "Discriminator": frame.discriminator,
        "FileName": frame.file.to_str_lossy(),
        "FunctionName": function.to_str_lossy(),
        "Line": frame.line,
        "StartAddress": start_address.map(address).unwrap_or_default(),
        "StartFileName": frame.start_file.to_str_lossy(),
        "StartLine": frame.start_line,
    });
    if *is_approximate {
        object["Approximate"] = true.into();
        object.sort_all_objects();
    }
    object
}

fn module_name(module: Option<&BinaryName>) -> String {
    match module {
        None => String::new(),
        Some(BinaryName::Path(path)) => path.to_string_lossy().into_owned(),
        Some(BinaryName::BuildId(id)) => id.iter().map(|byte| format!("{byte:02X}")).collect(),
    }
}
