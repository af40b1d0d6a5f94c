//! Reads the names and the paths that one join needs, each once.

use foldhash::HashMap;
use symarc_model::Convention;
use symarc_model::stream::{Function, Place, StringId, Strings};

use crate::directory::Directory;
use crate::dwarf::{Dwarf, Limits, Name, Origin, Spelling, Unit};
use crate::files::Files;
use crate::options::Options;
use crate::paths::{as_bytes, as_path};
use crate::symbols::Symbol;

/// All that a join reads from, apart from the units.
#[derive(Clone, Copy)]
pub(crate) struct Inputs<'a> {
    pub(crate) directory: &'a Directory,
    pub(crate) dwarf: &'a Dwarf,
    pub(crate) options: &'a Options,
    pub(crate) files: &'a dyn Files,
    pub(crate) limits: &'a Limits,
}

/// Past a limit each new text is empty, and the join then fails.
pub(crate) struct Texts<'a> {
    pub(super) inputs: Inputs<'a>,
    pub(super) strings: Strings,
    symbol_texts: HashMap<u32, StringId>,
    names: HashMap<Name, StringId>,
    /// By a unit's id and a file's number.
    paths: HashMap<(u64, u32, Spelling), StringId>,
    /// From a path as DWARF has it to the path that we give, which may take the disk to work out.
    final_paths: HashMap<StringId, StringId>,
}

impl<'a> Texts<'a> {
    pub(crate) fn new(inputs: Inputs<'a>) -> Self {
        let (strings, symbol_texts, names, paths, final_paths) = Default::default();
        Self { inputs, strings, symbol_texts, names, paths, final_paths }
    }

    /// The symbol as a function that knows nothing of DWARF yet.
    pub(super) fn function(&mut self, symbol: &Symbol) -> Function {
        let mut function = Function::new(self.symbol_text(symbol.name), symbol.address);
        function.start.file = self.symbol_text(symbol.source_file);
        (function.kind, function.binding, function.visibility) =
            (symbol.kind, symbol.binding, symbol.visibility);
        self.set_section(&mut function, symbol.section);
        function
    }

    pub(super) fn set_section(&mut self, function: &mut Function, position: u32) {
        if let Some(section) = self.inputs.directory.symbols.sections.get(position as usize) {
            (function.section_name, function.section_address) =
                (self.symbol_text(section.name), section.address);
        }
    }

    fn symbol_text(&mut self, offset: u32) -> StringId {
        let Inputs { directory, limits, .. } = self.inputs;
        *self.symbol_texts.entry(offset).or_insert_with(|| {
            let text = limits.symbol_names.admit(|| directory.symbols.text(offset));
            self.strings.intern(text.unwrap_or_default())
        })
    }

    /// Where a function or a variable is declared.
    pub(super) fn start(&mut self, unit: &Unit, origin: Origin) -> Place {
        Place::on_line(self.path(unit, origin.file), origin.line)
    }

    /// Its linkage name, unless the options ask for short names.
    pub(super) fn shown_name(&mut self, unit: &Unit, origin: Origin) -> StringId {
        self.name(unit, unit.short_names.get(&origin.name).copied().unwrap_or(origin.name))
    }

    pub(super) fn name(&mut self, unit: &Unit, name: Name) -> StringId {
        let Inputs { dwarf, limits, .. } = self.inputs;
        let mut read = || {
            limits
                .bytes_kept
                .admit(|| unit.text(dwarf, name))
                .map_or(StringId::EMPTY, |text| self.strings.intern(&text))
        };
        if name.is_shared() { *self.names.entry(name).or_insert_with(read) } else { read() }
    }

    #[inline]
    pub(super) fn path(&mut self, unit: &Unit, number: u32) -> StringId {
        self.path_spelled(unit, number, Spelling::of(self.inputs.options))
    }

    #[inline]
    pub(super) fn path_spelled(
        &mut self,
        unit: &Unit,
        number: u32,
        spelling: Spelling,
    ) -> StringId {
        match self.paths.get(&(unit.id, number, spelling)) {
            Some(&known) => known,
            None => self.read_path(unit, number, spelling),
        }
    }

    #[cold]
    fn read_path(&mut self, unit: &Unit, number: u32, spelling: Spelling) -> StringId {
        let Inputs { dwarf, options, files, limits, .. } = self.inputs;
        let path =
            limits.bytes_kept.admit(|| unit.path(dwarf, number, spelling)).unwrap_or_default();
        let mut id = self.strings.intern(&path);
        // The C++ resolves the links in the path of a source file that exists.
        let resolves_links = options.convention == Convention::Rocprof;
        if !path.is_empty() && (resolves_links || options.has_remaps()) {
            id = *self.final_paths.entry(id).or_insert_with(|| {
                let path = options.remapped(&path).unwrap_or(path);
                let real = resolves_links.then(|| files.real_path(&as_path(&path))).flatten();
                self.strings.intern(real.as_deref().map_or(&path, as_bytes))
            });
        }
        self.paths.insert((unit.id, number, spelling), id);
        id
    }
}
