// A small agent. It reads samples from standard input, each a process id and its call stack in hex,
// innermost first, and prints them with names. An id alone says that the process has ended.
//
//   cc agent.c $(pkg-config --cflags --libs symarc) -o agent
//   echo 4242 7f3a1c2f81bd 55d0009a8340 | ./agent
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <symarc.h>

enum { MAX_DEPTH = 128 };

static void print(uint64_t address, const symarc_answer* answer) {
    if (!answer->frame) printf("  ?? (%.*s)\n", (int)answer->message.length, answer->message.data);
    for (const symarc_answer_frame* frame = answer->frame; frame; frame = frame->caller) {
        char name[512];
        size_t length;
        symarc_demangle(frame->function, name, sizeof name, &length);
        if (frame->caller) printf("  %s (inlined)", name);
        else printf("  %s+0x%" PRIx64, name, address - answer->symbol_start);
        if (frame->line) printf(" at %.*s:%u", (int)frame->file.length, frame->file.data, frame->line);
        putchar('\n');
    }
}

int main(void) {
    symarc_options* options;
    symarc_agent* agent;
    symarc_options_new(SYMARC_USE_CACHE, &options);
    symarc_agent_new(options, 256 << 20, &agent);
    symarc_options_free(options);

    char line[4096], *word, *rest;
    while (fgets(line, sizeof line, stdin)) {
        uint32_t pid = strtoul(line, &word, 10);
        uint64_t stack[MAX_DEPTH];
        size_t depth = 0;
        for (; depth < MAX_DEPTH; depth++, word = rest) {
            stack[depth] = strtoull(word, &rest, 16);
            if (rest == word) break;
        }
        if (depth == 0) {
            symarc_agent_remove_process(agent, pid);
            continue;
        }

        // This fails once the process has ended, and then the agent still holds its modules. With
        // perf's records you would call symarc_agent_add_mapping, and not read the maps each time.
        symarc_agent_set_process(agent, pid);
        symarc_answers* answers;
        symarc_agent_lookup(agent, pid, stack, depth, SYMARC_CALL_STACK, &answers);
        printf("process %" PRIu32 "\n", pid);
        for (size_t at = 0; at < depth; at++) print(stack[at], symarc_answers_at(answers, at));
        symarc_answers_free(answers);
        fflush(stdout);
    }
    symarc_agent_close(agent);
    return 0;
}
