package chakra

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"google.golang.org/protobuf/encoding/protowire"
)

type nodeType uint64

const (
	invalidNode nodeType = iota
	metadataNode
	loadNode
	storeNode
	computeNode
	sendNode
	receiveNode
	collectiveNode
)

// node is what a run needs of a Chakra node.
type node struct {
	id, micros    uint64
	name          string
	kind          nodeType
	data, control []uint64 // the ids of its dependencies
	inputs        string   // of a metadata node

	onCPU, collective, size, source, destination, tag number
	group                                             string
	hasWork                                           bool // it has num_ops or tensor_size
	someDimensions                                    bool // involved_dim leaves one out
}

// number is an attribute that a node may lack.
type number struct {
	value int64
	given bool
}

// The fields of a Node.
const (
	idField, nameField, typeField, controlField, dataField = 1, 2, 3, 4, 5
	durationField, inputsField, attributeField             = 7, 8, 10
)

// The fields of an Attribute.
const (
	doubleField, floatField, int32Field, int64Field, uint32Field, uint64Field = 3, 5, 7, 9, 11, 13
	sint32Field, sint64Field, fixed32Field, fixed64Field                      = 15, 17, 19, 21
	sfixed32Field, sfixed64Field, boolField, boolListField                    = 23, 25, 27, 28
	stringField, bytesField                                                   = 29, 31
)

// checkHeader checks that a record is a GlobalMetadata, whose fields are a string and attributes.
func checkHeader(record []byte) error {
	return eachField(record, func(f field) error { return f.must(protowire.BytesType) })
}

func decodeNode(record []byte) (n node, err error) {
	var inputs []byte
	err = eachField(record, func(f field) error {
		wire := protowire.VarintType
		switch f.number {
		case idField:
			n.id = f.integer
		case typeField:
			n.kind = nodeType(f.integer)
		case durationField:
			n.micros = f.integer
		case nameField:
			n.name, wire = strings.ToValidUTF8(string(f.bytes), "\ufffd"), protowire.BytesType
		case inputsField:
			inputs, wire = f.bytes, protowire.BytesType
		case controlField:
			return f.appendTo(&n.control)
		case dataField:
			return f.appendTo(&n.data)
		case attributeField:
			if err := n.attribute(f.bytes); err != nil {
				return err
			}
			wire = protowire.BytesType
		default:
			return nil
		}
		return f.must(wire)
	})
	if err == nil && n.kind == metadataNode {
		err = eachField(inputs, func(f field) error {
			if f.number == 1 {
				n.inputs = string(f.bytes)
			}
			return nil
		})
	}
	return n, err
}

func (n *node) attribute(message []byte) error {
	var name, value field
	err := eachField(message, func(f field) error {
		if f.number == 1 {
			name = f
		} else if f.number >= doubleField {
			value = f
		}
		return nil
	})
	if err != nil || value.number == 0 {
		return err
	}
	var target *number
	switch string(name.bytes) {
	case "is_cpu_op":
		target = &n.onCPU
	case "comm_type":
		target = &n.collective
	case "comm_size":
		target = &n.size
	case "comm_src":
		target = &n.source
	case "comm_dst":
		target = &n.destination
	case "comm_tag":
		target = &n.tag
	case "num_ops", "tensor_size":
		n.hasWork = n.hasWork || value.integer != 0
		return nil
	case "pg_name":
		return n.setGroup(value)
	case "involved_dim":
		var involved []uint64
		if value.number == boolListField {
			err = eachField(value.bytes, func(f field) error { return f.appendTo(&involved) })
		}
		n.someDimensions = slices.Contains(involved, 0)
		return err
	default:
		return nil
	}
	if *target = wholeNumber(value); !target.given {
		return problemf("write it as an integer", "the attribute %s is not a whole number", string(name.bytes))
	}
	return nil
}

func (n *node) setGroup(value field) error {
	switch id := wholeNumber(value); {
	case id.given:
		n.group = strconv.FormatInt(id.value, 10)
	case value.number == stringField, value.number == bytesField:
		n.group = string(value.bytes)
	default:
		return problemf("write it as a string", "the attribute pg_name is not a name")
	}
	return nil
}

// wholeNumber reads an attribute's value of any numeric type, since writers have differed.
func wholeNumber(f field) number {
	if f.wire == protowire.BytesType {
		return number{}
	}
	switch f.number {
	case int32Field, sfixed32Field:
		return number{int64(int32(f.integer)), true}
	case int64Field, sfixed64Field, boolField:
		return number{int64(f.integer), true}
	case uint32Field, uint64Field, fixed32Field, fixed64Field:
		return number{int64(min(f.integer, math.MaxInt64)), true}
	case sint32Field, sint64Field:
		return number{protowire.DecodeZigZag(f.integer), true}
	case doubleField:
		return fromFloat(math.Float64frombits(f.integer))
	case floatField:
		return fromFloat(float64(math.Float32frombits(uint32(f.integer))))
	}
	return number{}
}

func fromFloat(v float64) number {
	return number{int64(v), v == math.Trunc(v) && math.Abs(v) <= 1<<62}
}
