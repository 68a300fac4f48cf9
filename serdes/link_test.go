package serdes_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/ibchip/ibchip/serdes"
)

func link(speed serdes.Speed, width serdes.Width, fec serdes.FEC) serdes.Link {
	return serdes.Link{Speed: speed, Width: width, FEC: fec, Medium: serdes.Copper}
}

func everyLink() []serdes.Link {
	var links []serdes.Link
	for _, speed := range serdes.Speeds() {
		for _, width := range serdes.Widths() {
			for _, fec := range []serdes.FEC{serdes.NoFEC, serdes.Fire, serdes.RS528, serdes.RS544, serdes.RS271, serdes.RS272} {
				if l := link(speed, width, fec); l.Validate() == nil {
					links = append(links, l)
				}
			}
		}
	}
	return links
}

func TestDataRatesAreExact(t *testing.T) {
	perLane := map[serdes.Speed]serdes.Rate{
		serdes.SDR: {Bits: 2e9, Seconds: 1}, serdes.DDR: {Bits: 4e9, Seconds: 1}, serdes.QDR: {Bits: 8e9, Seconds: 1},
		serdes.FDR10: {Bits: 10e9, Seconds: 1}, serdes.FDR: {Bits: 150e9, Seconds: 11}, serdes.EDR: {Bits: 25e9, Seconds: 1},
		serdes.HDR: {Bits: 50e9, Seconds: 1}, serdes.NDR: {Bits: 100e9, Seconds: 1}, serdes.XDR: {Bits: 200e9, Seconds: 1},
	}
	assert.Len(t, serdes.Speeds(), len(perLane))
	for speed, lane := range perLane {
		for _, width := range serdes.Widths() {
			want := serdes.Rate{Bits: lane.Bits * int64(width), Seconds: lane.Seconds}
			assert.Equal(t, want, link(speed, width, serdes.AutoFEC).DataRate(), "%s %v", speed, width)
		}
	}
}

func TestOnlyRS271OnNRZCostsRate(t *testing.T) {
	assert.InDelta(t, 97.4, link(serdes.EDR, 4, serdes.RS271).DataRate().Gbps(), 0.05)
	for _, l := range everyLink() {
		uncoded := link(l.Speed, l.Width, serdes.NoFEC).DataRate()
		if l.FEC == serdes.RS271 && l.Speed != serdes.HDR {
			assert.Less(t, l.DataRate().Gbps(), uncoded.Gbps(), "%+v", l)
		} else {
			assert.Equal(t, uncoded, l.DataRate(), "%+v", l)
		}
	}
}

func TestFECLatency(t *testing.T) {
	for _, c := range []struct {
		link            serdes.Link
		receive, decode float64 // ns
	}{
		{link(serdes.QDR, 4, serdes.AutoFEC), 0, 0},
		{link(serdes.EDR, 4, serdes.AutoFEC), 0, 0},
		{link(serdes.FDR, 4, serdes.Fire), 150.2, 150.2},
		{link(serdes.FDR, 12, serdes.Fire), 150.2, 150.2}, // each lane has its own codeword
		{link(serdes.EDR, 4, serdes.RS528), 51.2, 51.2},
		{link(serdes.EDR, 4, serdes.RS271), 26.3, 26.3},
		{link(serdes.HDR, 4, serdes.AutoFEC), 25.6, 25.6},
		{link(serdes.HDR, 1, serdes.AutoFEC), 102.4, 25.6},
		{link(serdes.NDR, 4, serdes.AutoFEC), 12.8, 12.8},
		{link(serdes.NDR, 4, serdes.RS272), 6.4, 6.4},
		{link(serdes.XDR, 4, serdes.AutoFEC), 12.8, 12.8}, // two codewords are interleaved
	} {
		assert.InDelta(t, c.receive+c.decode, c.link.FECLatency().Nanoseconds(), 0.1, "%+v", c.link)
	}
}

func TestCableDelay(t *testing.T) {
	delay := func(m serdes.Medium, l serdes.Length) serdes.Duration {
		return serdes.Link{Medium: m, Length: l}.CableDelay()
	}
	assert.Zero(t, delay(serdes.Copper, 0))
	assert.EqualValues(t, 4, delay(serdes.Copper, 1), "rounded down")
	assert.EqualValues(t, 9520, delay(serdes.Copper, 2*serdes.Metre))
	assert.Equal(t, 513*serdes.Nanosecond, delay(serdes.Fibre, 100*serdes.Metre))
	assert.Equal(t, 5_130_000*serdes.Nanosecond, delay(serdes.Fibre, serdes.MaxLength))
}

func TestValidateNamesTheField(t *testing.T) {
	for want, spoil := range map[string]func(*serdes.Link){
		`speed "GDR"`:                       func(l *serdes.Link) { l.Speed = "GDR" },
		"width 3x":                          func(l *serdes.Link) { l.Width = 3 },
		`fec "fire" is not defined for EDR`: func(l *serdes.Link) { l.FEC = serdes.Fire },
		`fec ""`:                            func(l *serdes.Link) { l.FEC = "" },
		`medium "air"`:                      func(l *serdes.Link) { l.Medium = "air" },
		"length -1 mm":                      func(l *serdes.Link) { l.Length = -1 },
		"length 1000000001 mm":              func(l *serdes.Link) { l.Length++ },
		"PHY latency -1 ps":                 func(l *serdes.Link) { l.PHYLatency = -1 },
		"PHY latency 1000000001 ps":         func(l *serdes.Link) { l.PHYLatency++ },
	} {
		l := link(serdes.EDR, 4, serdes.AutoFEC)
		l.Length, l.PHYLatency = serdes.MaxLength, serdes.MaxPHYLatency
		assert.NoError(t, l.Validate())
		spoil(&l)
		assert.ErrorContains(t, l.Validate(), want)
	}
}
