// Package validation holds the model to figures from outside it: queueing theory,
// another simulator and measurements of real links. It is all tests, and they
// write and check the tables of docs/reference/validation.md.
package validation
