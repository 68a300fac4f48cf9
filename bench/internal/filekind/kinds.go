package filekind

// The kinds that other packages tell apart.
var (
	Unknown = &Kind{}

	IBNetDiscover = &Kind{
		Name: "the output of ibnetdiscover, or an ibsim net file", Role: Topology,
		sign: `(?:Switch|Ca|Hca|Rt)\s*\d+\s*"|(?:switch|ca|rt|sysimg)guid=0x|(?:CA|SW|RT)\s+\d+\s+\d+\s+0x|DR path slid .* -> |# Topology file: generated|#ibchip `,
	}

	// Failure is a file in which nothing is known but an error message.
	Failure = &Kind{
		Name:   "the error message of a failed discovery",
		remedy: "run the tool again as root, on a host whose InfiniBand port is up",
		sign: `(?:\S+: )?ib(?:error|warn|panic): |\S*\b(?:ibnetdisc|query_smp)\.c:\d+; |-E- |` +
			`.*\b(?:ibnetdiscover|iblinkinfo|ibdiagnet|ibroute|dump_l?fts): (?:command not found|not found|Permission denied)`,
	}
)

// kinds ends with Failure.
var kinds = []*Kind{
	IBNetDiscover,
	{Name: "a dump of forwarding tables", Role: Tables, sign: `Unicast lids\b`},
	Failure,
}
