// For each pair of lines, an expression and a text, prints what std::regex makes of them:
// found, absent or invalid.
#include <iostream>
#include <regex>

int main() {
    for (std::string expression, text; getline(std::cin, expression) && getline(std::cin, text);) {
        try {
            std::cout << (std::regex_search(text, std::regex(expression)) ? "found\n" : "absent\n");
        } catch (const std::regex_error&) {
            std::cout << "invalid\n";
        }
    }
}
