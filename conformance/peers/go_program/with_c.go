// With this file, the program has C code, and the system's linker links it.
package main

// int twice(int number) { return 2 * number; }
import "C"

func init() { println(C.twice(21)) }
