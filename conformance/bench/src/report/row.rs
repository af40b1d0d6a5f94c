//! One piece of work with its figures.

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
