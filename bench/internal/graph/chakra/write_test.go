package chakra

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/encoding/protowire"
)

// These write traces. They spell out the format's field numbers, so that they do not share a mistake with the reader.

func varint(number protowire.Number, v int64) []byte {
	return protowire.AppendVarint(protowire.AppendTag(nil, number, protowire.VarintType), uint64(v))
}

func nested(number protowire.Number, parts ...[]byte) []byte {
	return protowire.AppendBytes(protowire.AppendTag(nil, number, protowire.BytesType), slices.Concat(parts...))
}

func attribute(name string, value []byte) []byte { return nested(10, nested(1, []byte(name)), value) }
func integer(name string, v int64) []byte        { return attribute(name, varint(9, v)) }
func inGroup(name string) []byte                 { return attribute("pg_name", nested(29, []byte(name))) }
func after(ids ...byte) []byte                   { return nested(5, ids) }

var onCPU = attribute("is_cpu_op", varint(27, 1))

func record(id, kind int64, parts ...[]byte) []byte {
	return protowire.AppendBytes(nil, slices.Concat(varint(1, id), varint(3, kind), slices.Concat(parts...)))
}

func compute(id, micros int64, parts ...[]byte) []byte {
	return record(id, 4, varint(7, micros), slices.Concat(parts...))
}

func call(id, commType, size int64, parts ...[]byte) []byte {
	return record(id, 7, integer("comm_type", commType), integer("comm_size", size), slices.Concat(parts...))
}

func send(id, to int64, parts ...[]byte) []byte {
	return record(id, 5, integer("comm_dst", to), integer("comm_size", 100), slices.Concat(parts...))
}

func metadata(id int64, groups string) []byte {
	return record(id, 1, nested(8, nested(1, []byte("['"+groups+"']"))))
}

func file(nodes ...[]byte) []byte {
	return slices.Concat(protowire.AppendBytes(nil, nested(1, []byte("0.0.4"))), slices.Concat(nodes...))
}

func gzipped(t *testing.T, data []byte) []byte {
	t.Helper()
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, err := w.Write(data)
	require.NoError(t, err)
	require.NoError(t, w.Close())
	return packed.Bytes()
}

// save writes the files of some ranks, and returns their prefix.
func save(t *testing.T, ranks ...[]byte) string {
	t.Helper()
	prefix := filepath.Join(t.TempDir(), "step")
	for rank, data := range ranks {
		require.NoError(t, os.WriteFile(fmt.Sprintf("%s.%d.et", prefix, rank), data, 0o600))
	}
	return prefix
}
