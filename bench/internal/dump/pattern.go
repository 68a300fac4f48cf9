package dump

import (
	"regexp"
	"sync"
)

// pattern compiles an expression on first use, since most runs read no dump.
func pattern(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}
