// Package tools is the folder of what people touch: the ibchip command, and the
// benchmark against other simulators. It exports nothing.
package tools
