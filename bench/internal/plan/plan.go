// Package plan turns a scenario into a network. It lays out and routes the fabric, reads the files that the
// scenario names, refuses traffic that could not get through, and works out what failures lead to.
//
// [New] lists the stages. Each takes what earlier ones made, and fails through the [schema.Value]
// of the key that is to blame, so no stage checks for the errors of another.
package plan

import (
	"slices"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench/internal/aggregation"
	"github.com/ibchip/ibchip/bench/internal/collective"
	"github.com/ibchip/ibchip/bench/internal/scenario"
	"github.com/ibchip/ibchip/bench/internal/schema"
	"github.com/ibchip/ibchip/internal/units"
)

// Plan is all that a run needs to know of a scenario. Nothing changes it once it is made.
type Plan struct {
	scenario.Settings

	Fabric   Fabric
	Switches []*scenario.Chip             // after every exception; Lanes is that of a port with no cable
	Ports    []*scenario.Port             // by host: its link, after every exception
	Trunks   [][2]*scenario.Port          // by cable: both ends of one between switches, or nil. Nil for Single
	Trees    map[units.LID][][]units.Port // by multicast LID in use and by switch: the ports that get a copy. Nil for Single

	Traffic     []Traffic // ends with one Directed entry if the scenario has packets
	Collectives []scenario.Collective
	Jobs        []*collective.Spec // by collective
	Workloads   []*Workload
	JobRoutes   []JobRoutes       // of the collectives, and then of the workloads
	Aggregation *aggregation.Plan // nil if the switches have no aggregation engine
	Failures    Failures

	Footprint Footprint
	Warnings  []string

	standIns []standIn
	outputs  map[sim.End]*outputTables
	tables   []sim.Reroute      // by switch, at time zero
	filled   *scenario.Scenario // with the defaults that the stages worked out
}

// New plans a scenario. Its error is a *document.Error.
func New(source scenario.Source, cache *Cache) (_ *Plan, err error) {
	s, err := source.Read()
	if err != nil {
		return nil, err
	}
	defer schema.Recover(&err)
	root := s.Where

	// The fabric: cabling, routes, partitions and the settings of every port.
	fabric, names := layOut(s, readConf(s), cache)
	fabric.route(s, cache)
	fabric.partition(root.Get("fabric.partitions"), names)
	ports := layPorts(s, fabric, names)
	ports.settlePools(s)
	ports.checkOrganisations()
	fabric.conf.setLifetimes(s, ports)

	// What is sent over it.
	traffic, footprint := bind(s, ports, names, cache)
	planTraffic(traffic, ports, names)
	lids := placeReplays(traffic, ports)
	lids.numberGroups(traffic)
	lids.checkRoutes(root.Get("fabric.routes"), traffic)
	traffic = addPackets(traffic, s.Packets, root.Get(scenario.PacketsName), ports, lids, names)
	jobs := planJobs(s, len(traffic), ports, cache)
	workloads := planWorkloads(s, len(traffic)+len(jobs), ports, names, cache)
	teams := teamsOf(jobs, workloads)
	s.Reliable = reliableIfUsed(s.Reliable, root.Get("reliable"), traffic, len(workloads) > 0 || slices.ContainsFunc(jobs, func(j *job) bool { return j.spec.SendsMessages() }))
	if len(teams) == 0 && !root.Get("chip.sharp").Given() {
		s.Sharp = nil
	}
	if s.Run.MaxPackets == 0 {
		s.Run.MaxPackets = max(8_000_000, 1000*int64(fabric.Hosts))
	}

	// Checks that it can get through, and the routes that it adds.
	checkTraffic(traffic, ports, lids, &s.Run)
	fabric.adoptTables(lids.redirect(fabric.routed))
	groups := routeMulticast(traffic, fabric, lids)
	s.Congestion = planCongestion(fabric.conf.congestion(root.Get("congestion_control"), traffic), traffic, jobRoutes(jobs, workloads),
		len(teams) > 0 || slices.ContainsFunc(jobs, func(j *job) bool { return j.Unreliable }), ports, names)
	fabric.conf.adviseCongestion(s.Congestion)
	checkJobs(jobs, ports, lids, &s.Run)
	checkWorkloads(workloads, ports, lids, &s.Run)

	// What happens to it.
	tables := initialTables(fabric, traffic, lids, groups)
	failures := planFailures(s, names, &rerouter{fabric: fabric, lids: lids, groups: groups, initial: tables})

	ports.trim()
	ports.fillIn(s)
	s.Chip.Finish()
	advise(traffic, ports, &s.Run)
	for i := 0; i < len(traffic) && len(jobs)+len(workloads) == 0; i++ { // or else MPI may be meant for the jobs
		adviseMPI(&traffic[i], ports)
	}

	p := &Plan{
		Settings: s.Settings, Fabric: *fabric, Trees: groups.trees, Traffic: traffic, Collectives: s.Collectives, Workloads: workloads, Failures: failures,
		Footprint: footprint, Warnings: root.Reading.Warnings, outputs: ports.outputs, tables: tables, filled: s,
	}
	p.Switches, p.Ports, p.Trunks = ports.settings()
	p.tryRegistered()
	if s.Sharp != nil {
		settleWidth(s.Sharp, p.Switches)
		p.Aggregation = growTrees(p.Network(), s.Sharp, root.Get("fabric.routes"), teams, traffic, lids, failures.sweeps)
	}
	for _, j := range jobs {
		p.Jobs = append(p.Jobs, j.spec)
	}
	p.JobRoutes = slices.Collect(jobRoutes(jobs, workloads))
	return p, nil
}

// Subnet plans no more than a scenario's fabric, so its traffic need not be able to run. Unless routed is set, the
// scenario's tables are neither computed nor read. Each cable of the layout has the rate that a run would give it.
func Subnet(source scenario.Source, routed bool) (_ *Fabric, warnings []string, err error) {
	s, err := source.ReadNetwork()
	if err != nil {
		return nil, nil, err
	}
	defer schema.Recover(&err)
	fabric, names := layOut(s, readConf(s), &Cache{})
	if routed {
		fabric.route(s, &Cache{})
	}
	if fabric.Topology == scenario.Single {
		fabric.routeSwitch(s.Where.Get("fabric"))
	}
	fabric.partition(s.Where.Get("fabric.partitions"), names)
	ports := layPorts(s, fabric, names)
	layout := *fabric.Layout
	layout.Cables = slices.Clone(layout.Cables)
	for i := range layout.Cables {
		link := &ports.onCable(i).Link
		layout.Cables[i].Speed, layout.Cables[i].Width = link.Speed, link.Width
	}
	fabric.Layout = &layout
	return fabric, s.Where.Reading.Warnings, nil
}

// MarshalJSON writes the scenario with every default filled in. It reads back as the same plan.
func (p *Plan) MarshalJSON() ([]byte, error) {
	s := *p.filled
	s.Settings, s.Fabric, s.Traffic = p.Settings, p.Fabric.Fabric, nil
	for i := range p.Traffic {
		if p.Traffic[i].Pattern != scenario.Directed {
			s.Traffic = append(s.Traffic, p.Traffic[i].Traffic)
		}
	}
	return s.MarshalJSON()
}

// Files returns the absolute paths of the files that the scenario reads, each once.
func (p *Plan) Files() []string {
	paths := p.Fabric.Files()
	add := func(path string) {
		if path != "" && !slices.Contains(paths, path) {
			paths = append(paths, path)
		}
	}
	for i := range p.Traffic {
		add(p.Traffic[i].File)
		add(p.Traffic[i].SizeFile)
	}
	for i := range p.Collectives {
		add(p.Collectives[i].InputFile)
	}
	for _, w := range p.Workloads {
		for _, path := range w.files() {
			add(path)
		}
	}
	return paths
}
