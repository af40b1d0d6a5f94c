//! The names and paths of an imaginary program.

/// Each function's name as the linker has it, and as libstdc++ demangles it. They are listed, since
/// a file's bytes must not depend on which demangler a machine has.
pub(crate) const FUNCTIONS: &[(&str, &str)] = &[
    ("main", "main"),
    ("compute_residual", "compute_residual"),
    ("MPI_Allreduce", "MPI_Allreduce"),
    ("_Z5solvePdi", "solve(double*, int)"),
    ("_Z8assembleRK6MatrixRd", "assemble(Matrix const&, double&)"),
    ("_ZL9normalizePfm", "normalize(float*, unsigned long)"),
    ("_ZN6solver4stepEd", "solver::step(double)"),
    (
        "_ZN6solver7Stencil5applyEPKdPdm",
        "solver::Stencil::apply(double const*, double*, unsigned long)",
    ),
    ("_ZN6solver7StencilC2Ei", "solver::Stencil::Stencil(int)"),
    ("_ZN6solver7StencilD2Ev", "solver::Stencil::~Stencil()"),
    ("_ZNK6solver7Stencil5widthEv", "solver::Stencil::width() const"),
    ("_ZN6solver5FieldIdEixEm", "solver::Field<double>::operator[](unsigned long)"),
    (
        "_ZN6solver3dotIfEET_PKS1_S3_m",
        "float solver::dot<float>(float const*, float const*, unsigned long)",
    ),
    ("_ZN6solverlsERSoRKNS_7StencilE", "solver::operator<<(std::ostream&, solver::Stencil const&)"),
    ("_ZN12_GLOBAL__N_16reduceEPdS0_", "(anonymous namespace)::reduce(double*, double*)"),
    ("_ZZ4mainENKUliE_clEi", "main::{lambda(int)#1}::operator()(int) const"),
    (
        "_ZNSt6vectorIdSaIdEE9push_backEOd",
        "std::vector<double, std::allocator<double> >::push_back(double&&)",
    ),
    ("_ZNKSt6vectorIiSaIiEE4sizeEv", "std::vector<int, std::allocator<int> >::size() const"),
    ("_ZSt3maxIdERKT_S2_S2_", "double const& std::max<double>(double const&, double const&)"),
    ("_ZNSt5mutex4lockEv", "std::mutex::lock()"),
    ("_Z5solvePdi.cold", "solve(double*, int) [clone .cold]"),
];

pub(crate) const FILES: &[&str] = &[
    "/home/user/heat/src/main.cpp",
    "/home/user/heat/src/solver.cpp",
    "/home/user/heat/include/stencil.hpp",
    "/home/user/heat/build/../src/residual.c",
    "/usr/include/c++/12/bits/stl_vector.h",
    "/usr/include/c++/12/bits/stl_algobase.h",
];

pub(crate) const BINARIES: &[&str] =
    &["/home/user/heat/build/heat", "/opt/heat/lib/libsolver.so.1"];

/// The `dfunc` of a `func`. A name that is not listed stands for itself.
pub(crate) fn demangled(function: &[u8]) -> &[u8] {
    if !function.starts_with(b"_Z") {
        return function;
    }
    match FUNCTIONS.iter().find(|(mangled, _)| mangled.as_bytes() == function) {
        Some((_, demangled)) => demangled.as_bytes(),
        None => function,
    }
}
