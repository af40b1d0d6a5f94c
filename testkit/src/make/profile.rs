//! Realistic causal profiles, whose times and delays agree with one another.

use super::symbols::{Function, Module, objects};
use crate::Layout;
use crate::classes::{
    DLINFO, EARLY_EXPERIMENT, EARLY_RECORD, EARLY_SAMPLE, EXPERIMENT, FRAME, LOADER_ENTRY,
    PERIOD_STATS, PROGRESS_POINT, RECORD, SAMPLE, SELECTION, Type,
};
use crate::dice::Dice;
use crate::names::BINARIES;
use crate::node::{Node, Value};

/// The time between samples, in nanoseconds.
const PERIOD: u64 = 1_000_000;

/// One run of the profiled program.
struct Run {
    /// Whether it has the layout of omnitrace 1.8 and 1.9.
    is_early: bool,
    module: Module,
    /// The time that it has reached, in nanoseconds.
    now: u64,
    /// The delays of its experiments so far.
    global_delay: u64,
}

pub(super) fn profile(layout: Layout, dice: &mut Dice<'_>) -> Value {
    let is_early = layout == Layout::Omnitrace1_8;
    let records = (0..dice.pick(&[1, 1, 1, 2])).map(|_| record(is_early, dice)).collect();

    let top = Type::Object(layout.class());
    let mut document = Node::new(None, top, Value::plain(top, 1));
    // The route of `ROOT.causal.records`.
    document.at_mut(&[0, 0, 0]).value =
        objects(if is_early { &EARLY_RECORD } else { &RECORD }, records);
    document.value
}

fn record(is_early: bool, dice: &mut Dice<'_>) -> Value {
    let load_address = 0x5500_0000_0000 + (dice.below(1 << 24) << 12);
    let startup_time = dice.between(1 << 40, 1 << 47);
    let module = Module { load_address, is_version_1: false };
    let mut run = Run { is_early, module, now: startup_time, global_delay: 0 };

    let experiments = (1..=dice.between(1, 2)).map(|index| run.experiment(index, dice)).collect();
    let samples = (0..dice.below(3)).map(|_| run.sample(dice)).collect();
    let (record, experiment, sample) = match is_early {
        true => (&EARLY_RECORD, &EARLY_EXPERIMENT, &EARLY_SAMPLE),
        false => (&RECORD, &EXPERIMENT, &SAMPLE),
    };
    let values = [
        startup_time.into(),
        objects(experiment, experiments),
        (run.now - startup_time).into(),
        objects(sample, samples),
    ];
    Value::object(record, values)
}

impl Run {
    fn experiment(&mut self, index: u64, dice: &mut Dice<'_>) -> Value {
        let speedup = 5 * dice.below(21);
        let start_time = self.now + dice.below(PERIOD);
        let length = 1000 * PERIOD + dice.below(PERIOD);
        let selected = dice.below(400);
        let sample_delay = PERIOD * speedup / 100;
        let total_delay = selected * sample_delay;
        self.now = start_time + length;
        self.global_delay += total_delay;

        let function = Function::draw(0, dice);
        let address = self.module.load_address + function.address.start;
        let selection = [address.into(), address.into(), function.symbol(self.module, dice)];
        let points = (0..dice.below(3)).map(|_| progress_point(dice)).collect();

        let (batch_size, scaling_factor) = (10, 100);
        let mut values = Vec::from(
            [
                index,
                speedup,
                PERIOD,
                start_time,
                self.now,
                length,
                batch_size,
                length - total_delay,
                scaling_factor,
                selected,
                sample_delay,
            ]
            .map(Value::from),
        );
        values.extend([
            Value::Double(speedup as f64 / 100.0),
            total_delay.into(),
            self.global_delay.into(),
            Value::object(&SELECTION, selection),
            objects(&PROGRESS_POINT, points),
        ]);
        if !self.is_early {
            return Value::object(&EXPERIMENT, values);
        }
        values.push(period_stats(dice));
        Value::object(&EARLY_EXPERIMENT, values)
    }

    fn sample(&self, dice: &mut Dice<'_>) -> Value {
        let function = Function::draw(0, dice);
        let Function { name, file, line, .. } = function;
        let address = self.module.load_address + function.address.start;
        let count = Value::from(dice.between(1, 500));
        if self.is_early {
            let location = format!("{address:#018x} :: {file}:{line}");
            let info = function.symbol(self.module, dice);
            return Value::object(&EARLY_SAMPLE, [location.as_str().into(), count, info]);
        }

        let frame = [
            (address + dice.below(32)).into(),
            line.into(),
            file.into(),
            name.into(),
            function.rows(self.module, dice),
            function.inlines(self.module, dice),
        ];
        let entry =
            |name: &str, address: u64| Value::object(&LOADER_ENTRY, [name.into(), address.into()]);
        // The dynamic loader knows only the symbols that are exported.
        let symbol = if dice.one_in(2) { entry(name, address) } else { entry("", 0) };
        let dlinfo = [entry(dice.pick(BINARIES), self.module.load_address), symbol];
        let location = format!("{file}:{line}").as_str().into();
        let values =
            [count, location, Value::object(&FRAME, frame), Value::object(&DLINFO, dlinfo)];
        Value::object(&SAMPLE, values)
    }
}

fn progress_point(dice: &mut Dice<'_>) -> Value {
    let (hash, visits) = (dice.below(u64::MAX), dice.between(1, 200));
    let (name, delta, arrivals) =
        if dice.one_in(3) { ("request", 0, visits) } else { ("iteration", visits, 0) };
    let values = [hash.into(), name.into(), delta.into(), arrivals.into(), arrivals.into()];
    Value::object(&PROGRESS_POINT, values)
}

fn period_stats(dice: &mut Dice<'_>) -> Value {
    let count = dice.between(900, 1000);
    let mean = PERIOD - dice.below(100);
    let deviation = dice.between(1000, 9000);
    let (min, max) = (mean - 4 * deviation, mean + 4 * deviation);
    let squares = count * (mean * mean + deviation * deviation);
    let values = [count * mean, count, min, max, squares, mean, deviation];
    Value::object(&PERIOD_STATS, values.map(Value::from))
}
