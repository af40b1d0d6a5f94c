//! What llvm-symbolizer would say to a request, whatever the style.

use symarc::{AddressRange, Error, Frame, NameCache, SymbolKind};

use super::flags::{Args, Functions, Style};
use super::readings::Readings;
use super::request::{Kind, Request, Subject};
use super::spelling::as_llvm_spells;
use crate::budgets::NAME_BUDGET;
use crate::drop_in::client::base_name;
use crate::drop_in::modules::Code;

pub(super) enum Answer<'a> {
    /// An address's frames, innermost first, or a frame for each symbol of a name.
    Code(Vec<Spelled<'a>>),
    Data(Variable<'a>),
    /// A function's local variables, of which we know none.
    Frame,
    /// The module cannot be read.
    Failed(&'a Error),
}

/// A frame as it is printed. The default is that of an address where nothing lies.
#[derive(Default)]
pub(super) struct Spelled<'a> {
    pub(super) function: Vec<u8>,
    /// Its own `function` is still mangled.
    pub(super) frame: Frame<'a>,
    pub(super) start_address: Option<u64>,
    /// Whether its place is that of earlier code, since it has line 0 itself.
    pub(super) is_approximate: bool,
}

#[derive(Default)]
pub(super) struct Variable<'a> {
    pub(super) name: Vec<u8>,
    address: Option<AddressRange>,
    /// The file and the line that declare it.
    pub(super) place: Option<(&'a [u8], u32)>,
}

impl Variable<'_> {
    pub(super) fn start_and_size(&self) -> (u64, u64) {
        self.address
            .map_or((0, 0), |address| (address.low, address.high.saturating_sub(address.low)))
    }
}

pub(super) struct Answerer<'a> {
    args: &'a Args,
    names: NameCache,
}

impl<'a> Answerer<'a> {
    pub(super) fn new(args: &'a Args) -> Self {
        Self { args, names: NameCache::new(NAME_BUDGET) }
    }

    /// `module` is `None` for a request that needs none.
    pub(super) fn answer<'m>(
        &self,
        request: &'m Request,
        module: Option<&'m Result<Readings, Error>>,
    ) -> Answer<'m> {
        let module = match module {
            Some(Ok(module)) => module,
            Some(Err(error)) => return Answer::Failed(error),
            None if request.kind == Kind::Frame => return Answer::Frame,
            None => return Answer::Code(vec![Spelled::default()]),
        };
        match (request.kind, &request.subject) {
            (Kind::Data, Subject::Address(address)) => {
                Answer::Data(self.variable(module.usual.at(self.args.in_binary(*address))))
            }
            (Kind::Data, _) => Answer::Data(Variable::default()),
            (_, Subject::Address(address)) => {
                Answer::Code(self.frames(self.args.in_binary(*address), module))
            }
            (_, Subject::Symbol { name, offset }) => {
                Answer::Code(self.of_symbols(name, *offset, module))
            }
            (_, Subject::Nonsense(_)) => Answer::Code(vec![Spelled::default()]),
        }
    }

    fn frames<'m>(&self, address: u64, module: &'m Readings) -> Vec<Spelled<'m>> {
        let Some(code) = module.for_frames().at(address) else { return vec![Spelled::default()] };
        let spell = |frame: &Frame<'m>| self.spell(*frame, &code);
        let mut frames = if self.args.wants_inlines() {
            code.frames.iter().map(spell).collect()
        } else if self.args.output_style == Style::Gnu {
            vec![spell(&code.frames[0])]
        } else {
            vec![spell(&self.without_inlines(&code))]
        };
        frames[0].is_approximate = self.is_approximate(address, &code, module);
        frames
    }

    fn is_approximate(&self, address: u64, code: &Code<'_>, module: &Readings) -> bool {
        let had_none = || module.usual.at(address).is_some_and(|usual| usual.frames[0].line == 0);
        self.args.skip_line_zero && code.frames[0].line != 0 && had_none()
    }

    /// The innermost frame. A linkage name is taken from the symbol table, and so is the outermost one's.
    fn without_inlines<'m>(&self, code: &Code<'m>) -> Frame<'m> {
        let mut frame = code.frames[0];
        if self.args.functions == Functions::Linkage {
            (frame.function, frame.is_inlined) = (code.symbol.function, false);
        }
        frame
    }

    fn of_symbols<'m>(
        &self,
        name: &'m [u8],
        offset: u64,
        module: &'m Readings,
    ) -> Vec<Spelled<'m>> {
        let mut frames = Vec::new();
        for symbol in module.usual.symbols_named(name) {
            let AddressRange { low, high } = symbol.address;
            let address = low.checked_add(offset).filter(|&address| address < high).unwrap_or(low);
            let Some(code) = module.for_frames().anywhere(address) else { continue };
            let mut spelled = self.spell(self.without_inlines(&code), &code);
            spelled.is_approximate = self.is_approximate(address, &code, module);
            frames.push(spelled);
        }
        frames.retain(|spelled| !spelled.frame.file.is_empty());
        frames
    }

    fn spell<'m>(&self, mut frame: Frame<'m>, code: &Code<'m>) -> Spelled<'m> {
        let has_names = self.args.functions != Functions::None;
        let function = if has_names { self.name(frame.function) } else { Vec::new() };
        // A variable has a place for `DATA` only.
        if code.symbol.kind == SymbolKind::Data {
            frame = Frame::default();
        }
        // Without DWARF, all comes from the symbol table, which LLVM reads only for linkage names.
        if self.args.functions != Functions::Linkage && frame.line == 0 && frame.start_line == 0 {
            return Spelled::default();
        }
        if frame.start_line == 0 {
            frame.start_file = &[];
        }
        if self.args.basenames {
            (frame.file, frame.start_file) = (base_name(frame.file), base_name(frame.start_file));
        }
        Spelled {
            function,
            frame,
            start_address: (!frame.is_inlined).then_some(code.symbol.address.low),
            is_approximate: false,
        }
    }

    fn variable<'m>(&self, code: Option<Code<'m>>) -> Variable<'m> {
        let Some(Code { symbol, .. }) = code else { return Variable::default() };
        let is_declared = symbol.kind == SymbolKind::Data && !symbol.file.is_empty();
        Variable {
            name: self.name(symbol.function),
            address: Some(symbol.address),
            place: is_declared.then_some((symbol.file, symbol.line)),
        }
    }

    pub(super) fn name(&self, mangled: &[u8]) -> Vec<u8> {
        if !self.args.wants_demangling() {
            return mangled.to_vec();
        }
        self.names.with_readable_name(mangled, |name| match mangled.starts_with(b"_Z") {
            true => as_llvm_spells(name),
            false => name.to_vec(),
        })
    }
}
