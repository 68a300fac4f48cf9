// Package bench is the test bench: one scenario in, one result out.
//
// [Load] or [Parse] reads a [Scenario]. [Run] builds its chip or fabric, drives
// the hosts with its traffic and collectives, applies its failures and returns a [Result].
// docs/reference/scenario.md and docs/reference/results.md define the keys of each.
package bench
