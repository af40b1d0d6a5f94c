//! Reads the dataclasses of the model that a user has made. It is the reverse of `items`.

use std::str::FromStr;

use pyo3::conversion::FromPyObjectOwned;
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyString, PyType};
use symarc::{
    AddressRange, Addressing, Binary, InlineCall, InlinedSymbol, LineRow, Section, Symbol, Text,
};

use crate::arguments;
use crate::error::wrong_value;
use crate::value::{self, class};

pub(crate) fn binary(object: &Bound<'_, PyAny>) -> PyResult<Binary> {
    let fields = Fields::of(object, class!(object.py(), "symarc", Binary)?)?;
    let mut binary = Binary::default();
    binary.path = fields.text("path")?;
    binary.build_id = fields.optional_text("build_id")?.unwrap_or_default();
    binary.architecture = fields.text("architecture")?;
    binary.base_address = fields.get("base_address")?;
    if fields.get("is_relative")? {
        binary.addressing = Addressing::Relative;
    }

    // What is left open follows from the path and the build id.
    let mut id = binary.module_id();
    id.name = Some(fields.text("name")?).filter(|name| !name.is_empty()).unwrap_or(id.name);
    id.system = fields.text("system")?;
    if let Some(debug_id) = fields.optional_text("debug_id")? {
        (id.debug_id, id.code_id) = (debug_id, Text::default());
    }
    id.code_id = fields.optional_text("code_id")?.unwrap_or(id.code_id);
    binary.set_module_id(id);
    Ok(binary)
}

pub(crate) fn symbol(object: &Bound<'_, PyAny>) -> PyResult<Symbol> {
    let fields = Fields::of(object, class!(object.py(), "symarc", Symbol)?)?;
    let mut symbol = Symbol::new(fields.text("mangled")?, fields.range()?);
    symbol.load_address = fields.with("load_address", arguments::address)?;
    symbol.name = fields.text("name")?;
    (symbol.file, symbol.line) = (fields.text("file")?, fields.get("line")?);
    symbol.kind = fields.with("kind", named)?;
    symbol.binding = fields.with("binding", named)?;
    symbol.visibility = fields.with("visibility", named)?;
    symbol.section = fields.with("section", section)?;
    symbol.breakpoints = fields.with("breakpoints", |all| each(all, arguments::address))?;
    symbol.inlines = fields.with("inlines", |all| each(all, inline))?;
    symbol.rows = fields.with("rows", |all| each(all, row))?;
    Ok(symbol)
}

pub(crate) fn row(object: &Bound<'_, PyAny>) -> PyResult<LineRow> {
    let fields = Fields::of(object, class!(object.py(), "symarc", LineRow)?)?;
    let mut row = LineRow::new(fields.range()?, fields.text("file")?, fields.get("line")?);
    (row.column, row.discriminator) = (fields.get("column")?, fields.get("discriminator")?);
    row.begin_statement = fields.get("begin_statement")?;
    row.end_sequence = fields.get("end_sequence")?;
    row.line_block = fields.get("line_block")?;
    row.prologue_end = fields.get("prologue_end")?;
    row.epilogue_begin = fields.get("epilogue_begin")?;
    (row.vliw_op_index, row.isa) = (fields.get("vliw_op_index")?, fields.get("isa")?);
    Ok(row)
}

pub(crate) fn inline(object: &Bound<'_, PyAny>) -> PyResult<InlinedSymbol> {
    let fields = Fields::of(object, class!(object.py(), "symarc", InlinedSymbol)?)?;
    let (function, file) = (fields.text("mangled")?, fields.text("file")?);
    let mut inline = InlinedSymbol::new(function, file, fields.get("line")?);
    inline.calls = fields.with("calls", |all| each(all, call))?;
    Ok(inline)
}

fn call(object: &Bound<'_, PyAny>) -> PyResult<InlineCall> {
    let fields = Fields::of(object, class!(object.py(), "symarc", InlineCall)?)?;
    let (depth, file) = (fields.get("depth")?, fields.text("file")?);
    let mut call = InlineCall::new(fields.range()?, depth, file, fields.get("line")?);
    call.column = fields.get("column")?;
    Ok(call)
}

fn section(object: &Bound<'_, PyAny>) -> PyResult<Section> {
    if object.is_none() {
        return Ok(Section::default());
    }
    let fields = Fields::of(object, class!(object.py(), "symarc", Section)?)?;
    Ok(Section::new(fields.text("name")?, fields.range()?))
}

pub(crate) fn range(object: &Bound<'_, PyAny>) -> PyResult<AddressRange> {
    Fields::of(object, class!(object.py(), "symarc", AddressRange)?)?.range()
}

/// The variant of one of the model's enums that has this name.
pub(crate) fn named<T: FromStr<Err: ToString>>(name: &Bound<'_, PyAny>) -> PyResult<T> {
    name.extract::<&str>()?.parse().map_err(wrong_value)
}

pub(crate) fn each<T>(
    iterable: &Bound<'_, PyAny>,
    read: impl Fn(&Bound<'_, PyAny>) -> PyResult<T>,
) -> PyResult<Vec<T>> {
    value::all(iterable.py(), iterable.try_iter()?, |_, item| read(&item?))
}

fn text(object: &Bound<'_, PyAny>) -> PyResult<Text> {
    let string = object.cast::<PyString>()?;
    if let Ok(valid) = string.to_str() {
        return Ok(valid.into());
    }
    let encoded = string.call_method1("encode", ("utf-8", "surrogateescape"))?;
    Ok(encoded.cast::<PyBytes>()?.as_bytes().into())
}

/// An object that is known to be of the right class.
struct Fields<'a, 'py>(&'a Bound<'py, PyAny>);

impl<'a, 'py> Fields<'a, 'py> {
    fn of(object: &'a Bound<'py, PyAny>, class: &Bound<'py, PyType>) -> PyResult<Self> {
        if object.is_instance(class)? {
            return Ok(Self(object));
        }
        let (expected, found) = (class.name()?, object.get_type().name()?);
        Err(PyTypeError::new_err(format!("expected symarc.{expected}, not {found}")))
    }

    /// An exception gets a note that names the field.
    fn with<T>(
        &self,
        name: &str,
        read: impl FnOnce(&Bound<'py, PyAny>) -> PyResult<T>,
    ) -> PyResult<T> {
        read(&self.0.getattr(name)?).or_else(|error| {
            error.add_note(self.0.py(), format!("in {}.{name}", self.0.get_type().name()?))?;
            Err(error)
        })
    }

    fn get<T: FromPyObjectOwned<'py>>(&self, name: &str) -> PyResult<T> {
        self.with(name, |field| field.extract().map_err(Into::into))
    }

    fn text(&self, name: &str) -> PyResult<Text> {
        self.with(name, text)
    }

    fn optional_text(&self, name: &str) -> PyResult<Option<Text>> {
        self.with(name, |field| (!field.is_none()).then(|| text(field)).transpose())
    }

    fn range(&self) -> PyResult<AddressRange> {
        let low = self.with("low", arguments::address)?;
        Ok(AddressRange { low, high: self.with("high", arguments::address)? })
    }
}
