package golden_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/golden"
)

func Example() {
	dir, err := os.MkdirTemp("", "golden")
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = os.RemoveAll(dir) }()
	ctx, path := context.Background(), filepath.Join(dir, "one.trace")

	scenario, err := bench.Parse("one", []byte("traffic: [{pattern: shift, from: 0, messages: 1}]"))
	if err != nil {
		log.Fatal(err)
	}
	if _, err := golden.Record(ctx, path, scenario, bench.Options{}); err != nil {
		log.Fatal(err)
	}
	fmt.Println(golden.Check(ctx, path, bench.Options{}))
	// Output: 13 events in 289 cycles <nil>
}
