//! Finds which of many ranges of addresses overlap another.

use symarc_model::AddressRange;

/// Ranges that may overlap, each with the number of what it belongs to.
///
/// The sorted list is also a binary tree, in which the middle of a stretch is the root of that
/// stretch. So a search passes over all that ends too early, however long some of the ranges are.
#[derive(Default)]
pub(crate) struct Intervals(Vec<Node>);

struct Node {
    address: AddressRange,
    number: u32,
    /// The highest end in the stretch that this is the middle of.
    reach: u64,
}

impl Intervals {
    /// Ranges that start together keep their order.
    pub(crate) fn new(ranges: impl IntoIterator<Item = (AddressRange, u32)>) -> Self {
        let nodes = ranges.into_iter().map(|(address, number)| Node { address, number, reach: 0 });
        let mut nodes = Vec::from_iter(nodes);
        nodes.sort_by_key(|node| node.address.low);
        set_reach(&mut nodes);
        Self(nodes)
    }

    /// Shows `visit` those that overlap `wanted`, in order of address.
    pub(crate) fn overlapping(
        &self,
        wanted: AddressRange,
        mut visit: impl FnMut(AddressRange, u32),
    ) {
        search(&self.0, wanted, &mut visit);
    }

    /// Those that start at `address`.
    pub(crate) fn starting_at(&self, address: u64) -> impl Iterator<Item = u32> + Clone {
        let from_there = &self.0[self.0.partition_point(|node| node.address.low < address)..];
        from_there
            .iter()
            .take_while(move |node| node.address.low == address)
            .map(|node| node.number)
    }

    /// All of them, in order of address.
    pub(crate) fn iter(&self) -> impl Iterator<Item = (AddressRange, u32)> {
        self.0.iter().map(|node| (node.address, node.number))
    }

    pub(crate) fn memory(&self) -> usize {
        self.0.capacity() * size_of::<Node>()
    }
}

fn set_reach(nodes: &mut [Node]) -> u64 {
    let (before, rest) = nodes.split_at_mut(nodes.len() / 2);
    let Some((middle, after)) = rest.split_first_mut() else { return 0 };
    middle.reach = middle.address.high.max(set_reach(before)).max(set_reach(after));
    middle.reach
}

fn search(nodes: &[Node], wanted: AddressRange, visit: &mut impl FnMut(AddressRange, u32)) {
    let (before, rest) = nodes.split_at(nodes.len() / 2);
    let Some((middle, after)) = rest.split_first() else { return };
    if middle.reach <= wanted.low {
        return;
    }
    search(before, wanted, visit);
    if middle.address.low < wanted.high {
        if middle.address.high > wanted.low {
            visit(middle.address, middle.number);
        }
        search(after, wanted, visit);
    }
}
