package faults

const (
	costDir   = "bench/internal/cost/"
	costCount = "bench/internal/measure/result_cost.go"
)

func init() { areas["cost"] = area{costFaults, costJudges} }

var costFaults = []fault{
	{"a macro has no fixed area", costDir + "blocks.go", "p.value[macroArea] + ", ""},
	{"read ports need no rows", costDir + "cores.go", "rows := ports * b.ReadPorts", "rows := ports"},
	{"a multicast packet is read once", costDir + "chip.go", "a.Received.Bytes + a.Reread.Bytes", "a.Received.Bytes"},
	{"a tile's VLs share a row buffer's macro", costDir + "cores.go", "sim.RowBuffer, true", "sim.RowBuffer, false"},
	{"ports with no cable draw power", costDir + "chip.go", "PowerW: b.CabledGbps", "PowerW: allGbps"},
	{"the largest chip is taken for the hottest", costDir + "chip.go", "chip.PowerW > all.PowerW", "chip.AreaMM2 > all.AreaMM2"},
	{"framing is stored", costCount, " - units.Bytes(lane.SentPackets)*p.Link.Framing", ""},
	{"every engine is as wide as the first switch", "bench/internal/aggregation/manager.go", "p.engine.Width, s.Datapath", "p.engine.Width, net.Switches[0].Datapath"},
}

var costJudges = [][]string{{"./bench", "-run", "TestCost|OwnMacros|IsFree|SerDes|PowerFollows|CostOfAFabric|Coefficient|OwnDatapath"}}
