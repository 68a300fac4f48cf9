// Package opensm reads OpenSM's configuration files, and works out what OpenSM would program from them.
package opensm

import (
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/ibchip/ibchip/bench/internal/lines"
	"github.com/ibchip/ibchip/internal/units"
)

// MaxSize is the limit of each file, unpacked.
const MaxSize = 16 * units.MiB

// longestConfLine is how much of a line OpenSM reads at once. It takes the rest for another line.
const longestConfLine = 1022

// Conf is an opensm.conf. Where the file is silent, it has OpenSM's defaults.
type Conf struct {
	QoS          bool // without it, OpenSM programs no table; see Port
	Routing      Routing
	Lifetimes    *Lifetimes
	Congestion   *Congestion // nil unless it is turned on
	Partitioning Partitioning
	Unmodelled   []Unmodelled
	Warnings     []string

	file              string
	maxOpVLs          int // a code; see vlsOfCode
	tables            map[string]Setting[[]uint64]
	routersAsAdapters bool
	qosWarnings       []string
	beyondQoS         []string // the keys of the other parts that do not have their defaults
}

// confReader holds the lines of a file until each part of a Conf has taken its own.
type confReader struct {
	lines.File
	entries map[string][]entry // by key
	known   []string           // the keys that were asked for
	changed []string           // those of them that do not have their defaults
}

// entry is a line of the file.
type entry struct {
	key, value string
	line       int
}

// ReadConf reads an opensm.conf. As in OpenSM, a bad value is a warning. name is its path, from which Find starts.
func ReadConf(name string, r io.Reader) (*Conf, error) {
	cr := &confReader{File: lines.File{Name: name}, entries: map[string][]entry{}}
	if err := cr.Each(r, MaxSize, cr.line); err != nil {
		return nil, err
	}
	c, keys := &Conf{file: name}, len(cr.entries)
	cr.qos(c)
	c.qosWarnings = cr.Clone().Warnings()
	cr.changed = slices.DeleteFunc(cr.changed, func(key string) bool { return !strings.HasPrefix(key, string(Router)) })
	c.Routing, c.Lifetimes, c.Congestion, c.Partitioning = cr.routing(), cr.lifetimes(), cr.congestion(), cr.partitioning()
	c.beyondQoS = cr.changed
	c.Unmodelled = cr.unmodelled(c)
	if len(cr.entries) == keys {
		return nil, cr.ErrorAt(0, "it has no key that OpenSM knows; an opensm.conf has lines such as \"qos TRUE\" and \"routing_engine ftree\"")
	}
	cr.warnOfUnknownKeys()
	c.Warnings = cr.Warnings()
	return c, nil
}

var keyWord = regexp.MustCompile(`^[A-Za-z]\w{0,63}$`)

func (cr *confReader) line(line string) error {
	text, _, _ := strings.Cut(line, "#")
	fields := strings.Fields(text)
	if err := cr.CheckUTF8(text); err != nil || len(fields) == 0 {
		return err
	}
	key, text := fields[0], strings.TrimSpace(text)
	if !keyWord.MatchString(key) {
		cr.Skip(line)
		return nil
	}
	if len(text) > longestConfLine {
		cr.Warnf("OpenSM 3.3.23 reads only the first %d bytes of this line, but all of it is simulated; shorten it", longestConfLine)
	}
	value := strings.TrimSpace(strings.TrimPrefix(text, key))
	if n := len(value); n >= 2 && value[0] == value[n-1] && (value[0] == '"' || value[0] == '\'') {
		value = value[1 : n-1]
	}
	cr.entries[key] = append(cr.entries[key], entry{key, value, cr.Line})
	return nil
}

// take returns the lines of a key, and marks it as read.
func (cr *confReader) take(key string) []entry {
	entries := cr.entries[key]
	delete(cr.entries, key)
	cr.known = append(cr.known, key)
	return entries
}

// OnlyQoS returns the file's VLs and the tables of its adapters and switches, with no other part. Routers count as adapters.
func (c *Conf) OnlyQoS() *Conf {
	only := &Conf{QoS: c.QoS, Warnings: slices.Clone(c.qosWarnings), file: c.file, maxOpVLs: c.maxOpVLs, tables: c.tables, routersAsAdapters: true}
	if len(c.beyondQoS) > 0 {
		only.Warnings = append(only.Warnings, fmt.Sprintf("%s: only its QoS tables are used, and not %s; set fabric.opensm_keys to all", c.file, someOf(c.beyondQoS)))
	}
	return only
}

// At returns the file and line with which a message about a setting begins. For line 0 it is the file alone.
func (c *Conf) At(line int) string {
	if line == 0 {
		return c.file
	}
	return c.file + ":" + strconv.Itoa(line)
}

// someOf names the first few keys, and counts the others.
func someOf(keys []string) string {
	const few = 4
	if len(keys) <= few {
		return strings.Join(keys, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(keys[:few-1], ", "), len(keys)-few+1)
}
