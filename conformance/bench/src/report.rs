use std::fmt::{self, Display};

#[derive(Clone, Copy)]
pub enum Unit {
    Seconds,
    Bytes,
}

impl Unit {
    pub fn show(self, value: f64) -> String {
        let scales: &[(f64, &str)] = match self {
            Self::Seconds => &[(1.0, "s"), (1e-3, "ms"), (1e-6, "µs"), (1e-9, "ns")],
            Self::Bytes => &[(1e6, "MB"), (1e3, "kB"), (1.0, "B")],
        };
        let (scale, name) = scales.iter().find(|(scale, _)| value >= *scale).unwrap_or(&scales[0]);
        let scaled = value / scale;
        format!("{scaled:.*} {name}", usize::from(scaled < 100.0) + usize::from(scaled < 10.0))
    }
}

struct Row {
    work: String,
    unit: Unit,
    ours: f64,
    peers: Vec<(&'static str, f64)>,
    target: Option<f64>,
}

impl Row {
    /// The best peer's figure over ours, so that more is better.
    fn ratio(&self) -> f64 {
        self.peers.iter().map(|&(_, figure)| figure).fold(f64::INFINITY, f64::min) / self.ours
    }

    fn falls_short(&self) -> bool {
        self.target.is_some_and(|target| self.ratio() < target)
    }
}

#[derive(Default)]
pub struct Report {
    rows: Vec<Row>,
    notes: Vec<String>,
}

impl Report {
    pub fn add(
        &mut self,
        work: impl Display,
        unit: Unit,
        ours: f64,
        peers: &[(&'static str, f64)],
        target: Option<f64>,
    ) {
        self.rows.push(Row { work: work.to_string(), unit, ours, peers: peers.to_vec(), target });
    }

    pub fn note(&mut self, note: String) {
        self.notes.push(note);
    }

    /// A bar for each row that has a target, on a logarithmic scale.
    pub fn chart(&self) -> String {
        const ONE_AT: f64 = 430.0;
        let x = |ratio: f64| ONE_AT + ratio.log2() * 55.0;
        let rows: Vec<_> = self.rows.iter().filter_map(|row| Some((row, row.target?))).collect();
        let height = rows.len() * 24 + 64;
        let mut shapes = vec![
            format!(r#"<rect width="840" height="{height}" fill="white"/>"#),
            r#"<text x="12" y="22" font-weight="bold">The best peer's figure over symarc's: more is better. A tick marks the target.</text>"#.to_owned(),
        ];
        for ratio in [1.0, 2.0, 4.0, 8.0, 16.0, 32.0, 64.0] {
            let (x, bottom) = (x(ratio), height - 24);
            shapes.push(format!(r#"<path d="M{x} 34V{bottom}" stroke="gainsboro"/>"#));
            shapes.push(format!(
                r#"<text x="{x}" y="{}" text-anchor="middle">{ratio}×</text>"#,
                height - 8
            ));
        }
        for (place, (row, target)) in rows.into_iter().enumerate() {
            let (top, ratio) = (place * 24 + 40, row.ratio());
            let (middle, baseline, end, tick) = (top + 8, top + 12, x(ratio), x(target));
            let colour = if row.falls_short() { "darkorange" } else { "steelblue" };
            let label_at = end.max(tick).max(ONE_AT) + 6.0;
            shapes.extend([
                format!(r#"<text x="12" y="{baseline}">{}</text>"#, row.work.replace('`', "")),
                format!(
                    r#"<path d="M{ONE_AT} {middle}H{end:.1}" stroke="{colour}" stroke-width="14"/>"#
                ),
                format!(r#"<path d="M{tick:.1} {}v20" stroke="black" stroke-width="2"/>"#, top - 2),
                format!(r#"<text x="{label_at:.1}" y="{baseline}">{ratio:.1}×</text>"#),
            ]);
        }
        let style = r#"xmlns="http://www.w3.org/2000/svg" font-family="sans-serif" font-size="13""#;
        format!("<svg {style} width=\"840\" height=\"{height}\">\n{}\n</svg>\n", shapes.join("\n"))
    }
}

impl Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "| work | symarc | peers | ratio | target |\n|---|---|---|---|---|")?;
        for row @ Row { work, unit, ours, peers, target } in &self.rows {
            let peers: Vec<_> = peers
                .iter()
                .map(|&(name, figure)| format!("{name} {}", unit.show(figure)))
                .collect();
            let target = target.map(|target| format!("{target}×")).unwrap_or_default();
            let missed = if row.falls_short() { " **missed**" } else { "" };
            let (ours, peers, ratio) = (unit.show(*ours), peers.join(", "), row.ratio());
            writeln!(f, "| {work} | {ours} | {peers} | {ratio:.2}× | {target}{missed} |")?;
        }
        writeln!(f)?;
        self.notes.iter().try_for_each(|note| writeln!(f, "- {note}"))
    }
}
