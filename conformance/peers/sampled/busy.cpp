// Works for a moment in its own code, in the C and C++ libraries and in the kernel. Then it says so,
// and waits until its input ends.
#include <algorithm>
#include <cstdio>
#include <ctime>
#include <map>
#include <string>
#include <unistd.h>
#include <vector>

__attribute__((noinline)) static size_t tally(const std::vector<std::string>& words) {
    std::map<std::string, int> counts;
    for (const std::string& word : words) counts[word]++;
    return counts.size();
}

__attribute__((noinline)) static std::vector<std::string> spell(unsigned seed) {
    std::vector<std::string> words;
    for (int count = 0; count < 2000; count++) {
        char word[64];
        seed = seed * 1103515245 + 12345;
        snprintf(word, sizeof word, "a rather long word %u", seed % 1000);
        words.emplace_back(word);
        if (count % 16 == 0) getppid();
    }
    std::sort(words.begin(), words.end());
    return words;
}

int main() {
    size_t total = 0;
    while (clock() < CLOCKS_PER_SEC / 3) total += tally(spell(total));
    printf("done %zu\n", total);
    fflush(stdout);
    while (getchar() != EOF) {}
}
