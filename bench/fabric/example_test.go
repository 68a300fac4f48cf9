package fabric_test

import (
	"fmt"
	"log"
	"strings"

	"github.com/ibchip/ibchip/bench/fabric"
)

// Shortest paths round a ring can deadlock; up/down routing cannot.
func Example() {
	const ring = "fabric: {topology: ring, switches: 5, hosts: 5}"
	for _, engine := range []string{"minhop", "updn"} {
		f, err := fabric.Read("ring", strings.NewReader(ring), fabric.Options{Sets: []string{"fabric.routing=" + engine}})
		if err != nil {
			log.Fatal(err)
		}
		check, err := f.Check()
		if err != nil {
			log.Fatal(err)
		}
		fmt.Printf("%s: %d unreachable, credit loop %v\n", engine, check.Unreachable, check.CreditLoop)
	}
	// Output:
	// minhop: 0 unreachable, credit loop true
	// updn: 0 unreachable, credit loop false
}
