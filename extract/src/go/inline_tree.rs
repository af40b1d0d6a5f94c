//! The calls that were inlined into a function.
//!
//! A node of the tree names the function that is called, and an instruction that stands for the call.
//! The function's tables give the rest: at that instruction, the file and the line are those of the
//! call, and the position in the tree is that of the caller. A caller comes before its callees.

use super::image::u32_at;
use super::module_data::Layout;
use super::pc_values::PcValues;
use super::{GoFunction, GoFunctions};
use crate::error::{Result, damaged};

/// A wrong address of `go:func.*` cannot give sound trees for so many functions.
const TREES_TO_CHECK: usize = 16;

/// What the runtime calls an `inlinedCall`.
pub(super) struct Node<'a> {
    pub(super) name: &'a [u8],
    /// The line of the called function's `func`, or 0.
    pub(super) start_line: u32,
    /// The offset in the function of the instruction that stands for the call.
    pub(super) call_offset: u32,
    /// The position of the caller, unless that is the function itself.
    pub(super) caller: Option<usize>,
}

/// One function's nodes, and which of them each of its bytes belongs to.
#[derive(Default)]
pub(super) struct InlineTree<'a> {
    pub(super) nodes: Vec<Node<'a>>,
    /// Each value is a position in `nodes`.
    pub(super) positions: PcValues,
}

impl<'a> GoFunctions<'a> {
    /// The bytes of `go:func.*`: those of the first candidate that gives sound trees.
    pub(super) fn find_trees(&self) -> Result<&'a [u8]> {
        let with_trees = self.functions.iter().filter(|each| each.record.inline_tree.is_some());
        let samples = Vec::from_iter(with_trees.take(TREES_TO_CHECK));
        for &address in &self.module.go_func_candidates {
            let trees = self.image.bytes_from(address);
            // A run of zeros would pass as nodes that all have the first name and the first byte.
            let is_sound =
                |tree: InlineTree<'_>| tree.nodes.iter().all(|node| node.call_offset > 0);
            let results = samples.iter().map(|function| self.inline_tree(function, trees));
            if let Ok(read) = results.collect::<Result<Vec<_>>>()
                && (read.is_empty() || read.into_iter().any(is_sound))
            {
                return Ok(trees);
            }
        }
        Err(damaged("its inlined calls are not where any known release of Go keeps them"))
    }

    pub(super) fn inline_tree(
        &self,
        function: &GoFunction,
        trees: &[u8],
    ) -> Result<InlineTree<'a>> {
        let Some(offset) = function.record.inline_tree else { return Ok(InlineTree::default()) };
        let bytes = trees.get(offset as usize..).unwrap_or_default();
        let positions = self.pclntab.values(function.record.inline_positions, &self.steps)?;
        // A tree does not store its size, but every node has an instruction.
        let count = positions.max().map_or(0, |last| last as usize + 1);
        let bad_node = || damaged(format_args!("an inlined call at {:#x}", function.address.low));

        let mut nodes = Vec::new();
        for position in 0..count {
            let [name, call_offset, start_line] =
                self.fields_of(bytes, position).ok_or_else(bad_node)?;
            let name = self.pclntab.name(name)?;
            let caller = positions.at(call_offset).map(|caller| caller as usize);
            if Some(call_offset) >= positions.size() || caller >= Some(position) {
                return Err(bad_node());
            }
            self.steps.spend(1)?;
            self.name_bytes.spend(name.len())?;
            nodes.push(Node { name, start_line, call_offset, caller });
        }
        Ok(InlineTree { nodes, positions })
    }

    /// The offset of a node's name, the offset of its call, and its start line.
    fn fields_of(&self, tree: &[u8], position: usize) -> Option<[u32; 3]> {
        let field = |node_size: usize, field: usize| {
            u32_at(self.image.endian, tree, position * node_size + field)
        };
        match self.module.layout {
            Layout::Go118 => Some([field(5, 3)?, field(5, 4)?, 0]),
            Layout::Go120 => Some([field(4, 1)?, field(4, 2)?, field(4, 3)?]),
        }
    }
}
