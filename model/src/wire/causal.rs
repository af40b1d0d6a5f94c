use super::text::AsText;
use super::{Sharing, wire};
use crate::{
    CausalProfile, Experiment, InlinedSymbol, LineRow, LoaderEntry, PeriodStats, Profiler,
    ProgressPoint, Record, Sample, SampleInfo, SampledFrame, Selection, Symbol, Text,
};

wire!(CausalProfile, |this| {
    required {
        profiler: Profiler = this.profiler,
        records: Sharing<Record> = this.records,
    }
    build Ok(CausalProfile { profiler, records: records.0 })
});

wire!(Record { startup_time: i64, experiments: Vec<Experiment>, runtime: u64, samples: Vec<Sample>, });
wire!(Selection { address: u64, symbol_address: u64, info: Symbol });
wire!(PeriodStats { sum: i64, count: i64, min: i64, max: i64, sqr: i64, mean: i64, stddev: i64 });
wire!(Sample { count: u64, location: Text, info: SampleInfo });
wire!(LoaderEntry { name: Text, address: u64 });

wire!(ProgressPoint, |this| {
    required {
        hash: u64 = this.hash,
        name: Text = this.name,
        delta: i64 = this.delta,
        arrival: i64 = this.arrival,
        departure: i64 = this.departure,
    }
    version_1(this.in_flight.is_some()) {
        in_flight: Option<i64> = this.in_flight,
    }
    build Ok(ProgressPoint { hash, name, delta, arrival, departure, in_flight: in_flight.flatten() })
});

wire!(Experiment, |this| {
    required {
        index: u64 = this.index,
        virtual_speedup: u64 = this.virtual_speedup,
        sampling_period: u64 = this.sampling_period,
        start_time: u64 = this.start_time,
        end_time: u64 = this.end_time,
        experiment_time: u64 = this.experiment_time,
        batch_size: u64 = this.batch_size,
        duration: u64 = this.duration,
        scaling_factor: u64 = this.scaling_factor,
        selected: u64 = this.selected,
        sample_delay: u64 = this.sample_delay,
        delay_scaling: f64 = this.delay_scaling,
        total_delay: u64 = this.total_delay,
        global_delay: u64 = this.global_delay,
        selection: Selection = this.selection,
        progress_points: Vec<ProgressPoint> = this.progress_points,
    }
    optional {
        period_stats: Option<PeriodStats> = this.period_stats,
    }
    build Ok(Experiment {
        index,
        virtual_speedup,
        sampling_period,
        start_time,
        end_time,
        experiment_time,
        batch_size,
        duration,
        scaling_factor,
        selected,
        sample_delay,
        delay_scaling,
        total_delay,
        global_delay,
        selection,
        progress_points,
        period_stats: period_stats.flatten(),
    })
});

wire!(SampledFrame, |this| {
    required {
        address: u64 = this.address,
        line: u32 = this.line,
        file: Text = this.file,
        func: Text = this.function,
        dfunc: Text = AsText(this.function.demangled()),
        dwarf_info: Vec<LineRow> = this.rows,
        inlines: Vec<InlinedSymbol> = this.inlines,
        module: LoaderEntry = this.module,
        symbol: LoaderEntry = this.symbol,
    }
    build Ok(SampledFrame {
        address,
        line,
        file,
        function: func.with_demangled(&dfunc),
        rows: dwarf_info,
        inlines,
        module,
        symbol,
    })
});
