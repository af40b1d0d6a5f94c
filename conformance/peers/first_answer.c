// Prints the places of the frames at one address of a binary, through a new agent.
// Usage: first_answer BINARY ADDRESS
#include <stdio.h>
#include <stdlib.h>
#include <symarc.h>

int main(int count, char **arguments) {
    if (count != 3) return 2;
    const uint32_t pid = 1;
    const uint64_t address = strtoull(arguments[2], NULL, 16);
    symarc_agent *agent;
    symarc_answers *answers;
    if (symarc_agent_new(NULL, (size_t)1 << 30, &agent) ||
        symarc_agent_add_module(agent, pid, arguments[1], 0, (uint64_t)1 << 40, 0) ||
        symarc_agent_lookup(agent, pid, &address, 1, 0, &answers)) {
        fprintf(stderr, "%s\n", symarc_last_error());
        return 1;
    }
    for (const symarc_answer_frame *frame = symarc_answers_at(answers, 0)->frame; frame;
         frame = frame->caller) {
        printf("%.*s:%u:%u\n", (int)frame->file.length, frame->file.data, frame->line, frame->column);
    }
    symarc_answers_free(answers);
    symarc_agent_close(agent);
    return 0;
}
