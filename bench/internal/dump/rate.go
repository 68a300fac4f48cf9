package dump

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ibchip/ibchip/internal/quantity"
	"github.com/ibchip/ibchip/serdes"
)

// rate is the width and speed of a link. Either is zero if the file does not give it.
type rate struct {
	width serdes.Width
	speed serdes.Speed
}

func (r rate) String() string {
	width := "??"
	if r.width != 0 {
		width = r.width.String()
	}
	return width + string(cmp.Or(r.speed, "???"))
}

// rate reads a width and a speed, and leaves out whichever is not known.
func (d *draft) rate(width, speed string) rate {
	var r rate
	lanes, ok := strings.CutSuffix(strings.ToLower(width), "x")
	if w := serdes.Width(decimal(lanes)); ok && slices.Contains(serdes.Widths(), w) {
		r.width = w
	}
	for _, s := range serdes.Speeds() {
		if strings.EqualFold(string(s), speed) {
			r.speed = s
		}
	}
	if r.width == 0 || r.speed == "" {
		d.Warnf("the rate %s is not known; the other end or else the scenario gives it", quantity.Quote(width+speed))
	}
	return r
}

// speedNames is a speed as each format gives it.
type speedNames struct {
	speed    serdes.Speed
	linkInfo string // a lane's signalling rate
	list     string // roughly its data rate
	database string // a bit: PortInfo's, then extended speeds from bit 8, Mellanox's from bit 16, and later ones from bit 24
}

var speedTable = []speedNames{
	{serdes.SDR, "2.5 Gbps", "2.5", "1"},
	{serdes.DDR, "5.0 Gbps", "5", "2"},
	{serdes.QDR, "10.0 Gbps", "10", "4"},
	{serdes.FDR10, "10.0 Gbps (FDR10)", "FDR10", "65536"},
	{serdes.FDR, "14.0625 Gbps", "14", "256"},
	{serdes.EDR, "25.78125 Gbps", "25", "512"},
	{serdes.HDR, "53.125 Gbps", "50", "1024"},
	{serdes.NDR, "106.25 Gbps", "100", "2048"},
	{serdes.XDR, "212.5 Gbps", "200", "16777216"},
}

// speedNamed turns a format's text for a speed into the usual name, if it is known.
func speedNamed(text string, column func(speedNames) string) string {
	for _, s := range speedTable {
		if column(s) == text {
			return string(s.speed)
		}
	}
	return text
}

func (r rate) or(other rate) rate {
	return rate{cmp.Or(r.width, other.width), cmp.Or(r.speed, other.speed)}
}

func (r rate) known() bool {
	return (r.width == 0 || slices.Contains(serdes.Widths(), r.width)) && (r.speed == "" || slices.Contains(serdes.Speeds(), r.speed))
}

// slower returns what two ends would agree on.
func slower(a, b rate) rate {
	a, b = a.or(b), b.or(a)
	if speeds := serdes.Speeds(); slices.Index(speeds, b.speed) < slices.Index(speeds, a.speed) {
		a.speed = b.speed
	}
	return rate{min(a.width, b.width), a.speed}
}

// forIbsim returns the nearest rate that ibsim 0.10 can be told.
func (r rate) forIbsim() rate {
	switch {
	case r == rate{}:
		return r
	case r.speed == "":
		r.speed = serdes.SDR
	case r.speed == serdes.NDR || r.speed == serdes.XDR:
		r.speed = serdes.HDR
	}
	if r.width == 0 {
		r.width = 4
	}
	return r
}
