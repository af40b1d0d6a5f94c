//! Turns the pieces that symbols own into spans, gaps and hidden rows.

use symarc_model::AddressRange;

use super::answers::{Answers, HiddenLine};
use crate::index::part::Part;
use crate::index::records::{HiddenRow, Span};

/// Hidden rows that start together, and cover all spans from `first_span` on so far.
struct OpenLines<'a> {
    lines: &'a [HiddenLine],
    end: u64,
    first_span: usize,
}

/// Adds the answers within `piece`, which lies past all earlier pieces.
pub(super) fn add_piece(piece: AddressRange, answers: &Answers, part: &mut Part) {
    if let Some(end) = part.end.replace(piece.high).filter(|&end| end != piece.low) {
        part.spans.push(Span::gap(end));
    }

    // The step that holds at the start of the piece may have been taken before it.
    let taken = answers.steps.partition_point(|step| step.address <= piece.low);
    let steps = &answers.steps[taken.saturating_sub(1)..];
    let passed = answers.hidden.partition_point(|line| line.address.low < piece.low);
    let mut hidden = &answers.hidden[passed..];
    let mut open: Option<OpenLines<'_>> = None;
    let mut previous = None;
    for step in steps.iter().take_while(|step| step.address < piece.high) {
        let start = step.address.max(piece.low);
        let starting = take_lines_at(&mut hidden, start);
        let ended = open.take_if(|open| !starting.is_empty() || open.end <= start);
        // A hidden row takes its addresses from its spans, so no span may cross its ends.
        let is_hidden_edge = !starting.is_empty() || ended.is_some();
        if let Some(ended) = ended {
            ended.close(part);
        }
        if let Some(first) = starting.first() {
            let first_span = part.spans.len();
            open = Some(OpenLines { lines: starting, end: first.address.high, first_span });
        }
        if is_hidden_edge || previous != Some(step.position) {
            part.spans.push(Span { start, position: Some(step.position) });
        }
        previous = Some(step.position);
    }
    if let Some(open) = open {
        open.close(part);
    }
}

impl OpenLines<'_> {
    /// Adds these hidden rows, which end with the latest span.
    fn close(self, part: &mut Part) {
        let first_span = self.first_span as u32;
        let more_spans = (part.spans.len() - 1 - self.first_span) as u32;
        for hidden in self.lines {
            part.hidden_rows.push(HiddenRow { line: hidden.line, first_span, more_spans });
        }
    }
}

/// Moves `hidden` past `address`, and returns the lines that start just there.
fn take_lines_at<'a>(hidden: &mut &'a [HiddenLine], address: u64) -> &'a [HiddenLine] {
    let earlier = hidden.iter().take_while(|line| line.address.low < address).count();
    let rest = &hidden[earlier..];
    let count = rest.iter().take_while(|line| line.address.low == address).count();
    *hidden = &rest[count..];
    &rest[..count]
}
