//go:build unix

package cputime

import (
	"syscall"
	"time"
)

// Used returns user and system time together, or 0 if the system does not tell.
func Used() time.Duration {
	var usage syscall.Rusage
	if syscall.Getrusage(syscall.RUSAGE_SELF, &usage) != nil {
		return 0
	}
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
