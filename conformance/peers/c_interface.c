// Calls every function of symarc.h, as C and as C++. Its arguments are the `recorded` folder and
// one to write in. The expected values are those of recorded/frames.
#undef NDEBUG
#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <symarc.h>
#include <sys/resource.h>
#include <unistd.h>

static const char *recorded, *scratch;

static const char* join(const char* folder, const char* name) {
    static char paths[2][4096];
    static int turn;
    turn = !turn;
    snprintf(paths[turn], sizeof paths[turn], "%s/%s", folder, name);
    return paths[turn];
}

static bool is(symarc_text text, const char* expected) {
    return text.length == strlen(expected) && memcmp(text.data, expected, text.length) == 0;
}

static void check_ledger(const symarc_index* index) {
    symarc_frame frames[2];
    symarc_range ranges[16];
    size_t count;
    assert(symarc_lookup(index, 0x21f0, frames, 2, &count) == SYMARC_OK && count == 3);
    assert(is(frames[0].function, "ceil_to") && frames[0].line == 9 && frames[0].is_inlined);
    assert(is(frames[1].function, "slack") && is(frames[1].file, "/project/align.h"));
    assert(symarc_lookup(index, 1, NULL, 0, &count) == SYMARC_OK && count == 0);

    assert(symarc_find_function(index, "reserve", ranges, 16, &count) == SYMARC_OK && count == 1);
    assert(ranges[0].low == 0x21f0 && ranges[0].high == 0x220f && is(ranges[0].inlined_into, ""));
    assert(symarc_find_line(index, "align.h", 5, ranges, 16, &count) == SYMARC_OK && count > 1);
    assert(is(ranges[0].inlined_into, "reserve") && ranges[0].line == 5);
}

static void indexes(void) {
    symarc_index* index;
    const char* names[] = {"a.json", "a.xml", "a.bincode", "a.msgpack", "a.symidx"};
    for (int at = 0; at < 5; at++) {
        const char* from = join(recorded, "binaries/ledger-gcc-O2");
        assert(symarc_convert(from, join(scratch, names[at]), NULL) == SYMARC_OK);
        assert(symarc_open(join(scratch, names[at]), NULL, &index) == SYMARC_OK);
        check_ledger(index);
        symarc_close(index);
    }

    static char bytes[1 << 16];
    FILE* file = fopen(join(recorded, "binaries/ledger-gcc-O2"), "rb");
    size_t size = fread(bytes, 1, sizeof bytes, file);
    fclose(file);
    assert(symarc_open_memory(bytes, size - 1, NULL, &index) == SYMARC_ERROR_DAMAGED && !index);
    assert(symarc_open_memory(bytes, size, NULL, &index) == SYMARC_OK);
    memset(bytes, 0, size);
    check_ledger(index);
    symarc_close(index);
}

static void an_index_that_was_read_outlives_its_file(void) {
    symarc_index* index;
    const char* from = join(recorded, "binaries/ledger-gcc-O2");
    const char* path = join(scratch, "rewritten.symidx");
    assert(symarc_convert(from, path, NULL) == SYMARC_OK);
    assert(symarc_open(path, NULL, &index) == SYMARC_OK);

    // This empties the file in place, so a lookup in a mapping of it would raise SIGBUS.
    FILE* emptied = fopen(path, "wb");
    assert(emptied && fclose(emptied) == 0);
    check_ledger(index);
    symarc_close(index);
}

static void a_profile_is_replaced_only_by_force(void) {
    symarc_options* options;
    char profile[4096];
    strcpy(profile, join(scratch, "profile.json.gz"));
    assert(symarc_convert(join(recorded, "archives/causal-rocprofsys.json"), profile, NULL) == SYMARC_OK);
    assert(symarc_convert(profile, profile, NULL) == SYMARC_OK);

    const char* table = join(recorded, "archives/mesh.json");
    assert(symarc_convert(table, profile, NULL) == SYMARC_ERROR_UNSUPPORTED);
    assert(strstr(symarc_last_error(), "would lose 2 runs") && strstr(symarc_last_error(), "SYMARC_FORCE"));
    assert(symarc_options_new(SYMARC_FORCE, &options) == SYMARC_OK);
    assert(symarc_convert(table, profile, options) == SYMARC_OK);
    symarc_options_free(options);
    assert(remove(profile) == 0);
}

static void stores_and_base_addresses(void) {
    symarc_options* options;
    symarc_index* index;
    symarc_range range;
    size_t count;
    assert(symarc_options_new(0, &options) == SYMARC_OK);
    assert(symarc_options_set(options, SYMARC_SETTING_LAYOUT, "flat") == SYMARC_ERROR_ARGUMENT);
    assert(symarc_options_set(options, SYMARC_SETTING_LAYOUT, "breakpad") == SYMARC_OK);
    assert(symarc_extract_all(join(recorded, "binaries/ledger-gcc-O2"), join(scratch, "symbols"), "sym", options) == SYMARC_OK);
    assert(access(join(scratch, "symbols/ledger-gcc-O2/E951C6D930688FC97BF7D0218C2C647B0/ledger-gcc-O2.sym"), F_OK) == 0);
    assert(symarc_options_set(options, SYMARC_SETTING_LAYOUT, "build-id") == SYMARC_OK);
    assert(symarc_convert_all(join(scratch, "symbols"), join(scratch, "store"), "txt", options) == SYMARC_ERROR_ARGUMENT);
    assert(symarc_convert_all(join(scratch, "symbols"), join(scratch, "store"), "gsym.gz", options) == SYMARC_OK);
    assert(access(join(scratch, "store/.build-id/d9/c651e96830c98f7bf7d0218c2c647b1b6f9bf7.gsym.gz"), F_OK) == 0);

    const char relative[] = "MODULE Linux x86_64 0 app\nFUNC 1000 20 0 main\n";
    assert(symarc_options_set(options, SYMARC_SETTING_BASE_ADDRESS, "base") == SYMARC_ERROR_ARGUMENT);
    assert(symarc_options_set(options, SYMARC_SETTING_BASE_ADDRESS, "0x400000") == SYMARC_OK);
    assert(symarc_open_memory(relative, strlen(relative), options, &index) == SYMARC_OK);
    assert(symarc_find_function(index, "main", &range, 1, &count) == SYMARC_OK && count == 1 && range.low == 0x401000);
    symarc_close(index);
    symarc_options_free(options);
}

static void errors(void) {
    symarc_index* index;
    symarc_options* options;
    size_t count;
    assert(symarc_open("/no/such", NULL, &index) == SYMARC_ERROR_NOT_FOUND && !index);
    assert(strstr(symarc_last_error(), "/no/such: ") == symarc_last_error());
    assert(symarc_open(join(recorded, "gpu/launch.hip"), NULL, &index) == SYMARC_ERROR_UNRECOGNIZED);
    assert(symarc_open(NULL, NULL, &index) == SYMARC_ERROR_ARGUMENT);
    assert(symarc_lookup(NULL, 0, NULL, 0, &count) == SYMARC_ERROR_ARGUMENT);
    assert(symarc_convert("a.json", "a.txt", NULL) == SYMARC_ERROR_ARGUMENT);
    assert(symarc_options_new(SYMARC_SETTING_DEBUG_FILE, &options) == SYMARC_ERROR_ARGUMENT && !options);
    symarc_close(NULL);
    symarc_options_free(NULL);
    symarc_process_close(NULL);
}

static void gpu_code_and_names(void) {
    symarc_options* options;
    symarc_index* index;
    symarc_range kernel;
    char name[6];
    size_t count;
    assert(symarc_options_new(0, &options) == SYMARC_OK);
    assert(symarc_options_set(options, SYMARC_SETTING_GPU, "gfx1030") == SYMARC_OK);
    assert(symarc_options_set(options, SYMARC_SETTING_CACHE_DIR, join(scratch, "cache")) == SYMARC_OK);
    assert(symarc_open(join(recorded, "gpu/libsaxpy-compressed.so"), options, &index) == SYMARC_OK);
    assert(access(join(scratch, "cache"), F_OK) == 0);
    assert(symarc_find_function(index, "_Z5saxpyfPKfPfi", &kernel, 1, &count) == SYMARC_OK && count);

    assert(symarc_use_libstdcxx_demangler());
    assert(symarc_demangle(kernel.function, name, sizeof name, &count) == SYMARC_OK);
    assert(strcmp(name, "saxpy") == 0 && count == strlen("saxpy(float, float const*, float*, int)"));
    symarc_close(index);

    const uint64_t start = kernel.low;
    assert(symarc_extract_all(join(recorded, "gpu/libsaxpy-compressed.so"), join(scratch, "gpu"), "symidx", options) == SYMARC_OK);
    assert(symarc_open(join(scratch, "gpu/libsaxpy-compressed.so.symidx"), NULL, &index) == SYMARC_OK);
    assert(symarc_find_function(index, "_Z5saxpyfPKfPfi", &kernel, 1, &count) == SYMARC_OK && count && kernel.low == start);
    symarc_close(index);
    symarc_options_free(options);
}

static void count_warning(const char* message, void* count) {
    *(int*)count += strstr(message, "/no/such.so") != NULL;
}

static void processes(void) {
    symarc_options* options;
    symarc_process* process;
    symarc_frame frame;
    symarc_location location;
    size_t count;
    int warnings = 0;
    assert(symarc_options_new(SYMARC_NO_INLINES, &options) == SYMARC_OK);
    assert(symarc_options_on_warning(options, count_warning, &warnings) == SYMARC_OK);
    assert(symarc_options_set(options, SYMARC_SETTING_BINARY_SCOPE, "ledger") == SYMARC_OK);
    assert(symarc_options_set(options, SYMARC_SETTING_BINARY_SCOPE, "(") == SYMARC_ERROR_ARGUMENT);
    assert(symarc_options_set(options, SYMARC_SETTING_BINARY_SCOPE, "such") == SYMARC_OK);
    assert(symarc_process_new(options, &process) == SYMARC_OK);
    symarc_options_free(options);

    const char* ledger = join(recorded, "binaries/ledger-gcc-O2");
    assert(symarc_process_add_module(process, ledger, 0x10000, 0x14000, 0x10000) == SYMARC_OK);
    assert(symarc_process_add_module(process, "/no/such.so", 0x20000, 0x24000, 0) == SYMARC_OK);
    assert(symarc_process_set_pid(process, getpid()) == SYMARC_OK);
    assert(symarc_process_set_maps(process, "/proc/self/maps") == SYMARC_OK);
    assert(symarc_process_lookup(process, 0x1220f, true, &frame, 1, &count, &location) == SYMARC_OK);
    assert(count == 1 && is(location.module, ledger) && location.is_open && location.address == 0x220e);
    assert(symarc_process_lookup(process, 0x20001, false, NULL, 0, &count, NULL) == SYMARC_OK);
    assert(count == 0 && warnings == 1);
    assert(symarc_process_remove_module(process, 0x10000) == SYMARC_OK);
    assert(symarc_process_remove_module(process, 0x10000) == SYMARC_ERROR_NOT_FOUND);
    assert(is(frame.function, "reserve"));  // It outlives its module.
    assert(symarc_process_add_module(process, ledger, 1, 1, 0) == SYMARC_ERROR_ARGUMENT);
    symarc_process_close(process);
}

// The segments, the build id and the symbol's range are readelf's.
static void check_answer(const symarc_answer* answer, uint64_t symbol_start) {
    assert(answer->size == sizeof *answer && answer->reason == SYMARC_REASON_NONE);
    assert(is(answer->build_id, "d9c651e96830c98f7bf7d0218c2c647b1b6f9bf7") && is(answer->message, ""));
    assert(answer->has_file_offset && answer->file_offset == 0x21f0);
    assert(answer->symbol_start == symbol_start && answer->symbol_size == 31);
    const symarc_answer_frame* frame = answer->frame;
    assert(frame->size == sizeof *frame && is(frame->function, "ceil_to") && frame->line == 9);
    assert(is(frame->caller->function, "slack") && is(frame->caller->file, "/project/align.h"));
    frame = frame->caller->caller;
    assert(is(frame->function, "reserve") && frame->start_line == 8 && !frame->caller);
}

static void agents(void) {
    enum { PID = 5 << 20 };  // No process has this id.
    symarc_agent* agent;
    symarc_answers *answers, *located;
    symarc_mapping mapping;
    memset(&mapping, 0, sizeof mapping);
    mapping.path = join(recorded, "binaries/ledger-gcc-O2");
    mapping.start = 0x11000, mapping.length = 0x2000, mapping.file_offset = 0x1000;
    assert(symarc_agent_new(NULL, 1 << 20, &agent) == SYMARC_OK);
    assert(symarc_agent_add_mapping(agent, PID, &mapping) == SYMARC_ERROR_ARGUMENT);
    mapping.size = sizeof mapping;
    // A file that cannot be opened for want of descriptors is tried again at its lookup.
    struct rlimit limit, none;
    assert(getrlimit(RLIMIT_NOFILE, &limit) == 0);
    none = limit, none.rlim_cur = 0;
    assert(setrlimit(RLIMIT_NOFILE, &none) == 0);
    assert(symarc_agent_add_mapping(agent, PID, &mapping) == SYMARC_OK);
    assert(setrlimit(RLIMIT_NOFILE, &limit) == 0);
    assert(symarc_agent_add_module(agent, PID, "/no/such.so", 0x20000, 0x24000, 0) == SYMARC_OK);
    assert(symarc_agent_add_name(agent, PID, "compiled", 0x30000, 0x30020) == SYMARC_OK);
    assert(symarc_agent_remove_range(agent, PID, 0x30010, 0x30020) == SYMARC_OK);
    assert(symarc_agent_fork(agent, PID, PID + 1) == SYMARC_OK);
    assert(symarc_agent_set_process(agent, getpid()) == SYMARC_OK);
    assert(symarc_agent_set_process(agent, PID) == SYMARC_ERROR_NOT_FOUND);

    const uint64_t stack[] = {0x121f0, 0x121f1, 0x20001, 0x30010, 0x30011, 0x13000};
    assert(symarc_agent_lookup(agent, PID, stack, 6, SYMARC_FILE_OFFSETS, &answers) == SYMARC_ERROR_ARGUMENT);
    assert(symarc_agent_lookup(agent, PID, stack, 6, SYMARC_CALL_STACK, &answers) == SYMARC_OK);
    assert(symarc_agent_lookup(agent, PID + 1, stack, 1, SYMARC_LOCATE_ONLY, &located) == SYMARC_OK);
    assert(symarc_agent_remove_process(agent, PID) == SYMARC_OK);
    assert(symarc_agent_remove_process(agent, PID) == SYMARC_ERROR_NOT_FOUND);
    symarc_agent_close(agent);

    check_answer(symarc_answers_at(answers, 0), 0x121f0);
    check_answer(symarc_answers_at(answers, 1), 0x121f0);
    const symarc_answer* unreadable = symarc_answers_at(answers, 2);
    assert(unreadable->reason == SYMARC_REASON_UNREADABLE && is(unreadable->module, "/no/such.so"));
    assert(!unreadable->frame && unreadable->message.length > unreadable->module.length);
    assert(is(symarc_answers_at(answers, 3)->frame->function, "compiled"));
    assert(symarc_answers_at(answers, 4)->reason == SYMARC_REASON_NO_MODULE);
    assert(symarc_answers_at(answers, 5)->reason == SYMARC_REASON_NO_SYMBOL);
    assert(!symarc_answers_at(answers, 6));
    symarc_answers_free(answers);

    // What was located here is named by its build id and its offset.
    symarc_options* options;
    symarc_index* index;
    const symarc_answer* place = symarc_answers_at(located, 0);
    assert(!place->frame && place->reason == SYMARC_REASON_NONE);
    assert(symarc_open_build_id(place->build_id, NULL, &index) == SYMARC_ERROR_NOT_FOUND);
    assert(symarc_options_new(0, &options) == SYMARC_OK);
    const char* ledger = join(recorded, "binaries/ledger-gcc-O2");
    assert(symarc_options_set(options, SYMARC_SETTING_DEBUG_FILE, ledger) == SYMARC_OK);
    assert(symarc_open_build_id(place->build_id, options, &index) == SYMARC_OK);
    assert(symarc_lookup_all(index, &place->file_offset, 1, SYMARC_FILE_OFFSETS, &answers) == SYMARC_OK);
    symarc_close(index);
    check_answer(symarc_answers_at(answers, 0), 0x21f0);
    symarc_answers_free(answers);
    symarc_answers_free(located);
    symarc_options_free(options);
}

static void an_embedder_decides_when_to_read(void) {
    enum { PID = 5 << 20 };
    symarc_options* options;
    symarc_agent* agent;
    symarc_answers *early, *late;
    assert(symarc_options_new(SYMARC_MMAP, &options) == SYMARC_OK);
    assert(symarc_options_set(options, SYMARC_SETTING_THREADS, "many") == SYMARC_ERROR_ARGUMENT);
    assert(symarc_options_set(options, SYMARC_SETTING_THREADS, "1") == SYMARC_OK);
    assert(symarc_options_set(options, SYMARC_SETTING_REMAP, "/project") == SYMARC_ERROR_ARGUMENT);
    assert(symarc_options_set(options, SYMARC_SETTING_REMAP, "/project=/src") == SYMARC_OK);
    assert(symarc_agent_new(options, 1 << 20, &agent) == SYMARC_OK);
    symarc_options_free(options);
    const char* ledger = join(recorded, "binaries/ledger-gcc-O2");
    assert(symarc_agent_add_module(agent, PID, ledger, 0x10000, 0x14000, 0x10000) == SYMARC_OK);

    const uint64_t address = 0x121f0;
    symarc_counters counters;
    counters.size = 0;
    assert(symarc_agent_counters(agent, &counters) == SYMARC_ERROR_ARGUMENT);
    counters.size = sizeof counters;
    assert(symarc_agent_lookup(agent, PID, &address, 1, SYMARC_NEVER_WAIT, &early) == SYMARC_OK);
    assert(symarc_answers_at(early, 0)->reason == SYMARC_REASON_NOT_YET);
    assert(symarc_agent_counters(agent, &counters) == SYMARC_OK && counters.bytes_held == 0);

    assert(symarc_agent_prefetch(agent, PID) == SYMARC_OK);
    assert(symarc_agent_lookup(agent, PID, &address, 1, SYMARC_NEVER_WAIT, &late) == SYMARC_OK);
    assert(is(symarc_answers_at(late, 0)->frame->file, "/src/align.h"));
    assert(symarc_agent_counters(agent, &counters) == SYMARC_OK && counters.bytes_held > 0);
    assert(counters.units_parsed == 1 && counters.indexes_built == 1 && counters.evictions == 0);
    symarc_answers_free(early);
    symarc_answers_free(late);
    symarc_agent_close(agent);
}

static void saved_maps_lead_under_a_sysroot(void) {
    symarc_options* options;
    symarc_process* process;
    symarc_location location;
    size_t count;
    const char* maps = join(scratch, "own.maps");
    assert(symarc_save_maps(getpid(), maps) == SYMARC_OK);
    assert(symarc_options_new(0, &options) == SYMARC_OK);
    for (int is_there = 0; is_there < 2; is_there++) {
        assert(symarc_options_set(options, SYMARC_SETTING_SYSROOT, is_there ? "/" : scratch) == SYMARC_OK);
        assert(symarc_process_new(options, &process) == SYMARC_OK);
        assert(symarc_process_set_maps(process, maps) == SYMARC_OK);
        assert(symarc_process_lookup(process, (uint64_t)is, false, NULL, 0, &count, &location) == SYMARC_OK);
        assert((count > 0) == is_there && location.is_open == is_there);
        symarc_process_close(process);
    }
    symarc_options_free(options);
}

static void a_recording_is_named_without_its_files(void) {
    const uint8_t id[] = {0xd9, 0xc6, 0x51, 0xe9, 0x68, 0x30, 0xc9, 0x8f, 0x7b, 0xf7,
                          0xd0, 0x21, 0x8c, 0x2c, 0x64, 0x7b, 0x1b, 0x6f, 0x9b, 0xf7};
    const uint64_t stack[] = {0x121f0, 0xffffffff9a000121, 0x30001};
    const uint32_t pid = getpid();
    symarc_agent* agent;
    symarc_answers* answers;
    symarc_mapping mapping, kernel;
    memset(&mapping, 0, sizeof mapping);
    mapping.size = sizeof mapping;
    kernel = mapping;
    mapping.path = "/gone/ledger", mapping.build_id = id, mapping.build_id_size = sizeof id;
    mapping.start = 0x11000, mapping.length = 0x2000, mapping.file_offset = 0x1000;
    // A program that was built before the struct grew.
    mapping.size = offsetof(symarc_mapping, generation), mapping.mapped_before = 1;
    kernel.path = "[kernel.kallsyms]_text", kernel.length = 0x200;
    kernel.start = kernel.file_offset = 0xffffffff9a000000;

    assert(symarc_agent_new_for_recording(NULL, 1 << 20, &agent) == SYMARC_OK);
    assert(symarc_agent_add_mapping(agent, pid, &mapping) == SYMARC_OK);
    assert(symarc_agent_lookup(agent, pid, stack, 1, SYMARC_LOCATE_ONLY, &answers) == SYMARC_OK);
    assert(is(symarc_answers_at(answers, 0)->build_id, "d9c651e96830c98f7bf7d0218c2c647b1b6f9bf7"));
    assert(symarc_answers_at(answers, 0)->file_offset == 0x21f0);
    symarc_answers_free(answers);

    const char* map = join(scratch, "perf.map");
    FILE* file = fopen(map, "w");
    assert(fputs("30000 10 compiled\n", file) >= 0 && fclose(file) == 0);
    assert(symarc_agent_add_jit_file(agent, pid, map) == SYMARC_OK);
    assert(symarc_agent_add_mapping(agent, SYMARC_KERNEL, &kernel) == SYMARC_OK);
    assert(symarc_agent_provide(agent, "[kernel.kallsyms]", join(recorded, "kernel/vmlinux")) == SYMARC_OK);
    assert(symarc_agent_provide(agent, "[vdso]", "/no/such") == SYMARC_ERROR_NOT_FOUND);
    assert(symarc_agent_lookup(agent, pid, stack, 3, 0, &answers) == SYMARC_OK);
    assert(symarc_answers_at(answers, 0)->reason == SYMARC_REASON_UNREADABLE);
    assert(is(symarc_answers_at(answers, 1)->frame->function, "uptime"));
    assert(is(symarc_answers_at(answers, 2)->frame->function, "compiled"));
    symarc_answers_free(answers);
    symarc_agent_close(agent);

    symarc_process* process;
    symarc_frame frame;
    size_t count;
    assert(symarc_process_new(NULL, &process) == SYMARC_OK);
    assert(symarc_process_add_jit_file(process, join(scratch, "perf.map")) == SYMARC_OK);
    assert(symarc_process_provide(process, "[kernel.kallsyms]", join(recorded, "kernel/System.map")) == SYMARC_OK);
    assert(symarc_process_lookup(process, 0x30001, false, &frame, 1, &count, NULL) == SYMARC_OK);
    assert(count == 1 && is(frame.function, "compiled"));
    assert(symarc_process_lookup(process, 0xffffffff81000121, false, &frame, 1, &count, NULL) == SYMARC_OK);
    assert(count == 1 && is(frame.function, "uptime"));
    symarc_process_close(process);
}

int main(int count, char** arguments) {
    assert(count == 3 && strchr(symarc_version(), '.'));
    recorded = arguments[1], scratch = arguments[2];
    indexes();
    an_index_that_was_read_outlives_its_file();
    a_profile_is_replaced_only_by_force();
    stores_and_base_addresses();
    errors();
    gpu_code_and_names();
    processes();
    agents();
    an_embedder_decides_when_to_read();
    saved_maps_lead_under_a_sysroot();
    a_recording_is_named_without_its_files();
}
