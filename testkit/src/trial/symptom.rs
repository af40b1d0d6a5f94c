//! Judges a reader's reply against a file's verdict.

use symarc_model::printable;

use super::compare::{compare, printed_at};
use super::{Problem, Reply};
use crate::Kind;
use crate::json_text::Json;
use crate::plan::Plan;

/// How many characters of a reader's message are kept.
const MESSAGE_KEPT: usize = 300;

/// How a reader went wrong on one file.
#[derive(Clone)]
pub(super) struct Symptom {
    pub(super) problem: Problem,
    /// What tells it from others of its problem, and stays the same while a file is minimized: the
    /// gist of the reader's message, or the key of the value that changed.
    pub(super) signature: String,
    /// What happened, for a person.
    pub(super) detail: String,
    /// The path of the value that changed.
    pub(super) changed_field: Option<String>,
}

/// Whether the reply has values to compare with the plan's.
pub(super) fn is_compared(plan: &Plan, reply: &Reply) -> bool {
    let has_output = matches!(reply, Reply::Accepted(output) if !output.trim_ascii().is_empty());
    has_output && plan.kind != Kind::Broken
}

impl Symptom {
    /// `None` if the reader did right.
    pub(super) fn of(plan: &Plan, reply: &Reply) -> Option<Self> {
        let is_broken = plan.kind == Kind::Broken;
        match reply {
            Reply::Hung => Some(Self::new(Problem::Hang, "it did not finish in time".to_owned())),
            Reply::Crashed(message) => Some(Self::with_message(Problem::Crash, message)),
            Reply::Refused(_) if is_broken => None,
            Reply::Refused(message) => Some(Self::with_message(Problem::Refused, message)),
            Reply::Accepted(output) if is_broken => Some(Self::of_acceptance(plan, output)),
            Reply::Accepted(output) if is_compared(plan, reply) => Self::of_output(plan, output),
            Reply::Accepted(_) => None,
        }
    }

    pub(super) fn is_like(&self, other: &Self) -> bool {
        self.problem == other.problem && self.signature == other.signature
    }

    fn new(problem: Problem, detail: String) -> Self {
        Self { problem, signature: String::new(), detail, changed_field: None }
    }

    fn with_message(problem: Problem, message: &str) -> Self {
        let message = format!("{message:.MESSAGE_KEPT$}");
        let detail = printable(message.as_bytes()).to_string();
        Self { signature: gist(&message), ..Self::new(problem, detail) }
    }

    /// Says what the reader made of the defect, if it printed that.
    fn of_acceptance(plan: &Plan, output: &[u8]) -> Self {
        let mut detail = "it took the file".to_owned();
        if let Some((_, route)) = plan.defect()
            && let Ok(printed) = Json::parse(output)
            && let Some(value @ (Json::Word(_) | Json::Text(_))) =
                printed_at(&plan.document, &route, &printed)
        {
            detail = format!("it read the value as {value}");
        }
        Self::new(Problem::Accepted, detail)
    }

    fn of_output(plan: &Plan, output: &[u8]) -> Option<Self> {
        let printed = match Json::parse(output) {
            Ok(printed) => printed,
            Err(offset) => {
                let rest = Json::Text(output[offset..].to_vec());
                let detail = format!("its output is not JSON from byte {offset} on: {rest}");
                return Some(Self::new(Problem::BadOutput, detail));
            }
        };
        let difference = compare(&plan.document, &printed).err()?;
        Some(Self {
            problem: Problem::Changed,
            signature: difference.key.to_owned(),
            detail: difference.describe(),
            changed_field: Some(difference.path().to_owned()),
        })
    }
}

/// A message's plain words. Places, numbers and what it quotes differ from file to file.
fn gist(message: &str) -> String {
    let mut words = Vec::new();
    let mut open_quote = None;
    for word in message.split_whitespace() {
        let mut rest = word;
        if open_quote.is_none() && word.starts_with(['"', '\'', '`']) {
            open_quote = word.chars().next();
            rest = &word[1..];
        }
        if let Some(quote) = open_quote {
            if rest.contains(quote) {
                open_quote = None;
            }
            continue;
        }
        let word = word.trim_matches(|character: char| character.is_ascii_punctuation());
        if word.chars().all(|character| character.is_alphabetic() || "_'-:".contains(character)) {
            words.push(word);
        }
    }
    words.join(" ")
}
