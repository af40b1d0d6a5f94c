// Makes the mistake that its argument names, for a sanitizer to report.
#include <atomic>
#include <cstring>
#include <pthread.h>
#include <vector>

namespace ledger {

int rates[4];
std::atomic<bool> is_written;

struct Book {
    std::vector<std::vector<int>> pages{{1, 2}};
    int total() const { return pages[0][0] + pages[0][1]; }
};

inline int doubled(int amount) { return amount * 2; }

template <typename Work>
__attribute__((noinline)) int audit(Work work) { return work() + 1; }

// A relaxed flag fixes the order of the two writes, and does not make them safe.
void* write_rate(void*) {
    rates[0] = 1;
    is_written.store(true, std::memory_order_relaxed);
    return nullptr;
}

void* write_rate_again(void*) {
    while (!is_written.load(std::memory_order_relaxed)) {}
    rates[0] = 2;
    return nullptr;
}

}  // namespace ledger

int main(int count, char** words) {
    using namespace ledger;
    if (strcmp(words[1], "freed") == 0) {
        Book* book = new Book;
        delete book;
        return audit([&] { return book->total(); });
    }
    if (strcmp(words[1], "global") == 0) return audit([&] { return rates[count + 2]; });
    if (strcmp(words[1], "overflow") == 0) return audit([&] { return doubled(count << 29); });

    pthread_t first, second;
    pthread_create(&second, nullptr, write_rate_again, nullptr);
    pthread_create(&first, nullptr, write_rate, nullptr);
    pthread_join(second, nullptr);
    return pthread_join(first, nullptr);
}
