package reference

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/ibchip/ibchip/asic/sim"
)

// modelled lists the settings that this model obeys. A setting that joins
// package sim is refused, whenever it is used, until it is listed here.
var modelled = map[reflect.Type]string{
	reflect.TypeFor[sim.Network]():      "Clock Seed Switches Hosts Links Outages",
	reflect.TypeFor[sim.Switch]():       "Name Tier Organisation Datapath Pipeline StoreAndForward FIFO Allocator Iterations ReadPorts FanOut Tiles Crosspoint Memory Banks Cell Shared Ports LFT MFT Aggregator Adaptive Reroutes",
	reflect.TypeFor[sim.Tiles]():        "Size Row Column",
	reflect.TypeFor[sim.Aggregator]():   "LID Memory Width Latency Trees",
	reflect.TypeFor[sim.TreeNode]():     "Tree Streaming InOrder Parent Children Slots UpSL DownSL QP Partition Group",
	reflect.TypeFor[sim.Branch]():       "Port LID Hosts",
	reflect.TypeFor[sim.Directions]():   "In Out",
	reflect.TypeFor[sim.PortSettings](): "Input Egress Shared SL2VL SL2VLFrom VLArb PKeys Unenforced Lifetimes Marking Replay",
	reflect.TypeFor[sim.Pool]():         "Size Cap Alpha",
	reflect.TypeFor[sim.VLArb]():        "High Low HighLimit",
	reflect.TypeFor[sim.Host]():         "Name LID Port Drain Withhold Pauses IgnoresCredit",
	reflect.TypeFor[sim.Withhold]():     "VLs From Until",
	reflect.TypeFor[sim.Link]():         "Ends Rate Framing PacketSpacing Cable PHY FEC VLs MTU CreditBlock UpdateBlocks UpdateTimeout Errors",
	reflect.TypeFor[sim.Errors]():       "Unit Spacing Replay KeepAlive",
	reflect.TypeFor[sim.Outage]():       "Link Interval",
	reflect.TypeFor[sim.Interval]():     "From Until",
	reflect.TypeFor[sim.Adaptive]():     "SLs Group Groups",
	reflect.TypeFor[sim.Reroute]():      "At LFT MFT Adaptive",
	reflect.TypeFor[sim.Lifetimes]():    "Switch HeadOfQueue StallCount",
	reflect.TypeFor[sim.Marking]():      "Threshold Shortest Rate Victims",
}

func refuseUnknown(net *sim.Network) error {
	feature := unknownSetting(reflect.ValueOf(net), modelled)
	for i := range net.Switches {
		switch s := &net.Switches[i]; {
		case cores[s.Organisation] == nil:
			feature = cmp.Or(feature, fmt.Sprintf("the organisation %q", s.Organisation))
		case s.Organisation == sim.FlatCrossbar && allocators[s.Allocator] == nil:
			feature = cmp.Or(feature, fmt.Sprintf("the allocator %q", s.Allocator))
		}
		if model := net.Switches[i].Model; model != "" {
			feature = fmt.Sprintf("the switch model %q", model)
		}
	}
	if feature != "" {
		return fmt.Errorf("the reference model lacks %s; use the fast engine", feature)
	}
	return nil
}

// unknownSetting names the first field under v that is set and is not known.
func unknownSetting(v reflect.Value, known map[reflect.Type]string) string {
	switch v.Kind() {
	case reflect.Pointer:
		return unknownSetting(v.Elem(), known)
	case reflect.Slice:
		for i := range v.Len() {
			if name := unknownSetting(v.Index(i), known); name != "" {
				return name
			}
		}
	case reflect.Struct:
		fields := strings.Fields(known[v.Type()])
		if len(fields) == 0 {
			return ""
		}
		for i := range v.NumField() {
			field := v.Type().Field(i).Name
			if !slices.Contains(fields, field) && !v.Field(i).IsZero() {
				return "the setting " + v.Type().Name() + "." + field
			}
			if name := unknownSetting(v.Field(i), known); name != "" {
				return name
			}
		}
	}
	return ""
}
