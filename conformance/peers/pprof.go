// Google's pprof, built from the copy of it that comes with Go. `go tool pprof` would read binaries
// itself, where this starts llvm-symbolizer.
package main

import (
	"log"

	"github.com/google/pprof/driver"
)

func main() {
	if err := driver.PProf(&driver.Options{}); err != nil {
		log.Fatal(err)
	}
}
