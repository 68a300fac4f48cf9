// Package faults proves that the tests can fail. Its test seeds faults in the
// engine, one at a time, and demands that each turns some other test red.
package faults
