// Works for a moment in its own code and in Go's runtime. Then it says so, and waits until its input
// ends.
package main

import (
	"fmt"
	"io"
	"os"
	"sort"
)

func spell(seed uint32) []string {
	var words []string
	for count := 0; count < 2000; count++ {
		seed = seed*1103515245 + 12345
		words = append(words, fmt.Sprintf("a rather long word %d", seed%1000))
	}
	sort.Strings(words)
	return words
}

func main() {
	counts := map[string]int{}
	for round := uint32(0); round < 400; round++ {
		for _, word := range spell(round) {
			counts[word]++
		}
	}
	fmt.Println("done", len(counts))
	io.Copy(io.Discard, os.Stdin)
}
