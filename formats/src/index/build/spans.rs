//! Turns the pieces that symbols own into spans, gaps and hidden rows.

use symarc_model::AddressRange;

use super::answers::{Answers, HiddenLine};
use crate::index::records::{HiddenRow, Span};
use crate::index::v2::Writer;

/// Adds one piece after another.
#[derive(Default)]
pub(super) struct Spans {
    /// Where the last piece ended.
    end: Option<u64>,
}

/// Hidden rows that start together, and cover all spans from `first_span` on so far.
struct OpenLines<'a> {
    lines: &'a [HiddenLine],
    end: u64,
    first_span: usize,
}

impl Spans {
    /// Adds the answers within `piece`, which lies past all earlier pieces.
    pub(super) fn add_piece(
        &mut self,
        piece: AddressRange,
        answers: &Answers,
        writer: &mut Writer,
    ) {
        if self.end != Some(piece.low) {
            self.add_gap(writer);
        }
        self.end = Some(piece.high);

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
                ended.close(writer);
            }
            if let Some(first) = starting.first() {
                let first_span = writer.span_count();
                open = Some(OpenLines { lines: starting, end: first.address.high, first_span });
            }
            if is_hidden_edge || previous != Some(step.position) {
                writer.add_span(Span { start, position: Some(step.position) });
            }
            previous = Some(step.position);
        }
        if let Some(open) = open {
            open.close(writer);
        }
    }

    /// Ends the last piece, if there is one.
    pub(super) fn add_gap(&mut self, writer: &mut Writer) {
        if let Some(end) = self.end.take() {
            writer.add_span(Span::gap(end));
        }
    }
}

impl OpenLines<'_> {
    /// Adds these hidden rows, which end with the latest span.
    fn close(self, writer: &mut Writer) {
        let first_span = self.first_span as u32;
        let more_spans = (writer.span_count() - 1 - self.first_span) as u32;
        for hidden in self.lines {
            writer.add_hidden_row(HiddenRow { line: hidden.line, first_span, more_spans });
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
