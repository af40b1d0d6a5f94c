// Loads and saves archives through stock cereal, with the field lists of rocprofiler-systems.
//
//   cereal_peer KIND IN [OUT]
//
// KIND is symbols, symbol, omnitrace-1.8, omnitrace-1.10 or rocprofsys. A name that ends in .xml
// is XML, any other JSON. Without OUT, it prints the seconds that loading took. If IN and OUT
// are folders, it saves each file of the one as a binary archive in the other.
#include <cxxabi.h>

#include <cereal/archives/binary.hpp>
#include <cereal/archives/json.hpp>
#include <cereal/archives/xml.hpp>
#include <cereal/types/deque.hpp>
#include <cereal/types/string.hpp>
#include <cereal/types/vector.hpp>
#include <chrono>
#include <filesystem>
#include <fstream>
#include <iostream>

#define KEY CEREAL_NVP
#define VERSIONED template <class Archive> void serialize(Archive& archive, const unsigned)
#define PLAIN template <class Archive> void serialize(Archive& archive)

using std::string;
using std::vector;

// Written but never read, as in the profiler.
template <class Archive>
void save_dfunc(Archive& archive, const string& func) {
    if constexpr (Archive::is_saving::value) {
        char* text = abi::__cxa_demangle(func.c_str(), nullptr, nullptr, nullptr);
        string dfunc = text ? text : func;
        free(text);
        archive(KEY(dfunc));
    }
}

struct Range {
    uint64_t low, high;
    VERSIONED { archive(KEY(low), KEY(high)); }
};

struct Row {
    string file;
    unsigned line, discriminator;
    int col;
    Range address;
    VERSIONED { archive(KEY(file), KEY(line), KEY(col), KEY(address), KEY(discriminator)); }
};

struct Inline {
    string func, file;
    unsigned line;
    VERSIONED { archive(KEY(func), KEY(file), KEY(line)); }
};

struct Symbol {
    Range address;
    uint64_t load_address;
    unsigned line;
    string func, file;
    vector<Inline> inlines;
    vector<Row> dwarf_info;
    VERSIONED {
        archive(KEY(address), KEY(load_address), KEY(line), KEY(func), KEY(file), KEY(inlines),
                KEY(dwarf_info));
        save_dfunc(archive, func);
    }
};

struct Selection {
    uint64_t address, symbol_address;
    Symbol info;
    VERSIONED { archive(KEY(address), KEY(symbol_address), KEY(info)); }
};

struct ProgressPoint {
    uint64_t hash;
    string name;
    int64_t delta, arrival, departure;
    VERSIONED { archive(KEY(hash), KEY(name), KEY(delta), KEY(arrival), KEY(departure)); }
};

struct PeriodStats {
    int64_t sum, count, min, max, sqr, mean, stddev;
    VERSIONED {
        archive(KEY(sum), KEY(count), KEY(min), KEY(max), KEY(sqr), KEY(mean), KEY(stddev));
    }
};

template <bool Early>
struct Experiment {
    uint64_t index, virtual_speedup, sampling_period, start_time, end_time, experiment_time,
        batch_size, duration, scaling_factor, selected, sample_delay, total_delay, global_delay;
    double delay_scaling;
    Selection selection;
    vector<ProgressPoint> progress_points;
    PeriodStats period_stats;
    VERSIONED {
        archive(KEY(index), KEY(virtual_speedup), KEY(sampling_period), KEY(start_time),
                KEY(end_time), KEY(experiment_time), KEY(batch_size), KEY(duration),
                KEY(scaling_factor), KEY(selected), KEY(sample_delay), KEY(delay_scaling),
                KEY(total_delay), KEY(global_delay), KEY(selection), KEY(progress_points));
        if (Early) archive(KEY(period_stats));
    }
};

struct EarlySample {
    string location;
    uint64_t count;
    Symbol info;
    VERSIONED { archive(KEY(location), KEY(count), KEY(info)); }
};

struct SampledFrame {
    uint64_t address;
    unsigned line;
    string file, func;
    vector<Row> dwarf_info;
    vector<Inline> inlines;
    PLAIN {
        archive(KEY(address), KEY(line), KEY(file), KEY(func));
        save_dfunc(archive, func);
        archive(KEY(dwarf_info), KEY(inlines));
    }
};

struct LoaderEntry {
    string name;
    uint64_t address;
    VERSIONED { archive(KEY(name), KEY(address)); }
};

struct DlInfo {
    LoaderEntry location, symbol;
    VERSIONED { archive(KEY(location), KEY(symbol)); }
};

struct LateSample {
    uint64_t count;
    string location;
    SampledFrame info;
    DlInfo dlinfo;
    VERSIONED { archive(KEY(count), KEY(location), KEY(info), KEY(dlinfo)); }
};

template <bool Early>
struct Record {
    int64_t startup_time;
    vector<Experiment<Early>> experiments;
    uint64_t runtime;
    vector<std::conditional_t<Early, EarlySample, LateSample>> samples;
    VERSIONED { archive(KEY(startup_time), KEY(experiments), KEY(runtime), KEY(samples)); }
};

template <bool Early>
struct Causal {
    vector<Record<Early>> records;
    PLAIN { archive(KEY(records)); }
};

template <bool Early>
struct Profile {
    Causal<Early> causal;
    PLAIN { archive(KEY(causal)); }
};

bool is_xml(const string& path) { return path.size() > 4 && path.substr(path.size() - 4) == ".xml"; }

template <class Document>
void convert(const char* root, const char* from, const char* to) {
    if (to && std::filesystem::is_directory(from)) {
        for (const auto& file : std::filesystem::directory_iterator(from)) {
            auto saved = std::filesystem::path(to) / file.path().filename().replace_extension("bin");
            convert<Document>(root, file.path().c_str(), saved.c_str());
        }
        return;
    }
    Document document;
    auto named = cereal::make_nvp(root, document);
    auto start = std::chrono::steady_clock::now();
    std::ifstream in(from, std::ios::binary);
    if (is_xml(from)) {
        cereal::XMLInputArchive{in}(named);
    } else {
        cereal::JSONInputArchive{in}(named);
    }
    if (!to) {
        std::cout << std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
        return;
    }
    std::ofstream out(to, std::ios::binary);
    if (std::filesystem::path(to).extension() == ".bin") {
        cereal::BinaryOutputArchive{out}(named);
    } else if (is_xml(to)) {
        cereal::XMLOutputArchive{out}(named);
    } else {
        using Options = cereal::JSONOutputArchive::Options;
        cereal::JSONOutputArchive{out, Options(324, Options::IndentChar::space, 1)}(named);
        out << '\n';
    }
}

int main(int count, char** arguments) try {
    if (count < 3) throw std::runtime_error("usage: cereal_peer KIND IN [OUT]");
    string kind = arguments[1];
    const char *from = arguments[2], *to = arguments[3];
    if (kind == "symbols") {
        convert<std::deque<Symbol>>("symbols", from, to);
    } else if (kind == "symbol") {
        convert<Symbol>("symbol", from, to);
    } else if (kind == "omnitrace-1.8") {
        convert<Profile<true>>("omnitrace", from, to);
    } else if (kind == "omnitrace-1.10") {
        convert<Profile<false>>("omnitrace", from, to);
    } else {
        convert<Profile<false>>("rocprofsys", from, to);
    }
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
