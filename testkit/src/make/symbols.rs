//! Realistic symbols and tables: rows tile their symbol, and each inlined call lies in its caller.

use std::ops::Range;

use crate::classes::{BINARY, CALL, Class, INLINE, ROW, SECTION, SYMBOL, TABLE, Type, U64};
use crate::dice::Dice;
use crate::names::{BINARIES, FILES, FUNCTIONS};
use crate::node::Value;

/// The addresses of the `.text` section, which holds every symbol.
const TEXT: Range<u64> = 0x1000..0x9000;

/// What the symbols of one document have in common.
#[derive(Clone, Copy)]
pub(super) struct Module {
    pub(super) load_address: u64,
    /// Whether they have the keys of class version 1, as those of `symarc extract` do.
    pub(super) is_version_1: bool,
}

/// A function, before it takes the shape of a symbol or of a sampled frame.
pub(super) struct Function {
    pub(super) address: Range<u64>,
    pub(super) name: &'static str,
    pub(super) file: &'static str,
    pub(super) line: u64,
}

pub(super) fn objects(class: &'static Class, values: Vec<Value>) -> Value {
    Value::list(Type::Object(class), values)
}

fn range(addresses: &Range<u64>) -> Value {
    Value::range(addresses.start, addresses.end)
}

pub(super) fn table(dice: &mut Dice<'_>) -> Value {
    let module = Module { load_address: 0, is_version_1: dice.one_in(3) };
    let mut symbols = Vec::new();
    let mut free = TEXT.start;
    for _ in 0..dice.between(1, 4) {
        let function = Function::draw(free, dice);
        free = function.address.end.next_multiple_of(16);
        symbols.push(function.symbol(module, dice));
    }
    let mut values = vec![objects(&SYMBOL, symbols)];
    if module.is_version_1 {
        let build_id = format!("{:016x}", dice.below(u64::MAX));
        let binary = [dice.pick(BINARIES), &build_id, dice.pick(&["x86_64", "aarch64"])];
        let unattached = Function::draw(free, dice).row(free..free + 4, module, dice);
        values.extend([
            Value::object(&BINARY, binary.map(Value::from)),
            1.into(),
            objects(&ROW, vec![unattached]),
        ]);
    }
    Value::object(&TABLE, values)
}

impl Function {
    /// A function that starts at `free` or a little later.
    pub(super) fn draw(free: u64, dice: &mut Dice<'_>) -> Self {
        let start = free.max(TEXT.start) + 16 * dice.below(64);
        Self {
            address: start..start + dice.between(32, 900),
            name: dice.pick(FUNCTIONS).0,
            file: dice.pick(FILES),
            line: dice.between(1, 1200),
        }
    }

    pub(super) fn symbol(&self, module: Module, dice: &mut Dice<'_>) -> Value {
        let mut values = vec![
            range(&self.address),
            module.load_address.into(),
            self.line.into(),
            self.name.into(),
            self.file.into(),
            self.inlines(module, dice),
            self.rows(module, dice),
        ];
        if module.is_version_1 {
            let (binding, visibility) = (dice.below(3), dice.pick(&[0, 0, 2, 3]));
            values.extend([
                self.name.into(),
                binding.into(),
                visibility.into(),
                0.into(),
                Value::object(&SECTION, [".text".into(), range(&TEXT)]),
                Value::list(U64, dice.one_in(2).then(|| Value::from(self.address.start + 4))),
            ]);
        }
        Value::object(&SYMBOL, values)
    }

    /// A chain of functions, each inlined into the one before.
    pub(super) fn inlines(&self, module: Module, dice: &mut Dice<'_>) -> Value {
        let mut inlines = Vec::new();
        let (mut address, mut caller_file) = (self.address.clone(), self.file);
        for depth in 0..dice.below(4) {
            let callee = Function::draw(0, dice);
            let mut values = vec![callee.name.into(), callee.file.into(), callee.line.into()];
            if module.is_version_1 {
                address = address.start + dice.below(4)..address.end - dice.below(4);
                let (line, column) = (dice.between(1, 1200), dice.between(1, 80));
                let call =
                    [range(&address), depth.into(), caller_file.into(), line.into(), column.into()];
                values.push(objects(&CALL, vec![Value::object(&CALL, call)]));
            }
            caller_file = callee.file;
            inlines.push(Value::object(&INLINE, values));
        }
        objects(&INLINE, inlines)
    }

    pub(super) fn rows(&self, module: Module, dice: &mut Dice<'_>) -> Value {
        let count = dice.below(5);
        let size = self.address.end - self.address.start;
        let boundary = |row: u64| self.address.start + size * row / count;
        let rows = (0..count).map(|row| self.row(boundary(row)..boundary(row + 1), module, dice));
        objects(&ROW, rows.collect())
    }

    fn row(&self, address: Range<u64>, module: Module, dice: &mut Dice<'_>) -> Value {
        let file = if dice.one_in(4) { dice.pick(FILES) } else { self.file };
        let mut values = vec![
            file.into(),
            (self.line + dice.below(30)).into(),
            dice.below(80).into(),
            range(&address),
            dice.pick(&[0, 0, 1, 3]).into(),
        ];
        if module.is_version_1 {
            // A statement, perhaps the one that ends the prologue or starts the epilogue.
            values.extend([dice.pick(&[1, 1, 9, 17]), 0, 0].map(Value::from));
        }
        Value::object(&ROW, values)
    }
}
