//! The calls that were inlined into a function.
//!
//! A node of the tree names the function that is called, and an instruction that stands for the call.
//! The function's tables give the rest: at that instruction, the file and the line are those of the
//! call, and the position in the tree is that of the caller. A caller comes before its callees.
//!
//! The compiler gives no such instruction to the calls that are left of a package's static initializers.
//! Their offsets stay 0, so where they are called from is not known.

use bytes::Bytes;

use super::image::{Image, u32_at};
use super::module_data::{Layout, ModuleData};
use super::pc_values::PcValues;
use super::pclntab::{Pclntab, Record};
use crate::error::{Result, damaged};
use crate::limit::Limit;

/// A wrong address of `go:func.*` cannot give sound trees for so many functions.
const TREES_TO_CHECK: usize = 16;

/// What the runtime calls an `inlinedCall`.
pub(super) struct Node<'a> {
    pub(super) name: &'a [u8],
    /// The line of the called function's `func`, or 0.
    pub(super) start_line: u32,
    /// The offset in the function of the instruction that stands for the call, if one does.
    pub(super) call_offset: Option<u32>,
    /// The position of the caller, unless that is the function itself or is not known.
    pub(super) caller: Option<usize>,
}

/// One function's nodes, and which of them each of its bytes belongs to.
#[derive(Default)]
pub(super) struct InlineTree<'a> {
    pub(super) nodes: Vec<Node<'a>>,
    /// Each value is a position in `nodes`.
    pub(super) positions: PcValues,
}

/// The bytes of `go:func.*`: those of the first candidate that gives sound trees.
pub(super) fn find_trees(
    image: &Image<'_>,
    module: &ModuleData,
    pclntab: &Pclntab,
    records: &[Record],
    steps: &Limit,
) -> Result<Bytes> {
    let with_trees = records.iter().filter(|record| record.inline_tree.is_some());
    let samples = Vec::from_iter(with_trees.take(TREES_TO_CHECK));
    for &address in &module.go_func_candidates {
        let trees = image.bytes_from(address);
        // A run of zeros would pass as nodes that all have the first name and the first byte.
        let is_blank = |node: &Node<'_>| node.call_offset <= Some(0) && node.start_line == 0;
        let is_sound = |tree: InlineTree<'_>| !tree.nodes.iter().any(is_blank);
        let results = samples.iter().map(|record| InlineTree::read(pclntab, record, &trees, steps));
        if let Ok(read) = results.collect::<Result<Vec<_>>>()
            && (read.is_empty() || read.into_iter().any(is_sound))
        {
            return Ok(trees);
        }
    }
    Err(damaged("its inlined calls are not where any known release of Go keeps them"))
}

impl<'a> InlineTree<'a> {
    pub(super) fn read(
        pclntab: &'a Pclntab,
        record: &Record,
        trees: &[u8],
        steps: &Limit,
    ) -> Result<Self> {
        /// Reading this many bytes of a name counts as one step.
        const BYTES_PER_STEP: usize = 64;

        let Some(offset) = record.inline_tree else { return Ok(Self::default()) };
        let bytes = trees.get(offset as usize..).unwrap_or_default();
        let positions = pclntab.values(record.inline_positions, steps)?;
        // A tree does not store its size, but its last node has an instruction.
        let count = positions.max().map_or(0, |last| last as usize + 1);
        let bad_node = || damaged(format_args!("an inlined call at {:#x}", record.address.low));

        let (mut nodes, mut zero_means_none) = (Vec::new(), false);
        for position in 0..count {
            let [name, call_offset, start_line] =
                fields_of(pclntab, bytes, position).ok_or_else(bad_node)?;
            let name = pclntab.name(name)?;
            let caller = positions.at(call_offset).map(|caller| caller as usize);
            let lies_in_a_callee = caller >= Some(position);
            if Some(call_offset) >= positions.size() || (lies_in_a_callee && call_offset > 0) {
                return Err(bad_node());
            }
            zero_means_none |= lies_in_a_callee;
            steps.spend(1 + name.len() / BYTES_PER_STEP)?;
            nodes.push(Node { name, start_line, call_offset: Some(call_offset), caller });
        }
        for node in nodes.iter_mut().filter(|node| zero_means_none && node.call_offset == Some(0)) {
            (node.call_offset, node.caller) = (None, None);
        }
        Ok(Self { nodes, positions })
    }
}

/// The offset of a node's name, the offset of its call, and its start line.
fn fields_of(pclntab: &Pclntab, tree: &[u8], position: usize) -> Option<[u32; 3]> {
    let field =
        |node_size: usize, field: usize| u32_at(pclntab.endian, tree, position * node_size + field);
    match pclntab.layout {
        Layout::Go118 => Some([field(5, 3)?, field(5, 4)?, 0]),
        Layout::Go120 => Some([field(4, 1)?, field(4, 2)?, field(4, 3)?]),
    }
}
