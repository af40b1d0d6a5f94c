// A program with nested inlined calls, a generic function and a closure.
package main

import "os"

type grid struct{ width, height int }

func square(side int) int { return side * side }

func (g grid) area() int { return square(g.width) + square(g.height) }

func larger[T int | float64](a, b T) T {
	if a > b {
		return a
	}
	return b
}

//go:noinline
func measure(g grid) int {
	return larger(g.area(), len(os.Args))
}

func main() {
	defer func() { println(measure(grid{len(os.Args), 3})) }()
}
