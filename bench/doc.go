// Package bench is the test bench: one scenario in, one result out.
//
// [Load] or [Parse] reads a [Scenario]. [Run] puts hosts on the chip's ports,
// drives them with the scenario's traffic and returns a [Result].
// docs/scenario.md and docs/results.md define the keys of each.
package bench
