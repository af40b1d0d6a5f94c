// Prints each line of its input, a space, and what libstdc++ demangles it to.
#include <cstdlib>
#include <cxxabi.h>
#include <iostream>
#include <string>

int main() {
    for (std::string name; std::getline(std::cin, name);) {
        char* text = abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr);
        std::cout << name << ' ' << (text ? text : name.c_str()) << '\n';
        std::free(text);
    }
}
