//! A document as a tree of typed values.
//!
//! A **route** leads from the root to a node, by the position of the child to take at each level.
//! A **path** says the same to a person: `symbols[3].line`.

use crate::Feature;
use crate::classes::{Class, Field, Presence, RANGE, Type};
use crate::forms::Form;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Node {
    /// The field that it fills; none for the root and for the items of a list.
    pub(crate) key: Option<&'static str>,
    pub(crate) holds: Type,
    /// It is always a valid one. A defect only shows when the node is written.
    pub(crate) value: Value,
    pub(crate) defect: Option<Defect>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Value {
    Integer(i128),
    Double(f64),
    Text(Vec<u8>),
    /// The items of a list, or the members of an object.
    Children(Vec<Node>),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Defect {
    pub(crate) feature: Feature,
    /// It picks among the forms that the defect can take. The simplest is 0.
    pub(crate) form: usize,
}

impl Defect {
    pub(crate) fn pick<T: Clone>(self, forms: &[T]) -> T {
        forms[self.form % forms.len()].clone()
    }

    /// `None` if there are no forms, as when they are those of another kind of defect.
    pub(crate) fn pick_any<T: Clone>(self, forms: &[T]) -> Option<T> {
        (!forms.is_empty()).then(|| self.pick(forms))
    }

    /// Its form, if it is the defect whose forms `F` names.
    pub(crate) fn form<F: Form>(self) -> Option<F> {
        (self.feature == F::FEATURE).then(|| self.pick(F::ALL))
    }
}

impl Node {
    pub(crate) fn new(key: Option<&'static str>, holds: Type, value: Value) -> Self {
        Self { key, holds, value, defect: None }
    }

    /// The member that a missing key of class version 1 stands for.
    pub(crate) fn default_of(field: &Field) -> Self {
        let value = match field.holds {
            Type::Integer { .. } => Value::Integer(0),
            Type::Numbered { default, .. } => Value::Integer(default.into()),
            Type::Double => Value::Double(0.0),
            Type::Text | Type::Id => Value::Text(Vec::new()),
            Type::List(_) => Value::Children(Vec::new()),
            // As in the C++, where the first address that is added to it becomes both ends.
            Type::Object(class) if *class == RANGE => Value::range(u64::MAX, 0),
            Type::Object(class) => {
                let fields = class.fields.iter().filter(|field| !field.is_optional);
                Value::Children(fields.map(Self::default_of).collect())
            }
        };
        Self::new(Some(field.key), field.holds, value)
    }

    /// Whether it is, or holds only, what a missing `field` stands for.
    pub(crate) fn is_default_of(&self, field: &Field) -> bool {
        match self.class() {
            _ if field.is_optional => false,
            Some(class) if *class != RANGE => class.fields.iter().all(|field| {
                self.member(field.key).is_none_or(|member| member.is_default_of(field))
            }),
            _ => *self == Self::default_of(field),
        }
    }

    pub(crate) fn class(&self) -> Option<&'static Class> {
        if let Type::Object(class) = self.holds { Some(class) } else { None }
    }

    pub(crate) fn children(&self) -> &[Node] {
        if let Value::Children(children) = &self.value { children } else { &[] }
    }

    pub(crate) fn children_mut(&mut self) -> &mut [Node] {
        if let Value::Children(children) = &mut self.value { children } else { &mut [] }
    }

    pub(crate) fn member(&self, key: &str) -> Option<&Node> {
        self.children().iter().find(|child| child.key == Some(key))
    }

    /// Its number, or 0 if it has none.
    pub(crate) fn integer(&self) -> i128 {
        if let Value::Integer(number) = self.value { number } else { 0 }
    }

    /// Its string, or the empty one if it has none.
    pub(crate) fn text(&self) -> &[u8] {
        if let Value::Text(text) = &self.value { text } else { &[] }
    }

    /// The `low` and `high` of a range.
    pub(crate) fn ends(&self) -> Option<(i128, i128)> {
        match self.children() {
            [low, high, ..] if self.class() == Some(&RANGE) => {
                Some((low.integer(), high.integer()))
            }
            _ => None,
        }
    }

    /// The field of this object that `member` fills.
    pub(crate) fn field_of(&self, member: &Node) -> Option<&'static Field> {
        self.class()?.field(member.key?)
    }

    /// The keys of version 1 that this object has.
    pub(crate) fn added_keys(&self) -> impl Iterator<Item = &'static str> {
        let fields = self.class().into_iter().flat_map(Class::added_fields);
        fields.map(|field| field.key).filter(|key| self.member(key).is_some())
    }

    pub(crate) fn has_version_1_keys(&self) -> bool {
        self.added_keys().next().is_some()
    }

    pub(crate) fn drop_version_1_keys(&mut self) {
        self.drop_members(|field| field.presence == Presence::Version1);
    }

    pub(crate) fn drop_members(&mut self, is_dropped: impl Fn(&Field) -> bool) {
        if let (Some(class), Value::Children(members)) = (self.class(), &mut self.value) {
            members.retain(|member| {
                !member.key.and_then(|key| class.field(key)).is_some_and(&is_dropped)
            });
        }
    }

    pub(crate) fn has(&self, defect: Feature) -> bool {
        self.defect.is_some_and(|own| own.feature == defect)
    }

    /// Calls `visit` for this node and all below it, parents first, with the route to each.
    pub(crate) fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Node, &[usize])) {
        self.walk_from(&mut Vec::new(), visit);
    }

    fn walk_from<'a>(&'a self, route: &mut Vec<usize>, visit: &mut impl FnMut(&'a Node, &[usize])) {
        visit(self, route);
        for (position, child) in self.children().iter().enumerate() {
            route.push(position);
            child.walk_from(route, visit);
            route.pop();
        }
    }

    /// Lets `edit` change this node, and then all that is below it.
    pub(crate) fn edit_all(&mut self, edit: &mut impl FnMut(&mut Node)) {
        edit(self);
        for child in self.children_mut() {
            child.edit_all(edit);
        }
    }

    pub(crate) fn routes_where(
        &self,
        mut is_wanted: impl FnMut(&Node, &[usize]) -> bool,
    ) -> Vec<Vec<usize>> {
        let mut routes = Vec::new();
        self.walk(&mut |node, route| {
            if is_wanted(node, route) {
                routes.push(route.to_vec());
            }
        });
        routes
    }

    pub(crate) fn at(&self, route: &[usize]) -> &Node {
        route.iter().fold(self, |node, &position| &node.children()[position])
    }

    pub(crate) fn at_mut(&mut self, route: &[usize]) -> &mut Node {
        route.iter().fold(self, |node, &position| &mut node.children_mut()[position])
    }

    pub(crate) fn path(&self, route: &[usize]) -> String {
        let mut path = String::new();
        let mut node = self;
        for &position in route {
            node = &node.children()[position];
            match node.key {
                Some(key) if path.is_empty() => path += key,
                Some(key) => path += &format!(".{key}"),
                None => path += &format!("[{position}]"),
            }
        }
        path
    }
}

impl Value {
    /// The least remarkable value of a type. Those of different `ordinal`s differ; the usual one is 1.
    pub(crate) fn plain(holds: Type, ordinal: u32) -> Self {
        let number = i128::from(ordinal);
        match holds {
            Type::Integer { most, .. } => Self::Integer(number % most),
            Type::Numbered { most, .. } => Self::Integer(number.min(most.into())),
            Type::Double => Self::Double(0.5),
            // A single letter would be a mangled name.
            Type::Text => "text".into(),
            Type::Id => "ab".into(),
            Type::List(_) => Self::Children(Vec::new()),
            Type::Object(class) if *class == RANGE => Self::range(number, number + 1),
            Type::Object(class) => {
                let required = class.fields.iter().filter(|f| f.presence == Presence::Required);
                Self::object(class, required.map(|field| Self::plain(field.holds, ordinal)))
            }
        }
    }

    /// An object whose fields have these values, in order. Those of version 1 may be left off.
    pub(crate) fn object(class: &Class, values: impl IntoIterator<Item = Value>) -> Self {
        let members = class
            .stored_fields()
            .zip(values)
            .map(|(field, value)| Node::new(Some(field.key), field.holds, value));
        Self::Children(members.collect())
    }

    pub(crate) fn list(holds: Type, values: impl IntoIterator<Item = Value>) -> Self {
        Self::Children(values.into_iter().map(|value| Node::new(None, holds, value)).collect())
    }

    pub(crate) fn range(low: impl Into<i128>, high: impl Into<i128>) -> Self {
        Self::object(&RANGE, [Self::Integer(low.into()), Self::Integer(high.into())])
    }
}

impl From<u64> for Value {
    fn from(number: u64) -> Self {
        Self::Integer(number.into())
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::Text(text.into())
    }
}
