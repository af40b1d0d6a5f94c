//! The LLVM and GNU styles.

use std::io::{self, Write};

use super::answer::{Answer, Spelled, Variable};
use super::flags::{Args, Functions, Style};
use super::request::{Kind, Request, Subject};
use crate::drop_in::client::write_text;

pub(super) fn write(
    request: &Request,
    answer: &Answer<'_>,
    args: &Args,
    out: &mut dyn Write,
) -> io::Result<()> {
    if let (true, Subject::Address(address)) = (args.addresses, &request.subject) {
        write!(out, "{address:#x}{}", if args.pretty_print { ": " } else { "\n" })?;
    }
    match answer {
        Answer::Code(frames) if !frames.is_empty() => {
            let is_one_stack = matches!(request.subject, Subject::Address(_));
            for (position, frame) in frames.iter().enumerate() {
                write_frame(frame, is_one_stack && position > 0, args, out)?;
            }
        }
        Answer::Data(variable) => write_variable(variable, out)?,
        Answer::Frame => out.write_all(b"??\n")?,
        Answer::Failed(_) if request.kind == Kind::Data => {
            write_variable(&Variable::default(), out)?
        }
        Answer::Failed(_) | Answer::Code(_) => write_frame(&Spelled::default(), false, args, out)?,
    }
    // Clients know by the blank line that the answer is complete.
    if args.output_style == Style::Llvm { out.write_all(b"\n") } else { Ok(()) }
}

fn write_frame(
    spelled: &Spelled<'_>,
    is_caller: bool,
    args: &Args,
    out: &mut dyn Write,
) -> io::Result<()> {
    let Spelled { function, frame, is_approximate, .. } = spelled;
    if args.functions != Functions::None {
        if args.pretty_print && is_caller {
            out.write_all(b" (inlined by) ")?;
        }
        write_text(function, out)?;
        out.write_all(if args.pretty_print { b" at " } else { b"\n" })?;
    }
    if args.verbose {
        return write_details(spelled, args, out);
    }
    write_text(frame.file, out)?;
    let mark = if *is_approximate { " (approximate)" } else { "" };
    match (args.output_style, frame.discriminator) {
        (Style::Gnu, 0) => writeln!(out, ":{}{mark}", frame.line),
        (Style::Gnu, discriminator) => {
            writeln!(out, ":{}{mark} (discriminator {discriminator})", frame.line)
        }
        _ => writeln!(out, ":{}:{}{mark}", frame.line, frame.column),
    }
}

fn write_details(spelled: &Spelled<'_>, args: &Args, out: &mut dyn Write) -> io::Result<()> {
    let frame = &spelled.frame;
    out.write_all(b"  Filename: ")?;
    write_text(frame.file, out)?;
    if frame.start_line != 0 {
        out.write_all(b"\n  Function start filename: ")?;
        write_text(frame.start_file, out)?;
        write!(out, "\n  Function start line: {}", frame.start_line)?;
    }
    if let (Style::Llvm, Some(address)) = (args.output_style, spelled.start_address) {
        write!(out, "\n  Function start address: {address:#x}")?;
    }
    writeln!(out, "\n  Line: {}\n  Column: {}", frame.line, frame.column)?;
    if frame.discriminator != 0 {
        writeln!(out, "  Discriminator: {}", frame.discriminator)?;
    }
    if spelled.is_approximate {
        out.write_all(b"  Approximate: true\n")?;
    }
    Ok(())
}

fn write_variable(variable: &Variable<'_>, out: &mut dyn Write) -> io::Result<()> {
    write_text(&variable.name, out)?;
    let (start, size) = variable.start_and_size();
    writeln!(out, "\n{start} {size}")?;
    let Some((file, line)) = variable.place else { return out.write_all(b"??:?\n") };
    write_text(file, out)?;
    writeln!(out, ":{line}")
}
