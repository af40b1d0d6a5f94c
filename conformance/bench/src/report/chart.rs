//! Draws a bar for each row, from 1× to its ratio, on a logarithmic scale. A bar that points left
//! is a loss to a peer. Lengths are in pixels.

use super::Row;

const WIDTH: usize = 1000;
/// The bars lie between these two. The rows' names are to the left, and room for a ratio is kept
/// to the right.
const PLOT_LEFT: f64 = 490.0;
const PLOT_RIGHT: f64 = 940.0;
const HEADING_HEIGHT: usize = 56;
const ROW_HEIGHT: usize = 24;
const AXIS_HEIGHT: usize = 24;

const HEADING: &str = "The best peer's figure over symarc's: more is better.";
const LEGEND: &str = "An orange bar, to the left of 1×, is a loss.";

/// The powers of two at the two ends of the axis.
struct Scale {
    lowest: i32,
    highest: i32,
}

impl Scale {
    /// The shortest scale that has every bar.
    fn of(rows: &[Row]) -> Self {
        let mut scale = Self { lowest: 0, highest: 1 };
        for row in rows {
            // A CPU time can be too short to measure, which makes the ratio 0 or infinite.
            let power = row.ratio().log2().clamp(-12.0, 12.0);
            scale.lowest = scale.lowest.min(power.floor() as i32);
            scale.highest = scale.highest.max(power.ceil() as i32);
        }
        scale
    }

    fn x(&self, ratio: f64) -> f64 {
        let share = (ratio.log2() - f64::from(self.lowest)) / f64::from(self.highest - self.lowest);
        PLOT_LEFT + share.clamp(0.0, 1.0) * (PLOT_RIGHT - PLOT_LEFT)
    }
}

pub fn draw(rows: &[Row]) -> String {
    let scale = Scale::of(rows);
    let bottom = HEADING_HEIGHT + rows.len() * ROW_HEIGHT;
    let size = format!(r#"width="{WIDTH}" height="{}""#, bottom + AXIS_HEIGHT);
    let font = r#"font-family="sans-serif" font-size="13""#;

    let mut lines = vec![
        format!(r#"<svg xmlns="http://www.w3.org/2000/svg" {font} {size}>"#),
        format!(r#"<rect {size} fill="white"/>"#),
        format!(r#"<text x="12" y="22" font-weight="bold">{HEADING}</text>"#),
        format!(r#"<text x="12" y="40">{LEGEND}</text>"#),
    ];
    for power in scale.lowest..=scale.highest {
        lines.extend(grid_line(&scale, power, bottom));
    }
    for (place, row) in rows.iter().enumerate() {
        lines.extend(bar(&scale, row, HEADING_HEIGHT + place * ROW_HEIGHT));
    }
    lines.push("</svg>\n".to_owned());
    lines.join("\n")
}

fn grid_line(scale: &Scale, power: i32, bottom: usize) -> [String; 2] {
    let x = scale.x(2_f64.powi(power));
    let times = 2_u32.pow(power.unsigned_abs());
    let label = if power < 0 { format!("1/{times}") } else { format!("{times}×") };
    let colour = if power == 0 { "gray" } else { "gainsboro" };
    let baseline = bottom + 16;
    [
        format!(r#"<path d="M{x:.1} {HEADING_HEIGHT}V{bottom}" stroke="{colour}"/>"#),
        format!(r#"<text x="{x:.1}" y="{baseline}" text-anchor="middle">{label}</text>"#),
    ]
}

fn bar(scale: &Scale, row: &Row, top: usize) -> [String; 3] {
    let ratio = row.ratio();
    let (start, end) = (scale.x(1.0), scale.x(ratio));
    let (middle, baseline) = (top + ROW_HEIGHT / 2, top + 16);
    let colour = if ratio >= 1.0 { "steelblue" } else { "darkorange" };
    let label_at = start.max(end) + 6.0;
    [
        format!(r#"<text x="12" y="{baseline}">{}</text>"#, row.work.replace('`', "")),
        format!(r#"<path d="M{start:.1} {middle}H{end:.1}" stroke="{colour}" stroke-width="14"/>"#),
        format!(r#"<text x="{label_at:.1}" y="{baseline}">{}</text>"#, row.show_ratio()),
    ]
}
