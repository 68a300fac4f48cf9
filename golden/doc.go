// Package golden pins what the model does. A trace holds a scenario and every
// event of its run; Record writes one, Check runs it again, and Diff compares two.
// docs/reference/traces.md states the format. Package goldentest wraps this for tests.
package golden
