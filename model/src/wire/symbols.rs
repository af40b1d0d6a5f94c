use super::text::AsText;
use super::{Sharing, fitted, wire};
use crate::{
    AddressMultirange, AddressRange, Addressing, Binary, Binding, Convention, InlineCall,
    InlinedSymbol, LineRow, Section, Symbol, SymbolKind, SymbolTable, Text, Visibility,
};

wire!(AddressRange { low: u64, high: u64 });
wire!(Section { name: Text, address: AddressRange });

wire!(Binary, |this| {
    required {
        path: Text = this.path,
        build_id: Text = this.build_id,
        architecture: Text = this.architecture,
    }
    version_1(!this.is_basic()) {
        name: Text = this.name,
        system: Text = this.system,
        debug_id: Text = this.debug_id,
        code_id: Text = this.code_id,
        base_address: Option<u64> = this.base_address,
        addressing: Addressing = this.addressing,
    }
    build Ok(Binary {
        path,
        build_id,
        architecture,
        name: name.unwrap_or_default(),
        system: system.unwrap_or_default(),
        debug_id: debug_id.unwrap_or_default(),
        code_id: code_id.unwrap_or_default(),
        base_address: base_address.flatten(),
        addressing: addressing.unwrap_or_default(),
    })
});

wire!(AddressMultirange, |this| {
    required {
        coarse: AddressRange = this.coarse(),
        ranges: Vec<AddressRange> = this.ranges().collect::<Vec<_>>(),
    }
    build {
        let mut multirange = AddressMultirange::default();
        ranges.into_iter().for_each(|range| multirange.insert_range(range));
        multirange.grow_coarse(coarse);
        Ok(multirange)
    }
});

wire!(LineRow, |this| {
    required {
        file: Text = this.file,
        line: u32 = this.line,
        col: i32 = this.column,
        address: AddressRange = this.address,
        discriminator: u32 = this.discriminator,
    }
    version_1(this.needs_version_1()) {
        flags: u8 = this.flags(),
        vliw_op_index: u8 = this.vliw_op_index,
        isa: u32 = this.isa,
    }
    build LineRow {
        column: col,
        discriminator,
        vliw_op_index: vliw_op_index.unwrap_or_default(),
        isa: isa.unwrap_or_default(),
        ..LineRow::new(address, file, line)
    }
    .with_flags(flags.unwrap_or_default())
    .ok_or("`flags` has a bit above the five that are known")
});

wire!(InlineCall, |this| {
    required {
        address: AddressRange = this.address,
        depth: u32 = this.depth,
        file: Text = this.file,
        line: u32 = this.line,
        col: u32 = this.column,
    }
    build Ok(InlineCall { address, depth, file, line, column: col })
});

wire!(InlinedSymbol, |this| {
    required {
        func: Text = this.function,
        file: Text = this.file,
        line: u32 = this.line,
    }
    version_1(!this.calls.is_empty()) {
        calls: Vec<InlineCall> = this.calls,
    }
    build Ok(InlinedSymbol { function: func, file, line, calls: fitted(calls.unwrap_or_default()) })
});

wire!(Symbol, |this| {
    required {
        address: AddressRange = this.address,
        load_address: u64 = this.load_address,
        line: u32 = this.line,
        func: Text = this.function,
        file: Text = this.file,
        inlines: Sharing<InlinedSymbol> = this.inlines,
        dwarf_info: Sharing<LineRow> = this.rows,
    }
    optional {
        dfunc: Text = AsText(this.function.demangled()),
    }
    version_1(this.needs_version_1()) {
        name: Text = this.name,
        binding: Binding = this.binding,
        visibility: Visibility = this.visibility,
        kind: SymbolKind = this.kind,
        section: Section = this.section,
        breakpoints: Vec<u64> = this.breakpoints,
    }
    build Ok(Symbol {
        address,
        load_address,
        line,
        function: dfunc.iter().fold(func, Text::with_demangled),
        file,
        inlines: fitted(inlines.0),
        rows: fitted(dwarf_info.0),
        name: name.unwrap_or_default(),
        binding: binding.unwrap_or_default(),
        visibility: visibility.unwrap_or_default(),
        kind: kind.unwrap_or_default(),
        section: section.unwrap_or_default(),
        breakpoints: breakpoints.unwrap_or_default(),
    })
});

wire!(SymbolTable, |this| {
    required {
        symbols: Sharing<Symbol> = this.symbols,
    }
    // The C++ saves `symbols` alone, and its files are in its own convention.
    optional {
        binary: Binary = this.binary,
        convention: Convention = this.convention,
        unattached_rows: Sharing<LineRow> = this.unattached_rows,
    }
    build Ok(SymbolTable {
        symbols: symbols.0,
        binary: binary.unwrap_or_default(),
        convention: convention.unwrap_or(Convention::Rocprof),
        unattached_rows: unattached_rows.map(|rows| rows.0).unwrap_or_default(),
    })
});
