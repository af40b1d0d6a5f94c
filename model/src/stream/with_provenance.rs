use super::{Function, FunctionSink, FunctionSource, Provenance, Strings};

/// A source's functions, as those of another [`Provenance`]. A table has no place for segments, so this
/// is how they reach its sink.
#[derive(Debug)]
pub struct WithProvenance<T> {
    source: T,
    provenance: Provenance,
}

impl<T: FunctionSource> WithProvenance<T> {
    /// `provenance` takes the place of the source's own.
    pub fn new(source: T, provenance: Provenance) -> Self {
        Self { source, provenance }
    }
}

impl<T: FunctionSource> FunctionSource for WithProvenance<T> {
    fn stream_into<S: FunctionSink>(self, sink: S) -> Result<S::Output, S::Error> {
        self.source.stream_into(Replacing { sink, provenance: self.provenance })
    }
}

struct Replacing<S> {
    sink: S,
    provenance: Provenance,
}

impl<S: FunctionSink> FunctionSink for Replacing<S> {
    type Output = S::Output;
    type Error = S::Error;

    fn add(&mut self, function: Function, strings: &Strings) -> Result<(), S::Error> {
        self.sink.add(function, strings)
    }

    fn finish(self, _: Provenance, strings: &Strings) -> Result<S::Output, S::Error> {
        self.sink.finish(self.provenance, strings)
    }
}
