// The least that Go's linker takes for a runtime, around some nested inlined calls. It cannot run.
package runtime

var total int

func square(side int) int { return side * side }

func area(side int) int { return square(side) + square(total) }

//go:noinline
//go:nosplit
func measure(count int) {
	for side := 0; side < count; side++ {
		total += area(side)
	}
}

//go:nosplit
func start() {
	kept = &firstmoduledata
	measure(9)
}

// The linker looks these up. It takes the size of the module data from its type.
type moduledata [80]uintptr

var firstmoduledata moduledata
var kept any
var buildVersion, modinfo string

func mapinitnoop()     {}
func memequal32()      {}
func memequal64()      {}
func memequal_varlen() {}
