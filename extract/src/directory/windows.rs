//! Joins cells into windows. Where they are cut changes what a first answer costs, and no answer.

use super::cells::cells;
use crate::intervals::Intervals;
use crate::symbols::Symbol;

/// A window ends once it has this weight.
const FULL: u64 = 16 << 10;
/// A cell weighs as much as its code has bytes, and this much for each symbol.
const WEIGHT_OF_A_SYMBOL: u64 = 64;

pub(super) struct Window {
    pub(super) start: u64,
    /// A position in the list of symbols.
    pub(super) first_symbol: usize,
    pub(super) weight: u64,
}

/// What must be read for a cell. A window's cells all need the same.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Need {
    /// That unit, as a rule. Its later copies are seldom read.
    Unit(Option<u32>),
    /// Many units, perhaps, which only a lookup in this very cell should pay for.
    Folded {
        start: u64,
    },
    Variables,
}

/// `reach` has the units' code. `may_be_folded` says whether any has discarded code of some size.
pub(super) fn cut(
    symbols: &[Symbol],
    reach: &Intervals,
    may_be_folded: impl Fn(u64) -> bool,
) -> Vec<Window> {
    let mut windows: Vec<Window> = Vec::new();
    let mut reach = reach.iter().peekable();
    let (mut first_symbol, mut unit, mut last_need) = (0, None, None);
    for cell in cells(symbols, 0..u64::MAX) {
        let starting =
            std::iter::from_fn(|| reach.next_if(|(range, _)| range.low < cell.address.high));
        unit = starting.map(|(_, unit)| unit).min().or(unit);
        let need = if cell.has_variable() {
            Need::Variables
        } else if cell.aliased_sizes().any(&may_be_folded) {
            Need::Folded { start: cell.address.low }
        } else {
            Need::Unit(unit)
        };

        let code = if need == Need::Variables { 0 } else { cell.address.high - cell.address.low };
        let weight = code.min(1 << 20) + WEIGHT_OF_A_SYMBOL * cell.symbols.len() as u64;
        match windows.last_mut() {
            Some(window) if last_need == Some(need) && window.weight < FULL => {
                window.weight += weight
            }
            _ => windows.push(Window { start: cell.address.low, first_symbol, weight }),
        }
        first_symbol += cell.symbols.len();
        last_need = Some(need);
    }
    windows.shrink_to_fit();
    windows
}
