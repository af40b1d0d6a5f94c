use std::io;

#[derive(Clone, Copy)]
pub(crate) enum Scalar<'a> {
    Bool(bool),
    Unsigned(u64),
    Signed(i64),
    /// Always finite.
    Float(f64),
    Text(&'a [u8]),
}

/// One format's spelling of objects, lists and scalars. A value follows each `key` and `item`.
pub(crate) trait Sink {
    fn begin_object(&mut self, length: usize) -> io::Result<()>;
    fn key(&mut self, key: &str) -> io::Result<()>;
    fn end_object(&mut self) -> io::Result<()>;
    fn begin_list(&mut self, length: usize) -> io::Result<()>;
    fn item(&mut self, position: usize) -> io::Result<()>;
    fn end_list(&mut self) -> io::Result<()>;
    fn scalar(&mut self, value: Scalar<'_>) -> io::Result<()>;

    /// Stands for a key whose value is `None`.
    fn absent(&mut self, _key: &str) -> io::Result<()> {
        Ok(())
    }
}

/// Writes nothing, for a first pass over a value.
pub(super) struct Discard;

impl Sink for Discard {
    fn begin_object(&mut self, _: usize) -> io::Result<()> {
        Ok(())
    }

    fn key(&mut self, _: &str) -> io::Result<()> {
        Ok(())
    }

    fn end_object(&mut self) -> io::Result<()> {
        Ok(())
    }

    fn begin_list(&mut self, _: usize) -> io::Result<()> {
        Ok(())
    }

    fn item(&mut self, _: usize) -> io::Result<()> {
        Ok(())
    }

    fn end_list(&mut self) -> io::Result<()> {
        Ok(())
    }

    fn scalar(&mut self, _: Scalar<'_>) -> io::Result<()> {
        Ok(())
    }
}
