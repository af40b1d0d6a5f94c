//! A parsed name. Its nodes lie in one list, and a back-reference shares the node that it repeats.

/// A node's position in the list.
pub(super) type Id = usize;

/// The first node of every tree, which prints nothing.
pub(super) const NOTHING: Id = 0;

/// The code and the word of each `<CV-qualifier>`. A set of them has one bit for each.
pub(super) const QUALIFIERS: [(&str, &str); 3] =
    [("K", " const"), ("V", " volatile"), ("r", " restrict")];

pub(super) enum Node<'a> {
    Text(&'a [u8]),
    Number(usize),
    /// Fixed text around up to four nodes. Each `%` stands for the next node, and so does each `$`,
    /// but as an operand: in parentheses unless it is a plain name.
    Form(&'static str, [Id; 4]),
    /// Nodes with commas between them.
    List(Vec<Id>),
    /// Nodes with nothing between them.
    Sequence(Vec<Id>),

    /// A scope, and a name in it.
    Nested(Id, Id),
    /// A template, and its arguments.
    Instance(Id, Vec<Id>),
    /// A name, and the ABI tag or the module that follows it.
    Tagged(Id, Id),
    Module(Id),
    /// A conversion operator, by its type.
    Conversion(Id),
    /// The type of a lambda. Parameters in its signature are its own, not the function's.
    Closure {
        declarations: Vec<Id>,
        signature: Id,
        number: usize,
    },
    /// A lambda's template parameter: what stands before its name, and its name.
    Declaration(Id, Id),
    /// A function's name and signature. `instance` has the arguments that parameters stand for.
    Encoding {
        name: Id,
        instance: Option<Id>,
        signature: Signature,
        constraint: Option<Id>,
    },
    /// A requires-clause. Its parameters count from the outermost template, whose arguments a name
    /// need not have, so they are shown by their codes.
    Constraint(Id),

    /// `code` is as mangled, without its last `_`. `index` is `None` for a template in a template.
    Parameter {
        index: Option<usize>,
        code: &'a [u8],
    },
    Pack(Vec<Id>),
    Expansion(Id),
    /// `sizeof...`
    PackSize(Id),

    Pointer(Id),
    Reference {
        target: Id,
        is_rvalue: bool,
    },
    MemberPointer {
        class: Id,
        target: Id,
    },
    /// A type, and a set of [`QUALIFIERS`].
    Qualified(Id, u8),
    Array {
        size: Id,
        element: Id,
    },
    Function(Signature),
}

#[derive(Clone, Copy)]
pub(super) struct Signature {
    /// [`NOTHING`] where the return type is not shown.
    pub(super) result: Id,
    pub(super) parameters: Id,
    /// Such as ` const &`.
    pub(super) suffix: Id,
}
