//! One piece of work with its figures, and the target that it is held to.

#[derive(Clone, Copy)]
pub enum Unit {
    Seconds,
    Bytes,
}

impl Unit {
    /// The figure with a prefix that suits it, and three digits.
    pub fn show(self, figure: f64) -> String {
        let scales: &[(f64, &str)] = match self {
            Self::Seconds => &[(1.0, "s"), (1e-3, "ms"), (1e-6, "µs"), (1e-9, "ns")],
            Self::Bytes => &[(1e6, "MB"), (1e3, "kB"), (1.0, "B")],
        };
        let smallest = &scales[scales.len() - 1];
        let (scale, name) = scales.iter().find(|(scale, _)| figure >= *scale).unwrap_or(smallest);
        let scaled = figure / scale;
        let decimals = match scaled {
            ..10.0 => 2,
            ..100.0 => 1,
            _ => 0,
        };
        format!("{scaled:.decimals$} {name}")
    }
}

pub struct Peer {
    pub name: &'static str,
    pub figure: f64,
}

pub struct Row {
    /// What was measured, in Markdown.
    pub work: String,
    pub unit: Unit,
    pub ours: f64,
    pub peers: Vec<Peer>,
}

impl Row {
    pub fn seconds(work: impl Into<String>, ours: f64) -> Self {
        Self { work: work.into(), unit: Unit::Seconds, ours, peers: Vec::new() }
    }

    pub fn bytes(work: impl Into<String>, ours: f64) -> Self {
        Self { work: work.into(), unit: Unit::Bytes, ours, peers: Vec::new() }
    }

    pub fn peer(mut self, name: &'static str, figure: f64) -> Self {
        self.peers.push(Peer { name, figure });
        self
    }

    /// The best peer's figure over ours, so that more is better.
    pub fn ratio(&self) -> f64 {
        self.best_peer() / self.ours
    }

    /// The ratio, with enough decimals that a heavy loss does not show as zero.
    pub fn show_ratio(&self) -> String {
        let ratio = self.ratio();
        let decimals = if ratio < 0.1 { 3 } else { 2 };
        format!("{ratio:.decimals$}×")
    }

    fn best_peer(&self) -> f64 {
        self.peers.iter().map(|peer| peer.figure).fold(f64::INFINITY, f64::min)
    }
}

#[derive(Clone, Copy)]
pub enum Target {
    /// The row's ratio is at least this.
    Ratio(f64),
    /// Our figure is at most this many times the best peer's.
    AtMostTimesPeer(f64),
    /// Our figure is at most this, whatever the peers' are.
    AtMost(f64),
}

impl Target {
    /// The least ratio with which the row meets it.
    pub fn ratio(self, row: &Row) -> f64 {
        match self {
            Self::Ratio(ratio) => ratio,
            Self::AtMostTimesPeer(times) => 1.0 / times,
            Self::AtMost(figure) => row.best_peer() / figure,
        }
    }

    pub fn is_met_by(self, row: &Row) -> bool {
        row.ratio() >= self.ratio(row)
    }

    pub fn show(self, row: &Row) -> String {
        let ratio = self.ratio(row);
        match self {
            Self::Ratio(_) => format!("{ratio}×"),
            Self::AtMostTimesPeer(times) => format!("{ratio:.2}× ({times} times the peer's)"),
            Self::AtMost(figure) => format!("{ratio:.2}× ({})", row.unit.show(figure)),
        }
    }
}
